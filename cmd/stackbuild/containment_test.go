package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/cache"
)

func init() { scriptCommands["attempt"] = attempt }

// attempt PROGRAM ARG... runs a build that may pass or fail, as the engine has it.
// Either way it must leave the folder "outside" alone, and let nothing of it into dist.
func attempt(ts *testscript.TestScript, _ bool, args []string) {
	private := ts.ReadFile("outside/private")
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec(args[0], args[1:]...)); failed && exit.ExitCode() != exitFailed {
		ts.Fatalf("exit status %d", exit.ExitCode())
	}
	if entries, _ := os.ReadDir(ts.MkAbs("outside")); len(entries) != 1 || ts.ReadFile("outside/private") != private {
		ts.Fatalf("the folder outside was written to: %v", entries)
	}
	ts.Check(filepath.WalkDir(ts.MkAbs("dist"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// The manifest would have its hash, and a log its text.
		if text := ts.ReadFile(path); strings.Contains(text, strings.TrimSpace(private)) || strings.Contains(text, cache.Sum([]byte(private)).String()) {
			return errors.New(path + " holds a file from outside")
		}
		return nil
	}))
}
