// Stackbuild builds, tests and packages a GPU stack for several architectures.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.org/stackbuild/pipelines/progress"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// Exit statuses.
const (
	exitFailed      = 1 // a build, audit or test, or something on the way to them
	exitWrongInput  = 2 // the description or the call
	exitInterrupted = 130
)

// wrongInput marks an error as the description's or the call's.
type wrongInput struct{ error }

func wrongf(format string, args ...any) error { return wrongInput{fmt.Errorf(format, args...)} }

// shown is an error that the user has been told of.
type shown struct{ status int }

func (shown) Error() string { return "failed" }

// ballastSize is of memory that is never touched. It lets a run with nothing to do end
// before the first garbage collection, which would cost a fifth of its time.
const ballastSize = 32 << 20

func main() {
	ballast := make([]byte, ballastSize)
	status := execute()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.

	root, started := newRoot(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "stackbuild: interrupted")
		return exitInterrupted
	case !started:
		fmt.Fprintf(os.Stderr, "stackbuild: %v\nSee `%s --help`.\n", err, command.CommandPath())
		return exitWrongInput
	}
	return explain(err)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "stackbuild",
		Short: "Build, test and package a GPU stack for several architectures",
		Long: `Stackbuild turns stack.hcl into tested .deb and conda packages for amd64 and arm64.

Exit status: 0 done; 1 a build, audit or test failed; 2 the description or the call is wrong.`,
		Example: `  stackbuild init      # in a CMake, Meson or Make project
  stackbuild run       # writes the packages and a report to dist/
  stackbuild doctor    # if this machine seems to lack something`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	for _, newCommand := range commands {
		command := newCommand()
		addCompletion(command)
		root.AddCommand(command)
	}
	return root
}

// commands is filled by the files of the commands, one each.
var commands []func() *cobra.Command

// release is set by the linker in a packaged stackbuild.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

// explain prints an error and returns its exit status.
func explain(err error) int {
	if done, ok := errors.AsType[shown](err); ok {
		return done.status
	}
	if problems, ok := errors.AsType[*stacks.Problems](err); ok {
		_ = problems.Print(os.Stderr, isTerminal(os.Stderr) && os.Getenv("NO_COLOR") == "") // There is nowhere else to say so.
		progress.AnnotateFaults(os.Stderr, problems.Faults())
		return exitWrongInput
	}
	fmt.Fprintln(os.Stderr, "stackbuild:", err)
	_, wrong := errors.AsType[wrongInput](err)
	if _, stale := errors.AsType[*toolchains.LockError](err); wrong || stale {
		return exitWrongInput
	}
	return exitFailed
}

func addJSONFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "write the result as JSON")
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
