package cache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// memory is a Remote that a test can look into and spoil.
type memory struct {
	mu       sync.Mutex
	objects  map[Digest][]byte
	requests int
	stalled  bool
}

func (m *memory) get(ctx context.Context, id Digest) (io.ReadCloser, error) {
	if m.stalled {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests++; m.objects[id] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(m.objects[id])), nil
}

func (m *memory) GetRecord(ctx context.Context, _ string, id Digest) (io.ReadCloser, error) {
	return m.get(ctx, id)
}

func (m *memory) GetBlob(ctx context.Context, b Blob) (io.ReadCloser, error) {
	return m.get(ctx, b.Digest)
}

func (m *memory) HasBlob(ctx context.Context, b Blob) (bool, error) {
	_, err := m.get(ctx, b.Digest)
	return err == nil, ctx.Err()
}

func (m *memory) PutRecord(_ context.Context, _ string, id Digest, record []byte, _ []Blob) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests++
	m.objects[id] = record
	return nil
}

func (m *memory) PutBlob(ctx context.Context, b Blob, open func() (io.ReadCloser, error)) error {
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	return errors.Join(err, m.PutRecord(ctx, "", b.Digest, data, nil))
}

// runner is one command's use of a shared cache.
type runner struct {
	*Store
	ctx      context.Context
	warnings []string
}

func (m *memory) runner(t testing.TB, dir string, write bool) *runner {
	r := &runner{Store: openStore(t, dir)}
	r.ctx = r.Share(t.Context(), &Shared{
		Name: "memory", Write: write, Connect: func(context.Context) (Remote, error) { return m, nil },
		Warn: func(message string) { r.warnings = append(r.warnings, message) },
	})
	return r
}

type result struct {
	Files TreeDigest
	Log   Blob
}

var stepKey = NewKey("steps").Add("step", "one")

func remember(t rapid.TB, s *Store, key *Key, tree Tree) result {
	digest, err := s.SaveTree(tree)
	must(t, err)
	log, err := s.AddBytes([]byte("log of "+digest.String()), false)
	must(t, err)
	must(t, Remember(s, key, result{TreeDigest{digest}, log}))
	s.Flush()
	return result{TreeDigest{digest}, log}
}

func oneFile(t rapid.TB, s *Store, content string) Tree {
	entry, err := s.TextFile("file", content, false)
	must(t, err)
	return Tree{entry}
}

// filled returns a shared cache with one step in it.
func filled(t *testing.T) (*memory, result, envelope) {
	m := &memory{objects: map[Digest][]byte{}}
	writer := m.runner(t, t.TempDir(), true)
	made := remember(t, writer.Store, stepKey, oneFile(t, writer.Store, "content"))
	var e envelope
	must(t, json.Unmarshal(m.objects[stepKey.ID()], &e))
	return m, made, e
}

func TestAnyTreeArrivesWhenItsFilesAreNeeded(t *testing.T) {
	writerDir := t.TempDir()
	rapid.Check(t, func(rt *rapid.T) {
		m := &memory{objects: map[Digest][]byte{}}
		writer, reader := m.runner(t, writerDir, true), m.runner(t, t.TempDir(), false)
		tree := drawTree(rt, writer.Store)
		made := remember(rt, writer.Store, stepKey, tree)

		got, found := Recall[result](reader.Store, stepKey)
		listed, whole := reader.Tree(got.Files.Digest)
		if !found || !whole || got != made || !reader.Has(made.Log) {
			rt.Fatalf("recalled %v (found %t, whole %t), want %v", got, found, whole, made)
		}
		for _, b := range tree.blobs() {
			if b.Size > 0 && reader.Has(b) {
				rt.Fatalf("%v arrived before it was needed", b)
			}
		}
		dir, err := reader.Checkout(reader.ctx, listed.Ref())
		must(rt, err)
		back, err := reader.AddDir(dir)
		must(rt, err)
		sameTree(rt, back, tree)
	})
}

func TestASecondRunAsksNothing(t *testing.T) {
	m, made, _ := filled(t)
	dir := t.TempDir()
	for run := range 2 {
		m.requests = 0
		r := m.runner(t, dir, true)
		_, found := Recall[result](r.Store, stepKey)
		_, whole := r.Tree(made.Files.Digest)
		if r.Flush(); !found || !whole || (m.requests == 0) != (run == 1) {
			t.Fatalf("run %d: found %t, whole %t, %d requests", run, found, whole, m.requests)
		}
	}
}

func TestOnlyWritersWriteAndOnlyPortableKinds(t *testing.T) {
	m, dir := &memory{objects: map[Digest][]byte{}}, t.TempDir()
	reader, writer := m.runner(t, dir, false), m.runner(t, dir, true)
	remember(t, reader.Store, stepKey, nil)
	remember(t, writer.Store, NewKey("history"), nil)
	if len(m.objects) > 0 {
		t.Fatalf("%d objects were written", len(m.objects))
	}
	Recall[result](writer.Store, stepKey)
	if writer.Flush(); m.objects[stepKey.ID()] == nil {
		t.Fatal("a writer did not share what an earlier run had built")
	}
}

func TestFlawedEntriesAreMisses(t *testing.T) {
	for name, spoil := range map[string]func(m *memory, e *envelope){
		"another key's record": func(_ *memory, e *envelope) { e.Seal = seal(NewKey("steps").ID(), e.Record) },
		"an edited record":     func(_ *memory, e *envelope) { e.Record = []byte("{}") },
		"a changed blob":       func(m *memory, e *envelope) { m.objects[e.Blobs[0].Digest][0]++ },
		"a short blob":         func(m *memory, e *envelope) { m.objects[e.Blobs[0].Digest] = []byte("log") },
		"a path that leads out": func(_ *memory, e *envelope) {
			e.Trees[0].Listing = Tree{{Path: "../out", Kind: EmptyDir}}.listing()
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, _, e := filled(t)
			spoil(m, &e)
			data, err := json.Marshal(e)
			must(t, err)
			m.objects[stepKey.ID()] = data
			r := m.runner(t, t.TempDir(), true)
			if _, found := Recall[result](r.Store, stepKey); found || len(r.warnings) != 1 {
				t.Fatalf("found %t, warnings %q", found, r.warnings)
			}
			remember(t, r.Store, stepKey, oneFile(t, r.Store, "content"))
			if _, found := Recall[result](m.runner(t, t.TempDir(), false).Store, stepKey); !found {
				t.Fatal("building it again did not mend the entry")
			}
		})
	}
}

func TestAPromiseIsBrokenOnlyOnce(t *testing.T) {
	m, made, e := filled(t)
	delete(m.objects, e.Trees[0].Archive.Digest)
	r := m.runner(t, t.TempDir(), false)
	Recall[result](r.Store, stepKey)
	tree, _ := r.Tree(made.Files.Digest)
	if _, err := r.Bytes(tree[0].Blob); err == nil || !errors.Is(context.Cause(r.ctx), ErrBrokenPromise) {
		t.Fatalf("reading gave %v, and the run's context %v", err, context.Cause(r.ctx))
	}
	again := openStore(t, r.Dir())
	again.Share(t.Context(), r.sharing.Shared)
	if _, whole := again.Tree(made.Files.Digest); whole {
		t.Fatal("the tree was promised again")
	}
}

func TestAStalledCacheCostsOneWarning(t *testing.T) {
	r := (&memory{stalled: true}).runner(t, t.TempDir(), true)
	r.sharing.Patience = 20 * time.Millisecond
	var group sync.WaitGroup
	for i := range 100 {
		group.Go(func() { Recall[result](r.Store, NewKey("steps").Add("step", strings.Repeat("x", i))) })
	}
	group.Wait()
	remember(t, r.Store, stepKey, oneFile(t, r.Store, "content"))
	if len(r.warnings) != 1 || !strings.Contains(r.warnings[0], "does not answer") || r.ctx.Err() != nil {
		t.Fatalf("warnings %q, context %v", r.warnings, r.ctx.Err())
	}
}
