package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Remote is storage that machines share. What it lacks is fs.ErrNotExist.
type Remote interface {
	GetRecord(ctx context.Context, kind string, id Digest) (io.ReadCloser, error)
	// PutRecord is told the blobs that the record needs, for storage that deletes all others.
	PutRecord(ctx context.Context, kind string, id Digest, record []byte, needs []Blob) error

	HasBlob(ctx context.Context, b Blob) (bool, error)
	GetBlob(ctx context.Context, b Blob) (io.ReadCloser, error)
	// PutBlob may open the content again, to retry.
	PutBlob(ctx context.Context, b Blob, open func() (io.ReadCloser, error)) error
}

// sharedKinds are the records that mean the same on every machine.
var sharedKinds = []string{"steps", "compiles", "packed", "programs"}

// Shared is a shared cache, and what a command has learnt about it. No fault of
// it is an error: the first is a warning, and all of them are misses.
type Shared struct {
	// Name identifies it, and is shown: it must hold no secret.
	Name string
	// Connect is called at the first miss, if there is one.
	Connect func(context.Context) (Remote, error)
	Write   bool
	Warn    func(message string)
	// Patience is how long a request may go without progress. Zero means 5 seconds.
	Patience time.Duration

	// Fetched and Stored count records, Received and Sent bytes.
	Fetched, Stored, Received, Sent atomic.Int64

	// eager is set by a broken promise. From then on, trees are fetched at once.
	eager atomic.Bool
	// damaged holds the digests of blobs that a writer should replace.
	damaged                  sync.Map
	down, readOnly           atomic.Bool
	warnOfFault, warnOfFlaws sync.Once
}

// ErrBrokenPromise ends work that took a result as cached, and then could not get its
// files. With the same Shared on a newly opened store, that cannot happen again.
var ErrBrokenPromise = errors.New("the shared cache did not deliver a result that it had listed")

// sharing is a store's use of a shared cache.
type sharing struct {
	*Shared
	ctx     context.Context
	abandon context.CancelFunc
	connect func() (Remote, error)
	// Uploads have their own turns, so that the build never waits behind them.
	readers, writers, packers chan struct{}
	uploads                   sync.WaitGroup

	pulls    Once[Digest, bool]
	fetches  Once[Blob, struct{}]
	sends    Once[Digest, struct{}]
	archives Once[Digest, Blob]
	unpacks  Once[Digest, struct{}]
	offered  sync.Map
	promises sync.Map // from a Blob to a *promise
	broken   context.CancelCauseFunc
}

// Share puts a shared cache behind a store that is not in use yet. The context
// that it returns also ends with ErrBrokenPromise.
func (s *Store) Share(ctx context.Context, shared *Shared) context.Context {
	h := &sharing{Shared: shared, readers: make(chan struct{}, 16), writers: make(chan struct{}, 8), packers: make(chan struct{}, 2)}
	h.ctx, h.abandon = context.WithCancel(ctx)
	h.connect = sync.OnceValues(func() (Remote, error) { return shared.Connect(h.ctx) })
	ctx, h.broken = context.WithCancelCause(ctx)
	s.sharing = h
	return ctx
}

// Flush waits for the uploads to the shared cache.
func (s *Store) Flush() {
	if s.sharing != nil {
		s.sharing.uploads.Wait()
	}
}

func (s *Store) shares(kind string) bool {
	return s.sharing != nil && slices.Contains(sharedKinds, kind)
}

var (
	errDown    = errors.New("the shared cache is not in use")
	errStalled = errors.New("it does not answer")
	errDamaged = errors.New("an entry does not match its digest or key")
)

// request is one exchange with the shared cache, which must keep moving.
type request struct {
	Remote
	ctx      context.Context
	watchdog *time.Timer
	patience time.Duration
}

// read makes a request that changes nothing. If that fails, none follows.
func (h *sharing) read(do func(request) error) error {
	err := h.call(h.readers, 1, do)
	switch {
	case err == nil, errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, errDamaged):
		h.warnOfFlaws.Do(func() { h.Warn(fmt.Sprintf("the shared cache %s: %v; building that here instead", h.Name, err)) })
	default:
		h.fault(&h.down, "going on without it", err)
	}
	return err
}

// write allows for clients that buffer megabytes, which hides their progress.
func (h *sharing) write(size int64, do func(request) error) error {
	if h.readOnly.Load() {
		return errDown
	}
	err := h.call(h.writers, 1+min(size>>20, 24), do)
	if errors.Is(err, errStalled) {
		h.fault(&h.down, "going on without it", err)
	} else if err != nil {
		h.fault(&h.readOnly, "writing no more to it", err)
	}
	return err
}

func (h *sharing) fault(state *atomic.Bool, outcome string, err error) {
	if h.ctx.Err() != nil || errors.Is(err, errDown) {
		return
	}
	h.warnOfFault.Do(func() { h.Warn(fmt.Sprintf("the shared cache %s: %v; %s", h.Name, err, outcome)) })
	if state.Store(true); h.down.Load() {
		h.abandon()
	}
}

func (h *sharing) call(turns chan struct{}, slowness int64, do func(request) error) error {
	turns <- struct{}{}
	defer func() { <-turns }()
	if h.down.Load() || h.ctx.Err() != nil {
		return errDown
	}
	ctx, cancel := context.WithCancelCause(h.ctx)
	defer cancel(nil)
	r := request{ctx: ctx, patience: time.Duration(slowness) * cmp.Or(h.Patience, 5*time.Second)}
	r.watchdog = time.AfterFunc(r.patience, func() { cancel(errStalled) })
	defer r.watchdog.Stop()

	// A folder on a network that hangs heeds no context, so the request is left behind.
	done := make(chan error, 1)
	go func() {
		remote, err := h.connect()
		if err != nil {
			done <- errors.New(err.Error()) // A missing folder is no mere miss.
			return
		}
		r.Remote = remote
		done <- do(r)
	}()
	select {
	case err := <-done:
		return cmp.Or(context.Cause(ctx), err)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// watch returns a reader whose progress keeps the request alive, and is added to total.
func (r request) watch(content io.ReadCloser, total *atomic.Int64) io.ReadCloser {
	return &watched{ReadCloser: content, request: r, total: total}
}

type watched struct {
	io.ReadCloser
	request request
	total   *atomic.Int64
	recent  int
}

// leastProgress keeps a trickle from counting as an answer.
const leastProgress = 64 << 10

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.total.Add(int64(n))
	if w.recent += n; w.recent >= leastProgress {
		w.recent = 0
		w.request.watchdog.Reset(w.request.patience)
	}
	return n, err
}
