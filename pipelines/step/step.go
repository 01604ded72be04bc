// Package step runs hermetic steps and remembers their results.
//
// A step is plain data. An engine only runs it; keys, the cache, job slots and the
// socket are the same for all engines.
package step

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/jobs"
)

// Step is a piece of work in a container.
type Step struct {
	Name   string      // for people; not in the key
	Layers []cache.Ref // the root, lowest first
	Inputs []Input     // laid over it, in order
	Spec   spec.Spec
	// Devices are passed in from the machine.
	Devices []string
	// Socket lets the step reach the compile cache and the job slots.
	Socket  bool
	Need    jobs.Need
	Timeout time.Duration
	// Progress is told when the step leaves the queue. It may be nil.
	Started func()
}

// Input is a tree and the absolute folder at which a step finds it.
type Input struct {
	Label string // says what it is in a key, such as "source"
	At    string
	Tree  cache.Ref
}

// Result is what a step made.
type Result struct {
	Files, Debug, Build cache.Tree
	Log                 cache.Blob
	Took                time.Duration // when it ran, which may have been in an earlier run
	PeakMemory          int64
	Cached              bool
}

// Failure is a step whose commands failed.
type Failure struct {
	Reason string
	Log    cache.Blob
}

func (f *Failure) Error() string { return f.Reason }

// Mishap is an error that says nothing of the work itself: of a download, the disk or an engine.
type Mishap struct{ Cause error }

func (m Mishap) Error() string { return m.Cause.Error() }
func (m Mishap) Unwrap() error { return m.Cause }

// timedOut is a step that has reached its time limit.
type timedOut time.Duration

func (t timedOut) Error() string {
	return fmt.Sprintf("it ran for longer than %s; if it needs that, raise its timeout", time.Duration(t))
}

// Job is a step as an engine gets it.
type Job struct {
	Layers []cache.Ref
	Inputs []Input
	// Helper is mounted at spec.Helper. Only the job that compiles it has none.
	Helper    *cache.Blob
	Argv, Env []string
	Socket    string // on this machine; mounted at spec.Socket
	Devices   []string
	// InMemory are empty folders, each on a tmpfs.
	InMemory []string
	// Interactive attaches the job to the terminal.
	Interactive bool
	// Networked leaves the engine's own isolation out. Only the test of it sets this.
	Networked bool
	// Admit waits for the job's turn. An engine calls it once its inputs are in
	// place, and runs the job under the context that it returns.
	Admit func() (context.Context, error)
	// Queue waits for the job's turn ahead of Admit, without starting its clock.
	Queue func() error
}

// Engine runs jobs.
type Engine interface {
	// Run returns the content of spec.Out. A job that exits with another status than 0 is an error.
	Run(ctx context.Context, job Job) (cache.Tree, error)
	Close() error
}

// key lists all that can change the result.
func (s Step) key(helper cache.Digest) *cache.Key {
	key := cache.NewKey("steps").Add("helper", helper.String())
	for i, layer := range s.Layers {
		key.Add(fmt.Sprintf("root layer %d", i), layer.ID.String())
	}
	for _, input := range s.Inputs {
		key.Add(input.Label, input.At, input.Tree.ID.String())
	}
	for _, setting := range s.Spec.Env {
		key.Add("variable", setting)
	}
	for _, command := range s.Spec.Setup {
		key.Add("set-up", append([]string{command.Dir}, command.Argv...)...)
	}
	for _, command := range s.Spec.Commands {
		key.Add("command", append([]string{command.Dir}, command.Argv...)...)
	}
	// The rest goes in whole, so that a new field cannot be forgotten.
	rest := s.Spec
	rest.Env, rest.Setup, rest.Commands = nil, nil, nil
	if rest.Launcher != nil {
		rest.Launcher = &spec.Launcher{Component: rest.Launcher.Component} // The others follow from the lines above.
	}
	settings, _ := json.Marshal(rest) // A Spec holds nothing that could fail.
	return key.Add("settings", string(settings)).Add("devices", s.Devices...)
}
