//go:build linux

// Package launcher stands in front of every compiler in a step. It takes a job
// slot for each compile, and splits and caches those that it fully understands.
//
// The cache never changes a result. Whatever goes wrong on the way, the command is
// then run as it was given, so its messages and exit status are the compiler's own.
package launcher

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// insideVariable marks a compiler's children, which run in its job slot.
const insideVariable = "STACKBUILD_LAUNCHED"

// unsettling are variables that change what a compiler runs or writes.
var unsettling = []string{
	"CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "GCC_EXEC_PREFIX", "GCC_COMPARE_DEBUG", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES",
}

type launcher struct {
	spec.Launcher
	compiler string
	isClang  bool
	dir      string // the working folder
	// probe is set in one of CMake's checks, whose folder has a random name.
	probe bool

	scratch         func() (string, error)
	names           func() (string, bool)
	deviceLibraries func() string
	sums            sync.Map // path to func() fileSum
}

// Run takes a real compiler and its arguments, and returns the exit status.
func Run(argv []string) int {
	l := &launcher{compiler: argv[0], isClang: strings.Contains(filepath.Base(argv[0]), "clang")}
	args := argv[1:]
	if l.isClang && links(args) {
		// clang adds the runtime only when it also compiles, and a library would link without it.
		args = append(args, "-Wl,--push-state,--as-needed", "-lamdhip64", "-Wl,--pop-state")
	}
	step, err := spec.Load()
	if _, missing := os.Stat(spec.Socket); err != nil || missing != nil || step.Launcher == nil || os.Getenv(insideVariable) != "" {
		return exitStatus(syscall.Exec(l.compiler, append([]string{l.compiler}, args...), os.Environ()))
	}
	l.Launcher = *step.Launcher
	if err := os.Setenv(insideVariable, "1"); err != nil {
		return exitStatus(err)
	}
	if l.dir, err = os.Getwd(); err != nil {
		return exitStatus(err)
	}
	l.probe = strings.HasPrefix(l.dir, spec.Build+"/CMakeFiles/CMakeScratch/TryCompile-")

	if l.isClang && slices.ContainsFunc(args, l.asksAboutHost) {
		args = append(args, "--start-no-unused-arguments", "--cuda-host-only", "--end-no-unused-arguments")
	}
	if slices.ContainsFunc(unsettling, func(name string) bool { return os.Getenv(name) != "" }) {
		return exitStatus(l.runAsGiven(args))
	}
	if l.isClang && isQuestion(args) && l.answer(args) == nil {
		return 0
	}
	c, understood := parse(args, strings.HasSuffix(l.compiler, "++"))
	if !understood || c.isHIP() && !l.isClang {
		return exitStatus(l.runAsGiven(args))
	}
	if len(c.sources) == 0 {
		if l.link(&c, args) == nil {
			return 0
		}
		return exitStatus(l.runAsGiven(args))
	}
	if c.isHIP() && c.cuid == "" && len(c.sources) == 1 {
		c.cuid = l.cuid(&c, c.sources[0])
		args = append(args, "-cuid="+c.cuid)
	}
	if err := l.compileAndLink(&c); !errors.Is(err, errDeclined) {
		return exitStatus(err)
	}
	return exitStatus(l.runAsGiven(args))
}

// asksAboutHost matches the files from which CMake learns what the compiler is and
// where it searches. They have no kernels, and with their -v they cannot be cached.
func (l *launcher) asksAboutHost(arg string) bool {
	if arg == "CMakeHIPCompilerId.hip" { // Without a gfx list, CMake takes the default target from this one.
		return strings.HasPrefix(l.dir, spec.Build+"/CMakeFiles/") && os.Getenv("GPU_TARGETS") != ""
	}
	return l.probe && strings.HasPrefix(arg, "/usr/share/cmake") && strings.Contains(filepath.Base(arg), "CompilerABI.")
}

// isQuestion matches what hipcc asks of clang before each compile.
func isQuestion(args []string) bool {
	last := len(args) - 1
	return last >= 0 && (args[last] == "--version" || args[last] == "--print-runtime-dir") &&
		!slices.ContainsFunc(args[:last], func(arg string) bool { return classify([]string{arg}) == unknown })
}

func (l *launcher) answer(args []string) error {
	argv := append([]string{l.compiler}, args...)
	r, _, err := cached(digest(append([]string{"answer", l.Compilers, l.Headers}, argv...)...), func() (result, error) {
		out, err := capture(nil, argv...)
		return result{object: out.stdout, messages: out.stderr}, err
	})
	if err == nil {
		_, _ = os.Stderr.Write(r.messages)
		_, _ = os.Stdout.Write(r.object)
	}
	return err
}

// errDeclined means that the command must be run as it was given.
var errDeclined = errors.New("declined")

func links(args []string) bool {
	hasInput := false
	for _, arg := range args {
		if hasAnyPrefix(arg, "-print", "--print", "-dump") || slices.Contains([]string{
			"-c", "-E", "-S", "-M", "-MM", "-r", "-static", "-nostdlib", "-no-hip-rt", "-fsyntax-only", "--version",
			"--cuda-device-only", "--offload-device-only", "--emit-static-lib", "--precompile",
		}, arg) {
			return false
		}
		hasInput = hasInput || strings.HasSuffix(arg, ".o") || strings.HasSuffix(arg, ".a")
	}
	return hasInput
}

// cuid names a translation unit. clang's own choice hashes the command line, so
// that one more target would change the code for all the others.
func (l *launcher) cuid(c *command, s source) string {
	if l.probe {
		return "probe"
	}
	output := c.output
	if strings.HasPrefix(output, spec.Destdir) {
		output = filepath.Base(output) // The rest is the layout's, which must not matter.
	}
	return digest(l.Component, l.dir, s.path, output)[:16]
}

func (l *launcher) compileAndLink(c *command) error {
	var scratch string
	l.scratch = sync.OnceValues(func() (dir string, err error) {
		scratch, err = os.MkdirTemp("", "launcher")
		return scratch, err
	})
	defer func() { _ = os.RemoveAll(scratch) }() // It is in the step's own /tmp.
	l.names = sync.OnceValues(func() (string, bool) { return l.headerNames(c) })
	l.deviceLibraries = sync.OnceValue(func() string { return l.sumDeviceLibraries(c) })

	results, err := inParallel(c.sources, func(s source) (result, error) { return l.compile(c, s) })
	if errors.Is(err, errKilled) {
		return err
	} else if err != nil {
		return errDeclined
	}
	for _, r := range results {
		_, _ = os.Stderr.Write(r.messages)
	}
	if c.compileOnly || c.deviceOnly {
		return results[0].save(c)
	}
	objects, err := inParallel(results, func(r result) (string, error) { return l.scratchFile(r.object, ".o") })
	if err != nil {
		return err
	}
	args := c.linkArgs(objects)
	if c.isHIP() {
		args = append(args, "--hip-link")
	}
	if l.isClang {
		args = append(args, "-Qunused-arguments")
	}
	return l.runAsGiven(args)
}

// save writes the files that the compiler would have.
func (r result) save(c *command) error {
	_ = os.Remove(c.output) // It may be a link to another file.
	if err := os.WriteFile(c.output, r.object, 0o666); err != nil {
		return errDeclined
	}
	if path, text := c.depfileText(r.files); c.depfile.wanted && os.WriteFile(path, []byte(text), 0o666) != nil {
		return errDeclined
	}
	return nil
}

func (l *launcher) runAsGiven(args []string) error {
	command := exec.Command(l.compiler, args...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	_, err := runJob(command)
	return err
}

func exitStatus(err error) int {
	var exit *exec.ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit) && exit.ExitCode() > 0:
		return exit.ExitCode()
	}
	fmt.Fprintln(os.Stderr, "stackbuild:", err)
	return 1
}

func inParallel[T, R any](items []T, work func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Add(1)
		go func() {
			defer group.Done()
			results[i], errs[i] = work(item)
		}()
	}
	group.Wait()
	return results, errors.Join(errs...)
}
