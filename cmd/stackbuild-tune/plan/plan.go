// Package plan is what stackbuild tells the selector: the layout of a tuning
// folder, and the candidates in it.
package plan

import "time"

// The names in a tuning folder, beside one folder for each candidate.
const (
	File     = "plan.json"
	Selector = "stackbuild-tune"
	// Active is a link to a candidate's folder. Every tuned library is reached
	// through it, so one rename switches them all.
	Active = "active"
	// Programs is the folder, in a candidate's, of the benchmark and the check.
	// One that has none uses the default's.
	Programs = "programs"
)

// Baseline is the CPU level that every machine has.
const Baseline = "baseline"

// Plan is the content of File. Its paths are absolute, or relative to the tuning folder.
type Plan struct {
	Candidates []Candidate `json:"candidates"`
	Default    string      `json:"default"`
	// Libraries are the files that each candidate has.
	Libraries []string `json:"libraries"`
	// LibraryPath is where the programs find what else they need.
	LibraryPath []string      `json:"library_path"`
	Benchmark   []string      `json:"benchmark"`
	Check       []string      `json:"check"`
	Budget      time.Duration `json:"budget"`
	// State is the file that keeps the choice and a pin.
	State string `json:"state"`
	// Content changes with any candidate's files.
	Content string `json:"content"`
}

// Candidate is one build.
type Candidate struct {
	Name string `json:"name"`
	CPU  string `json:"cpu"`
	// Place is its index on each axis of the grid. The first axis is the CPU level.
	Place []int `json:"place"`
	// WorkingSet is the bytes that should stay in the cache of each level.
	WorkingSet map[int]int64 `json:"working_set,omitempty"`
}
