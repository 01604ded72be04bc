package progress

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/report"
)

// How much of a failed step's log is shown.
const (
	tailLines = 30
	tailBytes = 16 << 10
)

// Failures shows each failed task with the end of its log. Logs are in the folder
// dist, unless that is empty. Tasks that failed alike are shown once.
func Failures(w io.Writer, store *cache.Store, tasks []report.Task, dist string) {
	shown := map[string]bool{}
	for _, task := range tasks {
		tail := logTail(store, task.Log)
		if shown[task.Reason+tail] {
			fmt.Fprintf(w, "\n%s failed in the same way.\n", task.Name)
			continue
		}
		shown[task.Reason+tail] = true
		annotate(w, "error", "", task.Name, task.Reason+"\n"+tail)
		fmt.Fprintf(w, "\n%s failed: %s\n", task.Name, strings.ReplaceAll(report.Printable(task.Reason), "\n", "\n  "))
		if tail != "" {
			fmt.Fprintf(w, "  | %s\n", strings.ReplaceAll(tail, "\n", "\n  | "))
			if dist != "" {
				fmt.Fprintf(w, "The whole log: %s\n", filepath.Join(dist, task.LogPath))
			}
		}
		if hint := hintFor(task, tail); hint != "" {
			fmt.Fprintln(w, hint)
		}
		if task.Kind == report.Build && tail != "" {
			fmt.Fprintf(w, "To look around: stackbuild shell --failed %s/%s\n", task.Component, task.Target)
		}
	}
}

func logTail(store *cache.Store, log cache.Blob) string {
	lines := strings.Split(report.LogEnd(store, log, tailBytes), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Summary ends a run.
func Summary(w io.Writer, run report.Run, dist string) {
	if run.Containers > 0 && len(run.Targets) > 0 {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintf(table, "\n%s\t\n", strings.Join(targetHeadings, "\t"))
		for _, t := range run.Targets {
			fmt.Fprintf(table, "%s\t\n", strings.Join(targetRow(t), "\t"))
		}
		_ = table.Flush() // As with every line here, there is nowhere to report a failed write.
	}
	passRates(w, run)
	tellGitHub(w, run)
	if len(run.With(report.Cached)) < len(run.Tasks) {
		fmt.Fprintln(w, "Report:", filepath.Join(dist, report.PagePath))
	}
	fmt.Fprintf(w, "%s: %s; %s started. %s in %s (%.1fs)\n", english.Plural(len(run.Tasks), "task", ""), run.Tally(),
		english.Plural(run.Containers, "container", ""), english.Plural(len(run.Manifest.Artifacts), "package", ""), dist, run.Seconds)
}

// passRates compares the values of each variant.
func passRates(w io.Writer, run report.Run) {
	type tally struct{ passed, all int }
	tallies := map[string]tally{}
	for _, task := range run.Tasks {
		for axis, value := range task.Variant {
			if t := tallies[axis+"="+value]; task.Kind == report.Test {
				if t.all++; task.Status == report.Done || task.Status == report.Cached {
					t.passed++
				}
				tallies[axis+"="+value] = t
			}
		}
	}
	for _, choice := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[choice]
		fmt.Fprintf(w, "%s: %d of %d tests passed (%d%%)\n", choice, t.passed, t.all, 100*t.passed/t.all)
	}
}
