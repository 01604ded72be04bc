package progress

import (
	"fmt"
	"strings"
	"testing"

	"example.org/stackbuild/pipelines/report"
)

func TestLiveLinesFitTheTerminalAndAreErased(t *testing.T) {
	var out strings.Builder
	d := New(&out, true)
	d.Planned(100)
	for i := range 100 {
		d.Started(fmt.Sprint(i, strings.Repeat("-long", 30)))
	}
	d.Say("a note")
	d.Close()

	kept, live, _ := strings.Cut(out.String(), "a note\n")
	live, _, _ = strings.Cut(live, "\r")
	lines := strings.Split(strings.TrimSuffix(live, "\n"), "\n")
	for _, line := range lines {
		if len(line) >= 80 {
			t.Errorf("this line would wrap: %q", line)
		}
	}
	if len(lines) >= 24 || !strings.Contains(live, "and 81 more") || !strings.HasSuffix(out.String(), fmt.Sprintf("\r\x1b[%dA\x1b[J", len(lines))) {
		t.Errorf("after %q came %q", kept, out.String())
	}
}

func TestAPipeGetsPlainLines(t *testing.T) {
	var out strings.Builder
	d := New(&out, false)
	d.Planned(2)
	d.Started("build a")
	d.Finished(report.Task{Name: "build a", Status: report.Done, Seconds: 1})
	d.Finished(report.Task{Name: "build b", Status: report.Cached})
	if d.Close(); out.String() != "[1/2] build a (1.0s)\n" {
		t.Errorf("got %q", out.String())
	}
}
