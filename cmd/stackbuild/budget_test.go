package main

import (
	"encoding/json"
	"path/filepath"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/pipelines/report"
)

func init() { scriptCommands["overlap"] = expectOverlap }

// overlap DIST N wants N to be the most builds that ran at one time in the last run.
func expectOverlap(ts *testscript.TestScript, _ bool, args []string) {
	var run report.Run
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(args[0], "report", "report.json"))), &run))
	most := 0
	for _, task := range run.Tasks {
		// A task's end is noted a moment after its slot is free, so look at its middle.
		middle, running := task.Start+task.Seconds/2, 0
		for _, other := range run.Tasks {
			if task.Kind == report.Build && other.Kind == report.Build && other.Start <= middle && middle < other.Start+other.Seconds {
				running++
			}
		}
		most = max(most, running)
	}
	if strconv.Itoa(most) != args[1] {
		ts.Fatalf("%d builds ran at once, want %s", most, args[1])
	}
}
