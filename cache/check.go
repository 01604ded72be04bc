package cache

import (
	"cmp"
	"context"
	"errors"
	"io"
)

// ErrDamaged means that a file had the right size and time but other content. It
// has been dropped, so work that starts again makes it anew.
var ErrDamaged = errors.New("a damaged file was dropped from the cache")

// Watch returns a context that also ends with ErrDamaged. The store must not be in use yet.
func (s *Store) Watch(ctx context.Context) context.Context {
	ctx, s.dropped = context.WithCancelCause(ctx)
	return ctx
}

// Distrust makes the store read each file through before it says that it has it,
// so that one attempt finds all the damage. The store must not be in use yet.
func (s *Store) Distrust() { s.distrusted = true }

// Check reads a blob through, once, for those who use it by its path or a link.
func (s *Store) Check(b Blob) error {
	if _, done := s.checked.Load(b); done {
		return nil
	}
	err := s.CopyTo(io.Discard, b)
	if err == nil {
		s.checked.Store(b, true)
	}
	return err
}

// CheckAll checks each file of a tree.
func (s *Store) CheckAll(ctx context.Context, t Tree) error {
	for _, entry := range t.Filter(func(e Entry) bool { return e.Kind == File }) {
		if err := cmp.Or(ctx.Err(), s.Check(entry.Blob)); err != nil {
			return err
		}
	}
	return nil
}
