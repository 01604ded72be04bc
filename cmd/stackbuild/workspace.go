package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/progress"
	"example.org/stackbuild/pipelines/source"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
	"example.org/stackbuild/toolchains"
	"example.org/stackbuild/toolchains/debian"
	"example.org/stackbuild/toolchains/download"
)

// workspace is what a command has opened.
type workspace struct {
	*options
	store   *cache.Store
	display *progress.Display
	client  *download.Client
	archive *debian.Archive
	matrix  *stacks.Matrix
	runner  *step.Runner
	shared  *cache.Shared // may be nil
	// attempt ends early if the shared cache breaks a promise, or the local one is damaged.
	attempt context.Context
	// damaged is set if an earlier attempt has found the cache to be.
	damaged bool
}

// with loads the description and calls use. Nothing is built from a wrong one.
func (o *options) with(ctx context.Context, use func(*workspace) error) error {
	shared, err := o.sharedCache()
	if err != nil {
		return err
	}
	for damaged := false; ; {
		w := &workspace{options: o, display: progress.New(os.Stderr, isTerminal(os.Stderr)), shared: shared, attempt: ctx, damaged: damaged}
		// The second attempt takes nothing on promise, and finds in the cache what the first has built.
		err := w.open(ctx, use)
		cause := context.Cause(w.attempt)
		if err == nil || ctx.Err() != nil || cause == nil {
			w.showSharing()
			return err
		}
		damaged = damaged || errors.Is(cause, cache.ErrDamaged)
		w.display.Say("note: %v; starting again", cause)
	}
}

func (w *workspace) open(ctx context.Context, use func(*workspace) error) error {
	o := w.options
	limit, err := cacheLimit(o.cacheLimit)
	if err != nil {
		return err
	}
	machine, err := o.machine()
	if err != nil {
		return err
	}
	var faults error
	w.matrix, faults = o.peek()
	if _, hasPlace := errors.AsType[*stacks.Problems](faults); faults != nil && !hasPlace {
		return wrongInput{faults}
	} else if w.matrix == nil {
		return faults
	}

	if w.store, err = openStore(o.cacheDir); err != nil {
		return cmp.Or(faults, err)
	}
	defer w.closeStore(ctx, limit)
	if w.shared != nil {
		w.shared.Warn = w.warn
		w.attempt = w.store.Share(ctx, w.shared)
	}
	if w.damaged {
		w.store.Distrust()
	} else {
		w.attempt = w.store.Watch(w.attempt)
	}
	w.client = &download.Client{Store: w.store, Offline: o.offline, Observe: w.display.Download}
	w.archive = debian.NewArchive(w.client, o.archiveSettings())
	if w.runner, err = w.newRunner(ctx, machine); err != nil {
		return cmp.Or(faults, err)
	}
	defer func() { _ = w.runner.Engine.Close() }() // The results are already here.
	defer w.display.Close()
	if faults != nil {
		return w.findMoreFaults(ctx, faults)
	}
	return use(w)
}

func (w *workspace) warn(message string) { w.display.Say("warning: %s", message) }

func (w *workspace) closeStore(ctx context.Context, limit int64) {
	if ctx.Err() == nil {
		if freed, err := w.store.Trim(limit); err != nil {
			w.warn("the cache could not be pruned: " + err.Error())
		} else if freed > 0 {
			w.display.Say("note: the cache had passed its limit of %s; removed the %s used least recently", byteSize(limit), byteSize(freed))
		}
	}
	_ = w.store.Close() // The next run clears away what is left.
}

func (w *workspace) showSharing() {
	if s := w.shared; s != nil && s.Fetched.Load()+s.Stored.Load()+s.Received.Load() > 0 {
		w.display.Say("shared cache: %d fetched (%s), %d stored (%s)", s.Fetched.Load(), byteSize(s.Received.Load()), s.Stored.Load(), byteSize(s.Sent.Load()))
	}
}

// findMoreFaults shows the faults at once, and then looks for those that only
// the archive or the compiler can reveal, so that one run finds them all.
func (w *workspace) findMoreFaults(ctx context.Context, faults error) error {
	explain(faults)
	set, err := w.lock(ctx, toolchains.Unsaved)
	// A compiler is a large download to find that it has the GPUs that all of them have.
	if err == nil && slices.ContainsFunc(w.matrix.Stack.Targets.GFX, gfx.Target.IsRecent) {
		_, err = w.newPipeline(ctx, w.matrix, set)
	}
	if _, found := errors.AsType[*stacks.Problems](err); found {
		return err
	}
	return shown{exitWrongInput}
}

func (w *workspace) lock(ctx context.Context, mode toolchains.LockMode) (*toolchains.Set, error) {
	if w.locked {
		mode = toolchains.Frozen
	}
	resolve := source.ResolveRef
	if w.offline {
		resolve = func(context.Context, string, string) (string, error) { return "", download.ErrOffline }
	}
	return toolchains.Open(ctx, w.matrix, toolchains.Options{Store: w.store, Archive: w.archive, Mode: mode, ResolveRef: resolve})
}

func (w *workspace) newPipeline(ctx context.Context, m *stacks.Matrix, set *toolchains.Set) (*pipelines.Pipeline, error) {
	date, err := epoch()
	if err != nil {
		return nil, err
	} else if !w.date.IsZero() {
		date = w.date
	}
	skip := []string{w.store.Dir()}
	for _, dir := range append(slices.Clip(w.otherOuts), w.out) {
		out, err := dist.RealPath(dir)
		if err != nil {
			return nil, err
		}
		skip = append(skip, dist.Parts(m.Stack, out)...)
	}
	if w.shared != nil && filepath.IsAbs(w.shared.Name) {
		skip = append(skip, w.shared.Name)
	}
	if w.secret != "" {
		skip = append(skip, w.secret)
	}
	sources := &source.Fetcher{Stack: m.Stack, Store: w.store, Client: w.client, Archive: w.archive, Skip: skip}
	return pipelines.New(ctx, m, set, sources, w.runner, date)
}

// pipeline returns the checked pipeline, and the units that the call selects.
func (w *workspace) pipeline(ctx context.Context, mode toolchains.LockMode, components []string) (*pipelines.Pipeline, []*stacks.Unit, error) {
	selection, err := w.selection(components)
	if err != nil {
		return nil, nil, err
	}
	m, err := w.matrix.Narrow(selection)
	var units []*stacks.Unit
	if err == nil {
		units, err = m.Select(selection)
	}
	if _, hasPlace := errors.AsType[*stacks.Problems](err); hasPlace {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, wrongInput{err}
	}
	set, err := w.lock(ctx, mode)
	if err != nil {
		return nil, nil, err
	}
	p, err := w.newPipeline(ctx, m, set)
	if err != nil {
		return nil, nil, err
	}
	for _, notice := range p.Notices {
		w.display.Say("note: %s", notice)
	}
	return p, units, nil
}
