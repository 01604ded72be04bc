package daggerengine

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
)

// markVariable tells the `dagger session` of one connection from any other.
const markVariable = "STACKBUILD_DAGGER_SESSION"

// killCLI ends the `dagger session` that the SDK has started for this connection.
// The SDK only closes its input, which it ignores for as long as its engine does
// not answer, and gives no handle to it. Without /proc it is left to itself.
func (s *session) killCLI() {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ") // The pattern is well formed.
	for _, path := range paths {
		environ, _ := os.ReadFile(path) // Others' processes cannot be read.
		if !bytes.Contains(environ, []byte(markVariable+"="+s.mark+"\x00")) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Kill() // It may have ended.
		}
	}
}
