package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// planView is what the formats of a plan show.
type planView struct {
	Stack   string              `json:"stack"`
	Builds  []pipelines.Planned `json:"builds"`
	Notices []string            `json:"notices"`
}

var planFormats = map[string]func(io.Writer, planView) error{"text": writePlanText, "json": writeJSON[planView], "dot": writePlanDot}

func init() { commands = append(commands, newPlanCommand) }

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan [COMPONENT...]",
		Short: "Show the matrix, the graph of builds, and what is cached",
		Example: `  stackbuild plan
  stackbuild plan --format dot | dot -Tsvg >plan.svg`,
	}
	o := addOptions(command)
	formats := slices.Sorted(maps.Keys(planFormats))
	format := command.Flags().String("format", "text", "one of: "+strings.Join(formats, ", "))
	command.RunE = func(command *cobra.Command, components []string) error {
		ctx, write := command.Context(), planFormats[strings.ToLower(*format)]
		if write == nil {
			return wrongf("there is no format %q. %s", *format, stacks.Suggest(*format, formats))
		}
		return o.with(ctx, func(w *workspace) error {
			p, units, err := w.pipeline(ctx, toolchains.Extend, components)
			if err != nil {
				return err
			}
			builds, err := p.Plan(ctx, units)
			if w.display.Close(); err != nil {
				return err
			}
			return write(os.Stdout, planView{p.Matrix.Stack.Name, builds, append([]string{}, p.Notices...)})
		})
	}
	return command
}

func writeJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func writePlanText(w io.Writer, plan planView) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "BUILD\tSTATE\tGFX\tTESTS\tNEEDS")
	cached := 0
	for _, build := range plan.Builds {
		state := "to build"
		if build.Cached {
			state, cached = "cached", cached+1
		}
		var needs []string
		for _, dep := range slices.Concat(build.Cell.Component.DependsOn, build.Cell.Component.BuildWith) {
			needs = append(needs, dep.Name)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", build.Name, state, listOrDash(build.GFX), listOrDash(build.Tests), listOrDash(needs))
	}
	fmt.Fprintf(table, "\n%d builds, %d of them cached.\n", len(plan.Builds), cached)
	return table.Flush()
}

func listOrDash(items []string) string {
	if len(items) == 0 {
		return "-"
	}
	return strings.Join(items, ",")
}

func writePlanDot(w io.Writer, plan planView) error {
	var text strings.Builder
	fmt.Fprintf(&text, "digraph %q {\n  rankdir=LR;\n  node [shape=box];\n", plan.Stack)
	for _, build := range plan.Builds {
		style := "bold"
		if build.Cached {
			style = "dashed"
		}
		fmt.Fprintf(&text, "  %q [style=%s];\n", build.Name, style)
		for _, need := range build.Needs {
			fmt.Fprintf(&text, "  %q -> %q;\n", need, build.Name)
		}
	}
	_, err := fmt.Fprintln(w, text.String()+"}")
	return err
}
