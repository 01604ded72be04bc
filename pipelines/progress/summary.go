package progress

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/stacks"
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
		fmt.Fprintf(w, "\n%s failed: %s\n", task.Name, strings.ReplaceAll(printable(task.Reason), "\n", "\n  "))
		if tail != "" {
			fmt.Fprintf(w, "  | %s\n", strings.ReplaceAll(tail, "\n", "\n  | "))
			if dist != "" {
				fmt.Fprintf(w, "The whole log: %s\n", filepath.Join(dist, task.LogPath))
			}
		}
		if task.Kind == report.Build && tail != "" {
			fmt.Fprintf(w, "To look around: stackbuild shell --failed %s/%s\n", task.Component, task.Target)
		}
	}
}

func logTail(store *cache.Store, log cache.Blob) string {
	file, err := store.Open(log)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = io.CopyN(io.Discard, file, log.Size-tailBytes) // A failure here shows below, as a shorter text.
	text, _ := io.ReadAll(file)
	short := strings.ReplaceAll(printable(string(text)), stacks.CondaPrefix, "$PREFIX")
	lines := strings.Split(strings.TrimRight(short, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// printable keeps what a step wrote from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Summary ends a run.
func Summary(w io.Writer, run report.Run, dist string) {
	if run.Containers > 0 && len(run.Targets) > 0 {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintln(table, "\ntarget\tcompiled\tcache hits\ttime\tshipped\t")
		for _, t := range run.Targets {
			shipped := "-"
			if t.Bytes > 0 {
				shipped = humanize.Bytes(uint64(t.Bytes))
			}
			fmt.Fprintf(table, "%s\t%d\t%d\t%.1fs\t%s\t\n", t.Name, t.Compiled, t.Cached, t.Seconds, shipped)
		}
		_ = table.Flush() // As with every line here, there is nowhere to report a failed write.
	}
	passRates(w, run)

	var counts []string
	for _, status := range []report.Status{report.Done, report.Cached, report.NotRun, report.Failed, report.Skipped} {
		if n := len(run.With(status)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	fmt.Fprintf(w, "%s: %s; %s started. %s in %s (%.1fs)\n", english.Plural(len(run.Tasks), "task", ""), strings.Join(counts, ", "),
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
