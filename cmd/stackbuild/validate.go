package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newValidateCommand) }

func newValidateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "validate",
		Short: "Check a description, and change nothing",
		Long: `Validate reports every fault of a description in one run, each with its line.

It also looks the Debian packages up and, for HIP or SPIR-V, asks the real compiler
what it can build for. The first time, that downloads the compiler.`,
		Example: "  stackbuild validate -f stacks/rocm",
		Args:    cobra.NoArgs,
	}
	o := addOptions(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return o.with(command.Context(), func(w *workspace) error {
			p, _, err := w.pipeline(command.Context(), toolchains.Unsaved, nil)
			if w.display.Close(); err == nil {
				s := p.Matrix.Stack
				fmt.Printf("%s is valid: %s, %s.\n", s.File, english.Plural(len(s.Components), "component", ""), english.Plural(len(p.Matrix.Cells), "build", ""))
			}
			return err
		})
	}
	return command
}
