package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/internal/testenv"
)

func init() {
	scriptCommands["runnercache"] = makeRunnerCache
	scriptCommands["ownengines"] = startOwnEngines
	scriptCommands["killengine"] = killEngine
	scriptCommands["sleepers"] = awaitSleepers
	scriptCommands["children"] = awaitChildren
}

// TestMachines runs the scripts that start and kill Dagger engines of their own.
func TestMachines(t *testing.T) {
	testenv.NeedDagger(t)
	runScripts(t, "machines", daggerEngine)
}

func TestGitHubExamplesPassActionlint(t *testing.T) {
	testenv.Need(t, "actionlint")
	workflows, _ := filepath.Glob("../../docs/ci/github*.yml") // The pattern is well formed.
	if output, err := exec.Command("actionlint", workflows...).CombinedOutput(); err != nil || len(workflows) == 0 {
		t.Fatalf("%q: %v\n%s", workflows, err, output)
	}
}

// runnercache DIR makes a cache that has the toolchains and helpers of the tests'
// own, but no results. It shares their files, so it must never be pruned.
func makeRunnerCache(ts *testscript.TestScript, _ bool, args []string) {
	own, common := filepath.Join(ts.MkAbs(args[0]), "v1"), filepath.Join(testenv.CacheDir(), "v1")
	ts.Check(os.MkdirAll(own, 0o755))
	for _, name := range []string{"blobs", "checkouts", "layers", "packages", "programs", "releases", "scratch"} {
		ts.Check(errors.Join(os.MkdirAll(filepath.Join(common, name), 0o755), os.Symlink(filepath.Join(common, name), filepath.Join(own, name))))
	}
	ts.Check(os.Symlink(filepath.Join(common, "checkouts.lock"), filepath.Join(own, "checkouts.lock")))
}

// ownengines N starts engines that last as long as the script, as $ENGINE1 and so on.
func startOwnEngines(ts *testscript.TestScript, _ bool, args []string) {
	holder := exec.Command(filepath.Join(repository(), ".ci/with-dagger"), "sh", "-c", `echo $STACKBUILD_TEST_DAGGER_HOSTS $STACKBUILD_TEST_DAGGER_PIDS; cat`)
	holder.Env, holder.Stderr = append(os.Environ(), "DAGGER_ENGINES="+args[0]), os.Stderr
	stdin, err := holder.StdinPipe()
	ts.Check(err)
	stdout, err := holder.StdoutPipe()
	ts.Check(errors.Join(err, holder.Start()))
	ts.Defer(func() { ts.Check(errors.Join(stdin.Close(), holder.Wait())) })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	ts.Check(err)
	words := strings.Fields(line)
	for i, host := range words[:len(words)/2] {
		ts.Setenv(fmt.Sprint("ENGINE", i+1), host)
		ts.Setenv(fmt.Sprint("ENGINE_PID", i+1), words[len(words)/2+i])
	}
	ts.Setenv("_EXPERIMENTAL_DAGGER_RUNNER_HOST", words[0])
}

// killengine N kills one of the script's own engines.
func killEngine(ts *testscript.TestScript, _ bool, args []string) {
	argv := []string{"sh", "-c", `kill -KILL "$0"`, ts.Getenv("ENGINE_PID" + args[0])}
	if os.Geteuid() != 0 {
		argv = append([]string{"sudo"}, argv...)
	}
	ts.Check(exec.Command(argv[0], argv[1:]...).Run())
}

// sleepers N SECONDS waits until N processes, in any container, run `sleep SECONDS`.
func awaitSleepers(ts *testscript.TestScript, _ bool, args []string) {
	awaitProcesses(ts, args[0], "cmdline", bytes.Equal, "sleep\x00"+args[1]+"\x00")
}

// children N waits until N of the processes that the script has started, or theirs, are left.
func awaitChildren(ts *testscript.TestScript, _ bool, args []string) {
	awaitProcesses(ts, args[0], "environ", bytes.Contains, "WORK="+ts.Getenv("WORK")+"\x00")
}

func awaitProcesses(ts *testscript.TestScript, want, file string, matches matcher, text string) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if count := processes(file, matches, text); strconv.Itoa(count) == want {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("%d processes have %q in their %s, want %s", count, text, file, want)
		}
	}
}

type matcher func(content, text []byte) bool

// processes counts those whose file in /proc matches a text.
func processes(file string, matches matcher, text string) (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/" + file) // The pattern is well formed.
	for _, path := range paths {
		if content, _ := os.ReadFile(path); matches(content, []byte(text)) { // It may have ended.
			count++
		}
	}
	return count
}
