package report

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCriticalPathFollowsTheLatestNeed(t *testing.T) {
	run := Run{Tasks: []Task{
		{Name: "long", Status: Done, Seconds: 5},
		{Name: "late", Status: Done, Start: 4, Seconds: 2},
		{Name: "top", Status: Failed, Start: 6, Seconds: 1, Needs: []string{"long", "late"}},
		{Name: "aside", Status: Done, Seconds: 6.5},
		{Name: "never", Status: Skipped, Start: 9, Needs: []string{"top"}},
	}}
	if got := run.CriticalPath(); !slices.Equal(got, []string{"late", "top"}) {
		t.Errorf("got %q", got)
	}
}

func TestJUnitCountsAndKeepsText(t *testing.T) {
	store := newStore(t)
	data := filesOf(t, store, markupRun(t, store))[junitPath].Data
	var got struct {
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Skipped  int      `xml:"skipped,attr"`
		Time     string   `xml:"time,attr"`
		Texts    []string `xml:"testsuite>testcase>failure"`
	}
	if err := xml.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	want := []string{"why " + markup + "\n\nlog \ufffd" + markup}
	if got.Tests != 2 || got.Failures != 1 || got.Skipped != 1 || got.Time != "0.000" || !slices.Equal(got.Texts, want) {
		t.Errorf("got %+v from\n%s", got, data)
	}
}

func TestLogEndStartsAtAWholeLine(t *testing.T) {
	store := newStore(t)
	if got := LogEnd(store, addLog(t, store, "first\nsecond\nthird\n"), 9); got != "…\nthird" {
		t.Errorf("got %q", got)
	}
}

func TestLargeRunsKeepThePageSmallAndTheFailureInIt(t *testing.T) {
	store := newStore(t)
	page := string(filesOf(t, store, largeRun(t, store, 500))[PagePath].Data)
	if len(page) > 6<<20 || !strings.Contains(page, "unknown type name") {
		t.Errorf("the page has %d bytes, or lacks the failed log", len(page))
	}
}

func BenchmarkFiles(b *testing.B) {
	for _, components := range []int{6, 500} {
		b.Run(fmt.Sprint(components, "-components"), func(b *testing.B) {
			store := newStore(b)
			run := largeRun(b, store, components)
			for b.Loop() {
				filesOf(b, store, run)
			}
		})
	}
}
