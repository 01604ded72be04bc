// Package jobs is the one budget of processors and memory that all steps, and all
// compiles inside them, share.
package jobs

import (
	"context"
	"slices"
	"sync"
)

// Pool hands out job slots, the most urgent first.
type Pool struct {
	size int

	mu         sync.Mutex
	free       int
	freeMemory int64
	waiting    []*waiter // by urgency, then by arrival
}

// Need is what each job of a step takes.
type Need struct {
	Memory int64 // in bytes
	// Urgency is the length of the longest path that starts with the step.
	Urgency float64
}

type waiter struct {
	Need
	started bool // Work in progress goes first: it already holds memory and disk.
	granted chan struct{}
}

// NewPool returns a budget of so many jobs and bytes of memory.
func NewPool(jobs int, memory int64) *Pool { return &Pool{size: jobs, free: jobs, freeMemory: memory} }

// Size returns how many jobs can run at once.
func (p *Pool) Size() int { return p.size }

// dispatch serves strictly in order, so that small jobs cannot starve a large
// one. A job that is larger than the whole budget runs alone.
func (p *Pool) dispatch() {
	for len(p.waiting) > 0 && p.free > 0 && (p.waiting[0].Memory <= p.freeMemory || p.free == p.size) {
		next := p.waiting[0]
		p.waiting, p.free, p.freeMemory = p.waiting[1:], p.free-1, p.freeMemory-next.Memory
		close(next.granted)
	}
}

// take is called with the lock held, and lets go of it while it waits.
func (p *Pool) take(ctx context.Context, need Need, started bool) error {
	w := &waiter{need, started, make(chan struct{})}
	place := slices.IndexFunc(p.waiting, func(other *waiter) bool {
		return started && !other.started || started == other.started && need.Urgency > other.Urgency
	})
	if place < 0 {
		place = len(p.waiting)
	}
	p.waiting = slices.Insert(p.waiting, place, w)
	p.dispatch()
	p.mu.Unlock()
	select {
	case <-w.granted:
	case <-ctx.Done():
	}
	p.mu.Lock()
	if i := slices.Index(p.waiting, w); i >= 0 {
		p.waiting = slices.Delete(p.waiting, i, i+1)
		p.dispatch()
		return context.Cause(ctx)
	}
	return nil
}

func (p *Pool) give(need Need) {
	p.free, p.freeMemory = p.free+1, p.freeMemory+need.Memory
	p.dispatch()
}

// Lease is a step's share of the pool. The step has one slot of its own while it
// has no compile open; its first compile takes that slot over and its last hands it back.
type Lease struct {
	pool *Pool
	need Need

	holds, ended bool
	open         int
}

// Start waits until a step may begin.
func (p *Pool) Start(ctx context.Context, need Need) (*Lease, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.take(ctx, need, false); err != nil {
		return nil, err
	}
	return &Lease{pool: p, need: need, holds: true}, nil
}

// End gives the step's slot back.
func (l *Lease) End() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.ended = true
	l.lend()
}

func (l *Lease) lend() {
	if l.holds {
		l.holds = false
		l.pool.give(l.need)
	}
}

// Job runs work in a slot.
func (l *Lease) Job(ctx context.Context, work func()) error { return l.request(ctx, nil, work) }

// Idle lets other steps use this one's slot while it waits for one of them.
func (l *Lease) Idle(ctx context.Context, wait func()) error { return l.request(ctx, wait, nil) }

func (l *Lease) request(ctx context.Context, wait, work func()) error {
	p := l.pool
	unlocked := func(f func()) {
		if f != nil {
			p.mu.Unlock()
			defer p.mu.Lock()
			f()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l.open++
	defer func() { l.open-- }()
	if wait != nil {
		l.lend()
		if unlocked(wait); l.open > 1 {
			return nil
		}
	}
	if l.holds {
		l.holds = false
	} else if err := p.take(ctx, l.need, true); err != nil {
		return err
	}
	unlocked(work)
	if l.open == 1 && !l.ended {
		l.holds = true
	} else {
		p.give(l.need)
	}
	return nil
}
