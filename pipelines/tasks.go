package pipelines

import (
	"context"
	"errors"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/pipelines/step"
)

// Observer follows a run. It is called from many goroutines.
type Observer interface {
	// Planned gives the number of tasks, before any starts.
	Planned(tasks int)
	Started(name string)
	Finished(task report.Task)
}

// graph runs each task as soon as those that it needs have succeeded. How many
// work at once is up to the pool of jobs, not to this.
type graph struct {
	observer  Observer
	keepGoing bool
	start     time.Time
	nodes     []*node
}

// node is a task. Its work reads the results of others from their own variables.
type node struct {
	report.Task
	needs []*node
	work  func(ctx context.Context, n *node) error
	// late returns further needs, which only the results of the first ones reveal.
	late func() []*node

	done    chan struct{}
	once    sync.Once
	started func()
}

func (g *graph) add(kind report.Kind, name string, needs []*node, work func(context.Context, *node) error) *node {
	n := &node{needs: needs, work: work, done: make(chan struct{})}
	n.Name, n.Kind = string(kind)+" "+name, kind
	n.Component, n.Target, _ = strings.Cut(name, "/")
	n.started = func() {
		n.once.Do(func() {
			n.Start = time.Since(g.start).Seconds()
			g.observer.Started(n.Name)
		})
	}
	g.nodes = append(g.nodes, n)
	return n
}

func (n *node) succeeded() bool { return n.Status == report.Done || n.Status == report.Cached }

// metMishap reports whether the task has failed for the machine's sake, and not for its own.
func (n *node) metMishap() bool {
	_, marked := errors.AsType[step.Mishap](n.Err)
	_, ofSystem := errors.AsType[syscall.Errno](n.Err)
	return n.Status == report.Failed && (marked || ofSystem)
}

// run returns when every task has ended in some way.
func (g *graph) run(ctx context.Context) {
	g.observer.Planned(len(g.nodes))
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range g.nodes {
		group.Go(func() error {
			defer close(n.done)
			g.runNode(ctx, n)
			if g.observer.Finished(n.Task); n.Status == report.Failed && !g.keepGoing {
				return errStopped
			}
			return nil
		})
	}
	_ = group.Wait() // Each task has its own error.
}

var errStopped = errors.New("another task has failed")

func (n *node) await(needs []*node) bool {
	for _, need := range needs {
		n.Needs = append(n.Needs, need.Name)
	}
	for _, need := range needs {
		if <-need.done; !need.succeeded() {
			n.Status, n.Reason = report.Skipped, "it needs "+need.Name
			return false
		}
	}
	return true
}

func (g *graph) runNode(ctx context.Context, n *node) {
	if !n.await(n.needs) || n.late != nil && !n.await(n.late()) {
		return
	}
	n.Status, n.Start = report.Done, time.Since(g.start).Seconds()
	err := ctx.Err()
	if err == nil {
		err = n.work(ctx, n)
	}
	n.once.Do(func() {}) // It cannot start after it has ended.
	n.Seconds = time.Since(g.start).Seconds() - n.Start

	failure, commandFailed := errors.AsType[*step.Failure](err)
	_, cannotRun := errors.AsType[*recipe.NotRunnable](err)
	switch {
	case err == nil:
		return
	case commandFailed:
		n.Status = report.Failed
		n.SetLog(failure.Log)
	case cannotRun:
		n.Status = report.NotRun
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))),
		errors.Is(context.Cause(ctx), cache.ErrBrokenPromise):
		n.Status, err = report.Skipped, errors.New("the run has stopped")
	default:
		n.Status = report.Failed
	}
	n.Err, n.Reason = err, err.Error()
}
