package step

import (
	"context"
	"errors"
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/jobs"
)

// server answers one step's socket.
type server struct {
	runner *Runner
	ctx    context.Context // of the step
	lease  atomic.Pointer[jobs.Lease]
}

// compileCache is the part of the compile cache that lasts for one run.
type compileCache struct {
	mu     sync.Mutex
	owned  map[string]chan struct{} // closed when its owner is done
	totals map[string]Compiles
}

// Compiles counts the translation units of one target.
type Compiles struct {
	Compiled, Cached int
	Took             time.Duration
}

// Compiles returns this run's totals by target.
func (r *Runner) Compiles() map[string]Compiles {
	r.compiles.mu.Lock()
	defer r.compiles.mu.Unlock()
	return maps.Clone(r.compiles.totals)
}

func (s *server) serve(request Request) error {
	defer context.AfterFunc(s.ctx, func() { _ = request.Conn.Close() })()
	switch request.Op {
	case spec.OpJob:
		return s.lease.Load().Job(s.ctx, func() {
			if spec.Send(request.Conn, spec.Message{}) == nil {
				_, _ = io.Copy(io.Discard, request.Reader) // The job lasts until the connection ends, in any way.
			}
		})
	case spec.OpGet:
		return s.get(request)
	case spec.OpPeek:
		if found, err := s.sendEntry(request); found || err != nil {
			return err
		}
	case spec.OpPut:
		return s.receiveEntry(request, request.Size)
	case spec.OpReport:
		if request.Compile != nil {
			s.runner.compiles.count(*request.Compile)
		}
	default:
		return errors.New("unknown request")
	}
	return spec.Send(request.Conn, spec.Message{})
}

func entryKey(request Request) *cache.Key { return cache.NewKey("compiles").Add("key", request.Key) }

func (s *server) get(request Request) error {
	for {
		release, taken := s.runner.compiles.own(request.Key)
		if release != nil {
			defer release()
			break
		}
		err := s.lease.Load().Idle(s.ctx, func() {
			select {
			case <-taken:
			case <-s.ctx.Done():
			}
		})
		if err = errors.Join(err, s.ctx.Err()); err != nil {
			return err
		}
	}
	if found, err := s.sendEntry(request); found || err != nil {
		return err
	}
	if err := spec.Send(request.Conn, spec.Message{}); err != nil {
		return err
	}
	entry, err := spec.Receive(request.Reader)
	if err != nil {
		return err
	}
	return s.receiveEntry(request, entry.Size)
}

func (s *server) sendEntry(request Request) (found bool, err error) {
	store := s.runner.Store
	blob, found := cache.Recall[cache.Blob](store, entryKey(request))
	// It is read through first, so that a damaged entry is a miss.
	if !found || !store.Has(blob) || store.CopyTo(io.Discard, blob) != nil {
		return false, nil
	}
	if err := spec.Send(request.Conn, spec.Message{Found: true, Size: blob.Size}); err != nil {
		return true, err
	}
	return true, store.CopyTo(request.Conn, blob)
}

func (s *server) receiveEntry(request Request, size int64) error {
	blob, err := s.runner.Store.Add(io.LimitReader(request.Reader, size), false)
	if err != nil {
		return err
	}
	if blob.Size != size {
		return io.ErrUnexpectedEOF
	}
	if err := cache.Remember(s.runner.Store, entryKey(request), blob); err != nil {
		return err
	}
	return spec.Send(request.Conn, spec.Message{})
}

// own returns a function that gives the key up again, or else a channel that is
// closed when its present owner has.
func (c *compileCache) own(key string) (release func(), taken <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if done := c.owned[key]; done != nil {
		return nil, done
	}
	if c.owned == nil {
		c.owned = map[string]chan struct{}{}
	}
	done := make(chan struct{})
	c.owned[key] = done
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.owned, key)
		close(done)
	}, nil
}

func (c *compileCache) count(compile spec.Compile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.totals == nil {
		c.totals = map[string]Compiles{}
	}
	total := c.totals[compile.Target]
	if compile.Cached {
		total.Cached++
	} else {
		total.Compiled++
	}
	total.Took += time.Duration(compile.Seconds * float64(time.Second))
	c.totals[compile.Target] = total
}
