package cache

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
)

// envelope is a record as the shared cache holds it.
type envelope struct {
	Record json.RawMessage `json:"record"`
	// Seal binds the record to its key.
	Seal  string       `json:"seal"`
	Blobs []Blob       `json:"blobs"`
	Trees []sharedTree `json:"trees"`
}

// sharedTree has its listing in the record, since keys need it, and its files in one archive.
type sharedTree struct {
	Listing []byte `json:"listing"`
	Archive Blob   `json:"archive"`
}

// maxEnvelope has room for the listings of two million files.
const maxEnvelope = 512 << 20

// pull brings a record here with its blobs and listings. The files of its trees
// are only promised: mostly, all that is made from them is cached too.
func (s *Store) pull(kind string, id Digest) bool {
	h := s.sharing
	found, _ := h.pulls.Do(id, func() (bool, error) {
		e, err := h.getEnvelope(kind, id)
		if err != nil {
			return false, err
		}
		var group errgroup.Group
		for _, b := range e.Blobs {
			group.Go(func() error { return s.fetchBlob(b) })
		}
		for _, tree := range e.Trees {
			group.Go(func() error {
				listing, err := s.AddBytes(tree.Listing, false)
				if err != nil || len(tree.Listing) == 0 {
					return err
				}
				return Remember(s, h.promiseKey(listing.Digest), tree.Archive)
			})
		}
		if err := group.Wait(); err != nil {
			return false, err
		}
		h.Fetched.Add(1)
		err = errors.Join(s.markShared(id, e.Record), s.writeRecord(kind, id, e.Record))
		return err == nil, err
	}) // Whatever went wrong, it is a miss.
	return found
}

func (h *sharing) getEnvelope(kind string, id Digest) (*envelope, error) {
	var e envelope
	return &e, h.read(func(r request) error {
		content, err := r.GetRecord(r.ctx, kind, id)
		if err != nil {
			return err
		}
		defer content.Close()
		data, err := io.ReadAll(io.LimitReader(r.watch(content, &h.Received), maxEnvelope))
		if err != nil {
			return err
		}
		if json.Unmarshal(data, &e) != nil || e.Seal != seal(id, e.Record) || slices.ContainsFunc(e.Trees, sharedTree.isMalformed) {
			return errDamaged
		}
		return nil
	})
}

// isMalformed keeps out a listing whose paths would lead a write outside its folder.
func (t sharedTree) isMalformed() bool {
	listed, err := parseListing(t.Listing)
	checked, invalid := NewTree(listed)
	return err != nil || invalid != nil || !slices.Equal(listed, checked)
}

func (s *Store) fetchBlob(b Blob) error {
	_, err := s.sharing.fetches.Do(b, func() (_ struct{}, err error) {
		if b.Size == 0 {
			_, err = s.AddBytes(nil, b.Executable)
		} else if !s.Has(b) {
			err = s.download(b, func(content io.Reader) error { return s.addChecked(content, b) })
		}
		return struct{}{}, err
	})
	return err
}

func (s *Store) download(b Blob, use func(io.Reader) error) error {
	h := s.sharing
	err := h.read(func(r request) error {
		content, err := r.GetBlob(r.ctx, b)
		if err != nil {
			return err
		}
		defer content.Close()
		return use(io.LimitReader(r.watch(content, &h.Received), b.Size))
	})
	if errors.Is(err, errDamaged) {
		h.damaged.Store(b.Digest, true)
	}
	return err
}

// addChecked stores the next bytes of r only if they are this blob.
func (s *Store) addChecked(r io.Reader, want Blob) error {
	_, err := s.create(func(file *os.File) (Blob, error) {
		sum := sha256.New()
		buffer := buffers.Get().(*[1 << 20]byte)
		defer buffers.Put(buffer)
		size, err := io.CopyBuffer(io.MultiWriter(file, sum), io.LimitReader(r, want.Size), buffer[:])
		if err == nil && (size != want.Size || Digest(sum.Sum(nil)) != want.Digest) {
			err = errDamaged
		}
		return want, err
	})
	return err
}

// promise is a tree whose files are in the shared cache.
type promise struct {
	digest  Digest
	tree    Tree
	archive Blob
}

// promiseKey keeps a promise between runs, so that one with nothing to do asks nothing.
func (h *sharing) promiseKey(tree Digest) *Key {
	return NewKey("remote").Add("cache", h.Name).Add("tree", tree.String())
}

// promised reports whether a tree's files will be there when they are asked for.
func (s *Store) promised(digest Digest, tree Tree) bool {
	h := s.sharing
	if h == nil {
		return false
	}
	archive, ok := Recall[Blob](s, h.promiseKey(digest))
	if !ok {
		return false
	}
	p := &promise{digest, tree, archive}
	if h.eager.Load() || h.down.Load() {
		return s.unpack(p) == nil
	}
	for _, b := range tree.blobs() {
		h.promises.LoadOrStore(b, p)
	}
	return true
}

func (s *Store) redeem(b Blob) {
	h := s.sharing
	if h == nil {
		return
	}
	if p, ok := h.promises.Load(b); ok && !s.Has(b) && s.unpack(p.(*promise)) != nil {
		h.eager.Store(true)
		h.broken(ErrBrokenPromise)
	}
}

// unpack downloads an archive first, so that a slow disk is not taken for a stalled cache.
func (s *Store) unpack(p *promise) error {
	_, err := s.sharing.unpacks.Do(p.digest, func() (struct{}, error) {
		if err := s.fetchBlob(p.archive); err != nil {
			return struct{}{}, err
		}
		file, err := os.Open(s.place(p.archive))
		if err != nil {
			return struct{}{}, err
		}
		defer file.Close()
		return struct{}{}, s.readArchive(bufio.NewReader(file), p.tree)
	})
	return err
}
