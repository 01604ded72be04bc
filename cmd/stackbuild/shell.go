package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newShellCommand) }

func newShellCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "shell COMPONENT[/ARCH/LAYOUT]",
		Short: "Open a shell in a component's build step",
		Long: `Shell builds what a component needs, and opens a shell with the root, the patched
source and the environment of its build. Commands can also come from standard input.

It takes the first build that matches; plan lists them all. With --failed it runs
the build first, so the build tree is as a failure left it. The exit status
is not the shell's.

On Dagger, a terminal needs "dagger run stackbuild shell …". Piped commands do not;
their output comes when all have ended.`,
		Example: `  stackbuild shell kernels --only arch=arm64
  stackbuild shell --failed kernels/amd64/debian
  echo 'echo $HIPFLAGS' | stackbuild shell kernels`,
		Args: cobra.ExactArgs(1),
	}
	o := addOptions(command)
	failed := command.Flags().Bool("failed", false, "run the build first, up to its failure or its end")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, name := command.Context(), strings.ToLower(args[0])
		component, _, _ := strings.Cut(name, "/")
		return o.with(ctx, func(w *workspace) error {
			p, units, err := w.pipeline(ctx, toolchains.Extend, []string{component})
			if err != nil {
				return err
			}
			var cells []*stacks.Cell
			var names []string
			for _, u := range units {
				cells = append(cells, u.Cells...)
				for _, candidate := range p.Matrix.Candidates(u) {
					cells = append(cells, candidate.Cell)
				}
			}
			cells = slices.DeleteFunc(append(cells, p.Matrix.Cells...), func(c *stacks.Cell) bool { return c.Component.Name != component })
			i := slices.IndexFunc(cells, func(c *stacks.Cell) bool {
				names = append(names, c.Name())
				return strings.HasPrefix(c.Name()+"/", name+"/")
			})
			if i < 0 {
				return wrongf("there is no build %q. %s", name, stacks.Suggest(name, slices.Compact(slices.Sorted(slices.Values(names)))))
			}
			when := spec.ShellBefore
			if *failed {
				when = spec.ShellAfter
			}
			if engine, _ := o.engineName(); engine == daggerEngine && !term.IsTerminal(int(os.Stdin.Fd())) {
				w.runner.Engine = pipedShell{w.runner.Engine, w.store}
			}
			outcome, err := p.Shell(ctx, cells[i], when, pipelines.Options{Observer: w.display}, func() {
				w.display.Close()
				w.display.Say("A shell in %s.", cells[i].Name())
			})
			if w.display.Close(); err == nil && outcome != nil {
				return w.showFailures(outcome, "")
			}
			return err
		})
	}
	return command
}

// pipedShell feeds a shell on an engine that has no standard input to give it.
// The input goes in as a file, and the output comes back as two.
type pipedShell struct {
	step.Engine
	store *cache.Store
}

func (e pipedShell) Run(ctx context.Context, job step.Job) (cache.Tree, error) {
	if !job.Interactive {
		return e.Engine.Run(ctx, job)
	}
	commands, err := e.store.Add(os.Stdin, false)
	if err != nil {
		return nil, err
	}
	job.Interactive = false
	job.Inputs = append(slices.Clip(job.Inputs), step.Input{At: spec.Home, Tree: cache.Tree{{Path: "stdin", Blob: commands}}.Ref()})
	// A shell ends with the status of the user's last command, which is no fault of the job.
	redirect := `"$@" <` + spec.Home + "/stdin >" + spec.Out + "/stdout 2>" + spec.Out + "/stderr || true"
	job.Argv = append([]string{"/bin/sh", "-c", redirect, "shell"}, job.Argv...)
	out, err := e.Engine.Run(ctx, job)
	for _, stream := range []struct {
		name string
		file *os.File
	}{{"stderr", os.Stderr}, {"stdout", os.Stdout}} {
		if text, found := out.Lookup(stream.name); found {
			err = errors.Join(err, e.store.CopyTo(stream.file, text.Blob))
		}
	}
	return nil, err
}
