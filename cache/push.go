package cache

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"slices"
)

// sharedKey notes that the shared cache has a record, so that no later run has to ask.
func (h *sharing) sharedKey(id Digest, record []byte) *Key {
	return NewKey("remote").Add("cache", h.Name).Add("record", seal(id, record))
}

func (s *Store) markShared(id Digest, record []byte) error {
	return Remember(s, s.sharing.sharedKey(id, record), true)
}

// offer uploads a record from an earlier run, unless the shared cache is known to have it.
func (s *Store) offer(kind string, id Digest, record []byte, n named) {
	if h := s.sharing; h.Write {
		if _, known := Recall[bool](s, h.sharedKey(id, record)); !known {
			if _, underWay := h.offered.LoadOrStore(id, true); !underWay {
				s.push(kind, id, record, n)
			}
		}
	}
}

// push uploads a record in the background.
func (s *Store) push(kind string, id Digest, record []byte, n named) {
	if h := s.sharing; h.Write {
		h.offered.Store(id, true)
		h.uploads.Go(func() {
			_ = s.upload(kind, id, record, n) // The user has been warned, and the next run tries again.
		})
	}
}

// upload sends the record last, so that no reader finds one without its content.
func (s *Store) upload(kind string, id Digest, record []byte, n named) error {
	h := s.sharing
	e := envelope{Record: record, Seal: seal(id, record), Blobs: n.blobs}
	needs := slices.Clone(n.blobs)
	for _, digest := range n.trees {
		tree, ok := s.Tree(digest)
		if !ok {
			return fs.ErrNotExist
		} else if len(tree) == 0 {
			e.Trees = append(e.Trees, sharedTree{})
			continue
		}
		archive, err := s.archive(digest, tree)
		if err != nil {
			return err
		}
		e.Trees, needs = append(e.Trees, sharedTree{tree.listing(), archive}), append(needs, archive)
	}
	needs = slices.DeleteFunc(needs, func(b Blob) bool { return b.Size == 0 })
	for _, b := range needs {
		if err := s.sendBlob(b); err != nil {
			return err
		}
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := h.write(int64(len(data)), func(r request) error { return r.PutRecord(r.ctx, kind, id, data, needs) }); err != nil {
		return err
	}
	h.Stored.Add(1)
	h.Sent.Add(int64(len(data)))
	return s.markShared(id, record)
}

func (s *Store) archive(digest Digest, tree Tree) (Blob, error) {
	h := s.sharing
	return h.archives.Do(digest, func() (Blob, error) {
		h.packers <- struct{}{}
		defer func() { <-h.packers }()
		if h.down.Load() || h.readOnly.Load() {
			return Blob{}, errDown
		}
		return s.Write(false, func(w io.Writer) error { return s.writeArchive(stoppable{h.ctx, w}, tree) })
	})
}

type stoppable struct {
	ctx context.Context
	io.Writer
}

func (w stoppable) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

func (s *Store) sendBlob(b Blob) error {
	h := s.sharing
	_, err := h.sends.Do(b.Digest, func() (struct{}, error) {
		if _, damaged := h.damaged.Load(b.Digest); !damaged {
			present := new(bool)
			err := h.read(func(r request) (err error) {
				*present, err = r.HasBlob(r.ctx, b)
				return err
			})
			if err != nil || *present {
				return struct{}{}, err
			}
		}
		return struct{}{}, h.write(b.Size, func(r request) error {
			return r.PutBlob(r.ctx, b, func() (io.ReadCloser, error) {
				content, err := s.Open(b)
				return r.watch(content, &h.Sent), err
			})
		})
	})
	return err
}
