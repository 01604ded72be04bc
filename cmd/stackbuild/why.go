package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newWhyCommand) }

type rebuildReason struct {
	Build   string   `json:"build"`
	Cached  bool     `json:"cached"`
	Verdict string   `json:"verdict"`
	Causes  []string `json:"causes"`
}

func newWhyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "why COMPONENT",
		Short: "Name the input that forces a rebuild",
		Long: `Why compares each build of a component with the last one from this folder.
For a build that is cached, it says what forced the last one.`,
		Example: "  stackbuild why kernels --only arch=amd64",
		Args:    cobra.ExactArgs(1),
	}
	o := addOptions(command)
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		return o.with(ctx, func(w *workspace) error {
			p, units, err := w.pipeline(ctx, toolchains.Unsaved, args)
			if err != nil {
				return err
			}
			plan, err := p.Plan(ctx, units)
			if w.display.Close(); err != nil {
				return err
			}
			reasons := []rebuildReason{}
			for _, build := range plan {
				// A dependency that has to be built is the cause, so it is explained too.
				if !strings.EqualFold(build.Component, args[0]) && build.Cached {
					continue
				}
				verdict, causes, err := p.Why(ctx, build, plan)
				if err != nil {
					return err
				}
				reasons = append(reasons, rebuildReason{build.Name, build.Cached, verdict, append([]string{}, causes...)})
			}
			if *asJSON {
				return writeJSON(os.Stdout, reasons)
			}
			for _, reason := range reasons {
				fmt.Println(strings.Join(append([]string{reason.Build + " " + reason.Verdict}, reason.Causes...), "\n  "))
			}
			return nil
		})
	}
	return command
}
