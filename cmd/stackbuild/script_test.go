package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"stackbuild": main}) }

// TestScripts runs testdata/script on the sandbox. See docs/testing.md for what a script can use.
func TestScripts(t *testing.T) { runScripts(t, "script", sandboxEngine) }

func TestSandbox(t *testing.T) { runScripts(t, "engines", sandboxEngine) }

func TestDagger(t *testing.T) {
	testenv.NeedDagger(t)
	runScripts(t, "engines", daggerEngine)
}

// scriptCommands is filled by the files that define them.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){}

func runScripts(t *testing.T, dir string, engine engineName) {
	t.Parallel()
	lock := seedLock(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir), Cmds: scriptCommands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, testEnvironment(engine)...)
			env.Setenv("REPO", repository())
			env.Values[scriptT{}] = env.T()
			return os.WriteFile(filepath.Join(env.WorkDir, "stack.lock.hcl"), lock, 0o644)
		},
		Condition: func(condition string) (bool, error) {
			if condition == "full" {
				return testenv.IsFull(), nil
			} else if condition == string(daggerEngine) || condition == string(sandboxEngine) {
				return condition == string(engine), nil
			}
			return false, fmt.Errorf("unknown condition %q", condition)
		},
	})
}

func repository() string {
	dir, _ := filepath.Abs("../..")
	return dir
}

// testEnvironment shares one cache among all tests, for its toolchains. The date is
// in the key of every step, so a new one gives each test a cold step cache.
func testEnvironment(engine engineName) []string {
	env := []string{
		"STACKBUILD_CACHE_DIR=" + testenv.CacheDir(), "STACKBUILD_SNAPSHOT=off", "STACKBUILD_ENGINE=" + string(engine),
		"SOURCE_DATE_EPOCH=" + strconv.Itoa(1_600_000_000+rand.IntN(100_000_000)),
	}
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		switch {
		case name == "STACKBUILD_MIRROR", name == "CI", strings.HasPrefix(name, "STACKBUILD_TEST_"), strings.HasPrefix(name, "SSL_CERT_"),
			strings.HasSuffix(strings.ToLower(name), "_proxy"), strings.Contains(name, "DAGGER"), name == "DO_NOT_TRACK":
			env = append(env, setting)
		}
	}
	return env
}

// freshLock locks the demo as the mirror is today. The committed lock may name
// files that only the snapshot archive still has, which tests do not talk to.
var freshLock = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "lock")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"stack.hcl", "stacks", "LICENSE"} {
		if err := os.Symlink(filepath.Join(repository(), name), filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	if output, err := stackbuild(dir, sandboxEngine, "lock").CombinedOutput(); err != nil {
		return nil, errors.Join(err, errors.New(string(output)))
	}
	return os.ReadFile(filepath.Join(dir, "stack.lock.hcl"))
})

// seedLock returns a lock to start from, so that all tests share their roots and few read an index.
func seedLock(t testing.TB) []byte {
	t.Helper()
	if testing.Short() {
		t.Skip("this test builds with real toolchains")
	}
	lock, err := freshLock()
	if err != nil {
		t.Fatal(err)
	}
	return lock
}

// stackbuild returns a call of the CLI, for tests that are not scripts.
func stackbuild(dir string, engine engineName, args ...string) *exec.Cmd {
	command := exec.Command("stackbuild", args...)
	command.Dir, command.Env = dir, append(testEnvironment(engine), "PATH="+os.Getenv("PATH"), "HOME="+dir)
	return command
}
