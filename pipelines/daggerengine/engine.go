// Package daggerengine runs jobs on one or several Dagger engines.
package daggerengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// Configured reports whether the environment names a Dagger session or engine.
func Configured() bool {
	return os.Getenv("DAGGER_SESSION_PORT") != "" || os.Getenv("_EXPERIMENTAL_DAGGER_RUNNER_HOST") != ""
}

// LostError is an engine that cannot be reached, or no longer can.
type LostError struct {
	Host  string
	Cause error
}

func (e *LostError) Error() string {
	return fmt.Sprintf("the Dagger engine %s: %v", cmp.Or(e.Host, "cannot be used"), e.Cause)
}

// Engine implements step.Engine. It connects only when a job needs it to.
type Engine struct {
	say func(message string)

	mu       sync.Mutex
	sessions []*session
}

// New returns an engine for some runner hosts, or with none for the one that the
// SDK finds or starts. They must run on machines of the given arch.
func New(ctx context.Context, store *cache.Store, machine stacks.Arch, hosts []string, say func(message string)) *Engine {
	if len(hosts) == 0 {
		hosts = []string{""}
	}
	e := &Engine{say: say}
	for _, host := range hosts {
		e.sessions = append(e.sessions, newSession(ctx, store, machine, host))
	}
	return e
}

// Run implements step.Engine. A job whose engine dies goes to another.
func (e *Engine) Run(ctx context.Context, job step.Job) (cache.Tree, error) {
	for {
		// Among several, the choice waits for the job's turn, when the load is known.
		if len(e.sessions) > 1 {
			if err := job.Queue(); err != nil {
				return nil, err
			}
		}
		s, err := e.choose(job)
		if err != nil {
			return nil, err
		}
		out, err := s.run(job)
		var lost error
		if err != nil && ctx.Err() == nil {
			lost = s.check()
		}
		e.release(s, lost)
		if lost == nil {
			return out, err
		}
	}
}

// choose takes the least busy engine, and of equals the one that has most of the job's inputs.
func (e *Engine) choose(job step.Job) (*session, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var alive []*session
	var losses []error
	for _, s := range e.sessions {
		if losses = append(losses, s.lost); s.lost == nil {
			alive = append(alive, s)
		}
	}
	if len(alive) == 0 {
		return nil, errors.Join(losses...)
	}
	best := slices.MinFunc(alive, func(a, b *session) int {
		return cmp.Or(cmp.Compare(a.running, b.running), slices.Compare(b.holds(job), a.holds(job)))
	})
	best.running++
	return best, nil
}

func (e *Engine) release(s *session, lost error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.running--
	if lost != nil && s.lost == nil {
		s.lost = &LostError{s.host, lost}
		if len(e.sessions) > 1 {
			e.say("warning: " + s.lost.Error() + "; going on without it")
		}
	}
}

// Close ends the sessions, and says what each engine has done.
func (e *Engine) Close() error {
	var errs []error
	for _, s := range e.sessions {
		if steps, sent := s.steps.Load(), s.sent.Load(); sent > 0 || steps > 0 {
			name := strings.TrimSpace("Dagger engine " + s.host)
			e.say(fmt.Sprintf("%s: %s, %s sent", name, english.Plural(int(steps), "step", ""), humanize.Bytes(uint64(sent))))
		}
		errs = append(errs, s.close())
	}
	return errors.Join(errs...)
}
