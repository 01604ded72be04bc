package step

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/jobs"
	"example.org/stackbuild/stacks"
)

// Runner runs steps on an engine, unless their results are in the cache.
type Runner struct {
	Store  *cache.Store
	Engine Engine
	Pool   *jobs.Pool
	// GoRoot holds the Go that compiles the helpers, for a machine of this arch.
	GoRoot  []cache.Ref
	GoHome  string
	Machine stacks.Arch
	// Fresh neither reads nor writes the step and compile caches.
	Fresh bool
	// Reorder lets steps work in memory, where folders list their files in another order.
	Reorder bool

	programs cache.Once[program, cache.Blob]
	results  cache.Once[cache.Digest, Result]
	compiles compileCache

	mu         sync.Mutex
	containers int
}

// saved is a Result in the cache.
type saved struct {
	Files, Debug, Build cache.TreeDigest
	Log                 cache.Blob
	Took                time.Duration
	PeakMemory          int64
}

// Key returns the lines that decide whether a step has to run.
func (r *Runner) Key(s Step) *cache.Key { return s.key(r.programKey(r.helper()).ID()) }

// Containers returns how many have been started.
func (r *Runner) Containers() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.containers
}

// Cached returns a step's result if it is there, whole.
func (r *Runner) Cached(s Step) (Result, bool) { return r.recall(r.Key(s)) }

func (r *Runner) recall(key *cache.Key) (Result, bool) {
	if r.Fresh {
		return Result{}, false
	}
	record, ok := cache.Recall[saved](r.Store, key)
	result := Result{Log: record.Log, Took: record.Took, PeakMemory: record.PeakMemory, Cached: true}
	for tree, digest := range map[*cache.Tree]cache.TreeDigest{&result.Files: record.Files, &result.Debug: record.Debug, &result.Build: record.Build} {
		if ok && digest.Digest != emptyTree {
			*tree, ok = r.Store.Tree(digest.Digest)
		}
	}
	return result, ok && r.Store.Has(record.Log)
}

var emptyTree = cache.Tree{}.Digest()

// Run returns a step's result. If its commands fail, the error is a *Failure.
func (r *Runner) Run(ctx context.Context, s Step) (Result, error) {
	key := r.Key(s)
	return r.results.Do(key.ID(), func() (Result, error) {
		if result, ok := r.recall(key); ok {
			return result, nil
		}
		out, took, err := r.start(ctx, s, "")
		if _, late := errors.AsType[timedOut](err); late {
			return Result{}, err
		} else if err != nil {
			return Result{}, Mishap{err}
		}
		result, err := r.readOut(out)
		if result.Took = took; err != nil || r.Fresh {
			return result, err
		}
		record := saved{Log: result.Log, Took: took, PeakMemory: result.PeakMemory}
		for digest, tree := range map[*cache.TreeDigest]cache.Tree{&record.Files: result.Files, &record.Debug: result.Debug, &record.Build: result.Build} {
			if digest.Digest, err = r.Store.SaveTree(tree); err != nil {
				return Result{}, err
			}
		}
		return result, cache.Remember(r.Store, key, record)
	})
}

// Shell opens a shell in a step, at one of spec's Shell moments.
func (r *Runner) Shell(ctx context.Context, s Step, when string) error {
	s.Timeout = 0
	_, _, err := r.start(ctx, s, when)
	return err
}

func (r *Runner) start(ctx context.Context, s Step, shell string) (cache.Tree, time.Duration, error) {
	description, err := json.Marshal(s.Spec)
	if err != nil {
		return nil, 0, err
	}
	file, err := r.Store.TextFile(path.Base(spec.File), string(description), false)
	if err != nil {
		return nil, 0, err
	}
	// The root is fetched while the helper compiles.
	for _, layer := range s.Layers {
		go func() { r.prefetch(ctx, layer) }()
	}
	helper, err := r.build(ctx, r.helper())
	if err != nil {
		return nil, 0, err
	}
	job := Job{
		Layers: s.Layers, Inputs: append(slices.Clip(s.Inputs), Input{At: spec.Home, Tree: cache.Tree{file}.Ref()}),
		Helper: &helper, Argv: []string{spec.Helper, "run"}, Devices: s.Devices, Interactive: shell != "", Networked: s.Spec.Unguarded,
		Env: []string{spec.JobsVariable + "=" + strconv.Itoa(r.Pool.Size()), spec.ShellVariable + "=" + shell},
	}
	if r.Fresh {
		job.Env = append(job.Env, spec.PlainVariable+"=1")
	}
	if r.Reorder {
		job.reorder()
	}
	if err := r.checkInputs(ctx, job); err != nil {
		return nil, 0, err
	}
	return r.execute(ctx, s, job)
}

// Prefetcher is an engine that needs every layer on this machine.
type Prefetcher interface {
	Prefetch(ctx context.Context, layer cache.Ref)
}

func (r *Runner) prefetch(ctx context.Context, layer cache.Ref) {
	if engine, ok := r.Engine.(Prefetcher); ok {
		engine.Prefetch(ctx, layer)
	}
}

// execute runs a job in its turn and within its time limit.
func (r *Runner) execute(ctx context.Context, s Step, job Job) (cache.Tree, time.Duration, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	server := &server{runner: r, ctx: ctx}
	if s.Socket {
		listener, err := Listen(server.serve)
		if err != nil {
			return nil, 0, err
		}
		defer listener.Close()
		job.Socket = listener.Path()
	}
	var start time.Time
	var limit *time.Timer
	job.Queue = func() error {
		if limit != nil { // A second engine takes over, and gets the whole time.
			limit.Stop()
		}
		if server.lease.Load() != nil {
			return nil
		}
		lease, err := r.Pool.Start(ctx, s.Need)
		server.lease.Store(lease)
		return err
	}
	job.Admit = func() (context.Context, error) {
		if err := job.Queue(); err != nil {
			return nil, err
		}
		if start = time.Now(); s.Timeout > 0 {
			limit = time.AfterFunc(s.Timeout, func() { cancel(timedOut(s.Timeout)) })
		}
		if s.Started != nil {
			s.Started()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.containers++
		return ctx, nil
	}
	out, err := r.Engine.Run(ctx, job)
	if limit != nil {
		limit.Stop()
	}
	if lease := server.lease.Load(); lease != nil {
		lease.End()
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return out, time.Since(start), err
}

func (r *Runner) readOut(out cache.Tree) (Result, error) {
	log, hasLog := out.Lookup(spec.OutLog)
	file, hasStatus := out.Lookup(spec.OutStatus)
	if !hasLog || !hasStatus || log.Kind != cache.File || file.Kind != cache.File {
		return Result{}, errors.New("the step removed its own log; it must leave " + spec.Out + " alone, apart from $DESTDIR")
	}
	data, err := r.Store.Bytes(file.Blob)
	if err != nil {
		return Result{}, err
	}
	var status spec.Status
	if err := json.Unmarshal(data, &status); err != nil {
		return Result{}, err
	}
	result := Result{Log: log.Blob, PeakMemory: status.PeakMemory}
	if status.Failure != "" {
		return result, r.failure(status.Failure, log.Blob)
	}
	result.Files, result.Debug, result.Build = out.Sub(spec.OutFiles), out.Sub(spec.OutDebug), out.Sub(spec.OutBuild)
	return result, nil
}

// failure can only tell a full disk by what the commands have printed.
func (r *Runner) failure(reason string, log cache.Blob) error {
	failure := &Failure{Reason: reason, Log: log}
	const longestSearched = 64 << 20
	if log.Size <= longestSearched {
		if text, _ := r.Store.Bytes(log); bytes.Contains(append(text, reason...), []byte("o space left on device")) { // In either case.
			return Mishap{failure}
		}
	}
	return failure
}
