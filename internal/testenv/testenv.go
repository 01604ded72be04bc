// Package testenv says what a test needs from the machine.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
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

// Full skips a test that takes minutes or gigabytes, unless STACKBUILD_TEST_FULL=1.
func Full(t testing.TB) {
	t.Helper()
	if !IsFull() {
		t.Skip("set STACKBUILD_TEST_FULL=1 to run this test")
	}
}

// IsFull reports whether tests that take a seeded share should take all.
func IsFull() bool { return os.Getenv("STACKBUILD_TEST_FULL") == "1" }

// CacheDir returns a folder that outlasts the test run, for toolchains and other large downloads.
func CacheDir() string {
	if dir := os.Getenv("STACKBUILD_TEST_CACHE"); dir != "" {
		return dir
	}
	base, err := os.UserCacheDir()
	if err != nil {
		base = os.TempDir()
	}
	return filepath.Join(base, "stackbuild-test")
}

// NeedDagger ends a test that was not started under .ci/with-dagger, as Need does.
func NeedDagger(t testing.TB) {
	t.Helper()
	if os.Getenv("STACKBUILD_TEST_DAGGER_HOSTS") == "" {
		Missing(t, "a Dagger engine, from .ci/with-dagger")
	}
}
