package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// planView is what the formats of a plan show.
type planView struct {
	Stack   string              `json:"stack"`
	Builds  []pipelines.Planned `json:"builds"`
	Notices []string            `json:"notices"`
	// Estimate is set for --machines.
	Estimate *pipelines.Estimate `json:"estimate,omitempty"`

	shares []shard.Share
}

// The shards in a job matrix, unless --machines says otherwise, and the most that GitHub takes.
const (
	defaultShards  = 4
	mostGitHubJobs = 256
)

var planFormats = map[string]func(io.Writer, planView) error{
	"text": writePlanText, "json": writeJSON[planView], "dot": writePlanDot, "github": writePlanGitHub,
}

func init() { commands = append(commands, newPlanCommand) }

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan [COMPONENT...]",
		Short: "Show the matrix, the graph of builds, and what is cached",
		Long: `Plan builds nothing. With --machines it estimates, from recorded times, how long the
builds that are not cached take on that many. The github format is a job matrix: of
that many shards, those that have something to build.`,
		Example: `  stackbuild plan
  stackbuild plan --machines 64
  stackbuild plan --format github --machines 8 --remote-cache s3://builds/cache
  stackbuild plan --format dot | dot -Tsvg >plan.svg`,
	}
	o := addOptions(command)
	formats := slices.Sorted(maps.Keys(planFormats))
	format := command.Flags().String("format", "text", "one of: "+strings.Join(formats, ", "))
	machines := command.Flags().Int("machines", 0, fmt.Sprintf("plan for `N` machines (default for the github format: %d)", defaultShards))
	command.RunE = func(command *cobra.Command, components []string) error {
		ctx, write := command.Context(), planFormats[strings.ToLower(*format)]
		if write == nil {
			return wrongf("there is no format %q. %s", *format, stacks.Suggest(*format, formats))
		}
		most := shard.Most
		if strings.EqualFold(*format, "github") {
			most = mostGitHubJobs
		}
		estimate := command.Flags().Changed("machines")
		if estimate && (*machines < 1 || *machines > most) {
			return wrongf("--machines %d is out of range; give 1 to %d", *machines, most)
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
			view := planView{
				Stack: p.Matrix.Stack.Name, Builds: builds, Notices: append([]string{}, p.Notices...),
				shares: shard.Split(p.Matrix, units, cmp.Or(*machines, defaultShards)),
			}
			if estimate {
				view.Estimate = new(pipelines.EstimateTimes(builds, view.shares))
			}
			return write(os.Stdout, view)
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
	cached, guessed := 0, 0
	for _, build := range plan.Builds {
		state := "to build"
		if build.Cached {
			state, cached = "cached", cached+1
		} else if build.Guessed {
			guessed++
		}
		var needs []string
		for _, dep := range slices.Concat(build.Cell.Component.DependsOn, build.Cell.Component.BuildWith) {
			needs = append(needs, dep.Name)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", build.Name, state, listOrDash(build.GFX), listOrDash(build.Tests), listOrDash(needs))
	}
	fmt.Fprintf(table, "\n%d builds, %d of them cached.\n", len(plan.Builds), cached)
	if e := plan.Estimate; e != nil && cached < len(plan.Builds) {
		about := func(seconds float64) time.Duration { return time.Duration(math.Ceil(seconds)) * time.Second }
		fmt.Fprintf(table, "The others take about %s on one machine; their longest chain takes %s.\n", about(e.Work), about(e.Chain))
		fmt.Fprintf(table, "On %s: about %s as Dagger engines, or %s as shards.\n", english.Plural(e.Machines, "machine", ""), about(e.Engines), about(e.Shards))
		if guessed > 0 {
			fmt.Fprintf(table, "The time of %s is a guess, for want of a record.\n", english.Plural(guessed, "build", ""))
		}
	}
	return table.Flush()
}

// writePlanGitHub writes one line, as $GITHUB_OUTPUT takes it.
func writePlanGitHub(w io.Writer, plan planView) error {
	type job struct {
		Shard  shard.Part `json:"shard"`
		Index  int        `json:"index"`
		Builds int        `json:"builds"`
	}
	jobs := []job{}
	for i, share := range plan.shares {
		if builds, _ := pipelines.Due(plan.Builds, share); builds > 0 {
			jobs = append(jobs, job{shard.Part{Index: i + 1, Count: len(plan.shares)}, i + 1, builds})
		}
	}
	return json.NewEncoder(w).Encode(map[string][]job{"include": jobs})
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
