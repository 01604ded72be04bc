package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.org/stackbuild/stacks"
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
		Example: `  stackbuild validate -f stacks/rocm
  stackbuild validate --json`,
		Args: cobra.NoArgs,
	}
	o := addOptions(command)
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		result := validation{Faults: []stacks.Fault{}, Notices: []string{}}
		err := o.with(command.Context(), func(w *workspace) error {
			p, _, err := w.pipeline(command.Context(), toolchains.Unsaved, nil)
			if err == nil {
				result.Valid, result.File, result.Notices = true, p.Matrix.Stack.File, append(result.Notices, p.Notices...)
				result.Components, result.Builds = len(p.Matrix.Stack.Components), len(p.Matrix.Cells)
			}
			return err
		})
		if *asJSON {
			if err != nil {
				_, first := o.peek() // The faults that need no toolchain have only been printed.
				result.explain(first, err)
			}
			return cmp.Or(err, writeJSON(os.Stdout, result))
		}
		if err == nil {
			fmt.Printf("%s is valid: %s, %s.\n", result.File, english.Plural(result.Components, "component", ""), english.Plural(result.Builds, "build", ""))
		}
		return err
	}
	return command
}

type validation struct {
	Valid      bool           `json:"valid"`
	File       string         `json:"file,omitempty"`
	Components int            `json:"components,omitempty"`
	Builds     int            `json:"builds,omitempty"`
	Faults     []stacks.Fault `json:"faults"`
	Notices    []string       `json:"notices"`
	// Error is a failure that has no place in the description.
	Error string `json:"error,omitempty"`
}

func (v *validation) explain(errs ...error) {
	var problems stacks.Problems
	for _, err := range errs {
		if _, printed := errors.AsType[shown](err); !printed && problems.Absorb(err) != nil {
			v.Error = err.Error()
		}
	}
	v.Faults = problems.Faults()
}
