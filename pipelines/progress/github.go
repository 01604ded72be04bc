package progress

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/stacks"
)

func inGitHubActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// A workflow command is one line, and its properties end at a comma or a colon.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// annotate does nothing outside GitHub Actions. The place is empty, or properties that end with a comma.
func annotate(w io.Writer, level, place, title, message string) {
	if inGitHubActions() {
		fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, place, escapeProperty(title), escapeMessage(report.Printable(strings.TrimSpace(message))))
	}
}

// AnnotateFaults puts a description's faults on its lines, under GitHub Actions.
func AnnotateFaults(w io.Writer, faults []stacks.Fault) {
	for _, fault := range faults {
		file := fault.File
		if absolute, err := filepath.Abs(file); err == nil {
			if below, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(below) {
				file = below
			}
		}
		annotate(w, "error", fmt.Sprintf("file=%s,line=%d,col=%d,", escapeProperty(file), fault.Line, fault.Column), fault.Summary, fault.Detail)
	}
}

// tellGitHub adds the warnings and the job summary.
func tellGitHub(w io.Writer, run report.Run) {
	for _, notice := range run.Notices {
		annotate(w, "warning", "", run.Stack, notice)
	}
	if tasks := run.With(report.NotRun); len(tasks) > 0 {
		annotate(w, "warning", "", english.Plural(len(tasks), "test", "")+" not run", tasks[0].Name+": "+tasks[0].Reason)
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if !inGitHubActions() || path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		_, err = file.WriteString(jobSummary(run))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		annotate(w, "warning", "", "No job summary", err.Error())
	}
}

// These keep a summary well below GitHub's limit of 1 MiB, past which it shows none.
const mostRows, longestCell = 50, 1000

// jobSummary is one block of HTML without an empty line, so no part of it is read as Markdown.
func jobSummary(run report.Run) string {
	verdict := "passed"
	if len(run.With(report.Failed)) > 0 {
		verdict = "failed"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n<h3>%s %s</h3>\n<p>%s in %.1f s: %s. %s.</p>\n", cell(run.Stack), verdict,
		english.Plural(len(run.Tasks), "task", ""), run.Seconds, run.Tally(), english.Plural(len(run.Manifest.Artifacts), "package", ""))
	var problems, targets [][]string
	for _, task := range append(run.With(report.Failed), run.With(report.NotRun)...) {
		problems = append(problems, []string{task.Name, string(task.Status), task.Reason})
	}
	for _, t := range run.Targets {
		targets = append(targets, targetRow(t))
	}
	writeTable(&text, []string{"task", "status", "reason"}, problems)
	writeTable(&text, targetHeadings, targets)
	return text.String() + "\n"
}

var targetHeadings = []string{"target", "compiled", "cache hits", "time", "shipped"}

func targetRow(t report.Target) []string {
	shipped := "-"
	if t.Bytes > 0 {
		shipped = humanize.Bytes(uint64(t.Bytes))
	}
	return []string{t.Name, fmt.Sprint(t.Compiled), fmt.Sprint(t.Cached), fmt.Sprintf("%.1fs", t.Seconds), shipped}
}

func cell(text string) string {
	return strings.ReplaceAll(html.EscapeString(fmt.Sprintf("%.*s", longestCell, report.Printable(text))), "\n", "<br>")
}

func writeTable(w io.Writer, headings []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "<table>\n<tr><th>%s</th></tr>\n", strings.Join(headings, "</th><th>"))
	for _, row := range rows[:min(len(rows), mostRows)] {
		fmt.Fprint(w, "<tr>")
		for _, text := range row {
			fmt.Fprintf(w, "<td>%s</td>", cell(text))
		}
		fmt.Fprintln(w, "</tr>")
	}
	if len(rows) > mostRows {
		fmt.Fprintf(w, "<tr><td>and %d more</td></tr>\n", len(rows)-mostRows)
	}
	fmt.Fprintln(w, "</table>")
}
