package cache

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
)

// Ref stands for a tree that may not be at hand yet. Keys use only its ID, so
// work that is cached never downloads or unpacks its inputs.
type Ref struct {
	// ID is the tree's digest, or the hash of everything that determines it.
	ID   Digest
	Load func(context.Context) (Tree, error)
}

// Ref returns a reference to a tree that is at hand.
func (t Tree) Ref() Ref {
	return Ref{ID: t.Digest(), Load: func(context.Context) (Tree, error) { return t, nil }}
}

// Digest identifies the tree's paths, contents and modes.
func (t Tree) Digest() Digest { return Sum(t.listing()) }

// listing gives each entry as "PATH NUL KIND", then for a link "TARGET NUL" and
// for a file its digest, size and executable flag. Roots have tens of thousands
// of entries and are read on the way to every step, hence no JSON.
func (t Tree) listing() []byte {
	out := make([]byte, 0, 100*len(t))
	for _, e := range t {
		out = append(append(out, e.Path...), 0, byte(e.Kind))
		switch e.Kind {
		case Symlink:
			out = append(append(out, e.Target...), 0)
		case File:
			out = binary.BigEndian.AppendUint64(append(out, e.Digest[:]...), uint64(e.Size))
			out = append(out, byte(e.Mode()&1))
		}
	}
	return out
}

var errBadListing = errors.New("not a tree listing")

func parseListing(data []byte) (Tree, error) {
	const digestEnd = len(Digest{})
	const sizeEnd = digestEnd + 8
	var tree Tree
	for rest := string(data); rest != ""; {
		var e Entry
		if e.Path, rest, _ = strings.Cut(rest, "\x00"); rest == "" {
			return nil, errBadListing
		}
		e.Kind, rest = Kind(rest[0]), rest[1:]
		switch e.Kind {
		case Symlink:
			e.Target, rest, _ = strings.Cut(rest, "\x00")
		case File:
			if len(rest) <= sizeEnd {
				return nil, errBadListing
			}
			copy(e.Digest[:], rest)
			e.Size = int64(binary.BigEndian.Uint64([]byte(rest[digestEnd:sizeEnd])))
			e.Executable, rest = rest[sizeEnd] == 1, rest[sizeEnd+1:]
		}
		tree = append(tree, e)
	}
	return tree, nil
}

// SaveTree stores the listing of a tree whose files are stored, and returns its digest.
func (s *Store) SaveTree(t Tree) (Digest, error) {
	b, err := s.AddBytes(t.listing(), false)
	return b.Digest, err
}

// Listing returns a saved tree without checking that its files are still there.
func (s *Store) Listing(digest Digest) (Tree, bool) {
	b, ok := s.find(digest)
	if !ok {
		return nil, false
	}
	data, err := s.Bytes(b)
	if err != nil {
		return nil, false
	}
	tree, err := parseListing(data)
	return tree, err == nil
}

// Tree returns a saved tree if all of its files are present and untouched, or the
// shared cache has promised them.
func (s *Store) Tree(digest Digest) (Tree, bool) {
	tree, ok := s.Listing(digest)
	return tree, ok && (s.HasAll(tree) || s.promised(digest, tree))
}

// HasAll reports whether every file of a tree is present and untouched.
func (s *Store) HasAll(t Tree) bool {
	for _, entry := range t {
		if entry.Kind == File && !s.Has(entry.Blob) {
			return false
		}
	}
	return true
}

// TreeFor returns the tree that was made for key, making it if need be.
func (s *Store) TreeFor(key *Key, build func() (Tree, error)) (Tree, error) {
	if digest, ok := Recall[Digest](s, key); ok {
		if tree, ok := s.Tree(digest); ok {
			return tree, nil
		}
	}
	tree, err := build()
	if err != nil {
		return nil, err
	}
	digest, err := s.SaveTree(tree)
	if err != nil {
		return nil, err
	}
	return tree, Remember(s, key, digest)
}

// TextFile stores content and returns an entry for it.
func (s *Store) TextFile(path, content string, executable bool) (Entry, error) {
	b, err := s.AddBytes([]byte(content), executable)
	return Entry{Path: path, Blob: b}, err
}
