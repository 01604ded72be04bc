package main

import (
	"bytes"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/layouts"
	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newLayoutsCommand) }

func newLayoutsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "layouts [LAYOUT...]",
		Short: "Show the stack's files under several layouts, side by side",
		Long: `Layouts builds and packages the stack under each layout, and shows where every file
lands. Without names it takes the presets and the layouts that the stack declares.

It shows one arch: this machine's, unless --only names another. It runs no tests,
and changes neither dist/ nor the lock.`,
		Example: `  stackbuild layouts multiarch nested
  stackbuild layouts --only arch=arm64 --html layouts.html`,
	}
	o := addOptions(command)
	page := command.Flags().String("html", "", "write a self-contained page to this `file` instead")
	command.RunE = func(command *cobra.Command, names []string) error {
		ctx := command.Context()
		return o.with(ctx, func(w *workspace) error {
			outputs, err := layouts.Outputs(w.matrix.Stack, names)
			if err != nil {
				return wrongInput{err}
			}
			if w.matrix, err = w.matrix.WithOutputs(outputs); err != nil {
				return err
			}
			p, units, err := w.pipeline(ctx, toolchains.Unsaved, nil)
			if err != nil {
				return err
			}
			units = layouts.OfOneArch(units, w.matrix.Machine)
			outcome := p.Run(ctx, units, pipelines.Options{Observer: w.display, SkipTests: true, KeepGoing: true})
			if w.display.Close(); ctx.Err() != nil {
				return ctx.Err()
			}
			// A layout that fails, as a flat one may by clashing with Debian, does not hide the others.
			if table := layouts.Compare(p.Matrix.Stack, units, outcome.Manifest); len(table.Rows) > 0 {
				if err := showLayouts(table, *page); err != nil {
					return err
				}
			}
			return w.showFailures(outcome, "")
		})
	}
	return command
}

func showLayouts(table layouts.Table, page string) error {
	if page == "" {
		width, _, _ := term.GetSize(int(os.Stdout.Fd())) // A pipe has no limit.
		return table.Print(os.Stdout, width)
	}
	var text bytes.Buffer
	if err := table.WritePage(&text); err != nil {
		return err
	}
	return os.WriteFile(page, text.Bytes(), 0o644)
}
