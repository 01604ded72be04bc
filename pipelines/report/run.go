// Package report is the record of one run, and the files in dist/report that show it.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/manifest"
)

// Kind is what a task does.
type Kind string

// The kinds of task. Packaging includes the audits.
const (
	Build   Kind = "build"
	Package Kind = "package"
	Test    Kind = "test"
)

// Status is how a task ended.
type Status string

// A task is skipped when one that it needs has failed or the run has stopped, and
// not run when this machine cannot run it.
const (
	Done    Status = "done"
	Cached  Status = "cached"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	NotRun  Status = "not run"
)

// Task is a node of the run's graph.
type Task struct {
	Name      string `json:"name"`
	Kind      Kind   `json:"kind"`
	Component string `json:"component"`
	// Target is the rest of a cell's or unit's name.
	Target  string            `json:"target"`
	Variant map[string]string `json:"variant,omitempty"`
	Needs   []string          `json:"needs,omitempty"`
	Status  Status            `json:"status"`
	Reason  string            `json:"reason,omitempty"`
	// Start is in seconds from the start of the run.
	Start   float64 `json:"start"`
	Seconds float64 `json:"seconds"`
	// LogPath is relative to dist.
	LogPath string     `json:"log,omitempty"`
	Log     cache.Blob `json:"-"`
	Err     error      `json:"-"`
}

// SetLog gives the task a log, if that has anything in it.
func (t *Task) SetLog(log cache.Blob) {
	if log.Size > 0 {
		t.Log, t.LogPath = log, path.Join(dist.ReportDir, "logs", strings.NewReplacer("/", "_", " ", "_").Replace(t.Name)+".log")
	}
}

// Target is what a run compiled and shipped for one GPU target, or for the host.
type Target struct {
	Name     string  `json:"name"`
	Compiled int     `json:"compiled"`
	Cached   int     `json:"cached"`
	Seconds  float64 `json:"seconds"`
	Bytes    int64   `json:"bytes"`
}

// Run is the record of a run.
type Run struct {
	Stack      string    `json:"stack"`
	Started    time.Time `json:"started"`
	Seconds    float64   `json:"seconds"`
	Jobs       int       `json:"jobs"`
	Containers int       `json:"containers"`
	Tasks      []Task    `json:"tasks"`
	Targets    []Target  `json:"targets"`
	Notices    []string  `json:"notices"`

	Manifest manifest.Manifest `json:"-"`
}

// With returns the tasks that ended in one way.
func (r Run) With(status Status) []Task {
	var tasks []Task
	for _, task := range r.Tasks {
		if task.Status == status {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// Tally says how many tasks ended in each way: "3 done, 1 failed".
func (r Run) Tally() string {
	var counts []string
	for _, status := range []Status{Done, Cached, NotRun, Failed, Skipped} {
		if n := len(r.With(status)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(counts, ", ")
}

// CriticalPath returns the chain of tasks that the run waited for: the one that
// ended last, and before each the one of its needs that ended last.
func (r Run) CriticalPath() []string {
	ran := map[string]*Task{}
	var candidates []string
	for i, task := range r.Tasks {
		if task.Status != Skipped {
			ran[task.Name], candidates = &r.Tasks[i], append(candidates, task.Name)
		}
	}
	chain := []string{}
	for {
		var last *Task
		for _, name := range candidates {
			if task := ran[name]; task != nil && (last == nil || task.Start+task.Seconds >= last.Start+last.Seconds) {
				last = task
			}
		}
		if last == nil {
			slices.Reverse(chain)
			return chain
		}
		delete(ran, last.Name)
		chain, candidates = append(chain, last.Name), last.Needs
	}
}

// record is report.json.
type record struct {
	Run
	CriticalPath []string `json:"critical_path"`
}

// The report's files, relative to dist.
const (
	PagePath  = dist.ReportDir + "/index.html"
	jsonPath  = dist.ReportDir + "/report.json"
	junitPath = dist.ReportDir + "/junit.xml"
)

// Files returns the content of dist/report.
func (r Run) Files(store *cache.Store) (map[string]dist.File, error) {
	whole, logs := record{r, r.CriticalPath()}, r.logEnds(store)
	data, jsonErr := json.MarshalIndent(whole, "", "  ")
	page, pageErr := whole.page(logs)
	junit, junitErr := r.junit(logs)
	files := map[string]dist.File{jsonPath: dist.Bytes(append(data, '\n')), PagePath: dist.Bytes(page), junitPath: dist.Bytes(junit)}
	for _, task := range r.Tasks {
		if task.LogPath != "" {
			files[task.LogPath] = dist.File{Blob: task.Log}
		}
	}
	return files, errors.Join(jsonErr, pageErr, junitErr)
}
