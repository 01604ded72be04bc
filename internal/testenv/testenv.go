// Package testenv says what a test needs from the machine.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test unless every program is on PATH. With CI=true it fails the
// test instead, so that a green CI run means that everything ran.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program)
		}
	}
}

// Missing ends a test that cannot run without something, as Need does for a program.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s; install it in .ci/run", what)
	}
	t.Skipf("this test needs %s", what)
}
