package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
	"example.org/stackbuild/toolchains/download"
)

// LockMode says what may happen to the lock.
type LockMode int

// The ways to treat a lock.
const (
	Extend  LockMode = iota // add what is missing, and keep every pin
	Tidy                    // as Extend, and drop the pins that nothing uses
	Update                  // pin everything anew
	Frozen                  // fail unless it is complete
	Unsaved                 // as Extend, but in memory only
)

// LockError means that the lock cannot serve the description as it is.
type LockError struct{ error }

// Options are what Open needs besides the matrix.
type Options struct {
	Store   *cache.Store
	Archive *debian.Archive
	Mode    LockMode
	// ResolveRef returns the commit that a git ref names now.
	ResolveRef func(ctx context.Context, url, ref string) (string, error)
}

// Open pins all that a matrix needs. It uses the network only if the lock falls short.
func Open(ctx context.Context, m *stacks.Matrix, options Options) (*Set, error) {
	path := m.Stack.LockPath()
	lock := &Lock{}
	if options.Mode != Update {
		var err error
		if lock, err = readLock(options.Store, path); err != nil {
			return nil, err
		}
	}
	set := newSet(ctx, m, options, lock, false)
	lacking := set.visitAll()
	if lacking == nil && options.Mode != Tidy {
		return set, nil
	}
	if _, unusable := errors.AsType[*imageError](lacking); unusable {
		return nil, lacking
	}
	if lacking != nil && options.Mode == Frozen {
		return nil, &LockError{fmt.Errorf("%s does not pin all that the description needs (%s). Run `stackbuild lock` and commit the result", path, firstFault(lacking))}
	}
	if lacking != nil {
		var err error
		if set, err = resolveOnline(ctx, m, options, lock); err != nil {
			return nil, err
		}
	}
	lock = set.relock(options.Mode == Tidy)
	if options.Mode != Unsaved {
		if err := lock.write(path); err != nil {
			return nil, err
		}
	}
	// Resolving against the lock alone gives this run the roots of every later one.
	set = newSet(ctx, m, options, lock, false)
	return set, set.visitAll()
}

// resolveOnline starts over whenever it finds more of an image's packages too old.
func resolveOnline(ctx context.Context, m *stacks.Matrix, options Options, lock *Lock) (*Set, error) {
	outdated := map[cache.Digest]bool{}
	for {
		set := newSet(ctx, m, options, lock, true)
		maps.Copy(set.outdated, outdated)
		if err := set.visitAll(); err == nil || len(set.outdated) == len(outdated) {
			return set, err
		}
		outdated = set.outdated
	}
}

func firstFault(err error) string {
	if problems, ok := errors.AsType[*stacks.Problems](err); ok {
		return problems.First()
	}
	return err.Error()
}

// visitAll works out every root and source, which marks the pins that they use.
func (s *Set) visitAll() error {
	problems := s.stack.NewProblems()
	_, err := s.GoRoot()
	if err = problems.Absorb(err); err != nil {
		return err
	}
	for _, cell := range s.matrix.Cells {
		if !cell.Component.Toolchain.HasBase() {
			continue // The description has a fault there.
		}
		_, err := s.rootsOf(cell)
		if err := cmp.Or(problems.Absorb(err), problems.Absorb(s.pinSource(cell))); err != nil {
			return err
		}
	}
	return problems.Err()
}

// rootsOf returns the roots that bring all that a cell's steps can ask for.
func (s *Set) rootsOf(cell *stacks.Cell) ([]*Root, error) {
	build, err := s.BuildRoot(cell)
	if err != nil {
		return nil, err
	}
	roots := []*Root{build}
	for _, test := range append(slices.Clip(cell.Tests), stacks.Test{}) {
		root, err := s.TestRoot(cell, test, s.declaredDepends(cell))
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	if cell.Layout.Base == stacks.BaseConda && slices.ContainsFunc(s.stack.Outputs, func(o *stacks.Output) bool { return len(o.Bundle) > 0 }) {
		_, err = s.EditingRoot(cell.Component.Toolchain)
	}
	return roots, err
}

func (s *Set) pinSource(cell *stacks.Cell) error {
	source, at := cell.Source, cell.Source.Location
	switch source.Kind {
	case stacks.FromGit:
		commit, pinned := s.Lock.Commit(source)
		pin := pinnedCommit{URL: cache.Sum([]byte(source.Written)), Ref: source.Ref}
		if known, ok := s.commits[pin]; ok {
			commit = known
		} else if !pinned {
			if !s.online {
				return s.stack.Problem(at.Range, "Not pinned", "the ref %q", source.Ref)
			}
			var err error
			commit, err = s.options.ResolveRef(s.ctx, at.Text, source.Ref)
			if errors.Is(err, download.ErrOffline) {
				return fmt.Errorf("%s: the commit of %q is %w", at.Range, source.Ref, err)
			} else if err != nil {
				return s.stack.Problem(at.Range, "Git ref not found", "%v", err)
			}
		}
		s.commits[pin] = commit
	case stacks.FromDebian:
		repository, err := s.DebianRepository(cell.Component.Toolchain)
		id := [2]string{repository.Suite, at.Text}
		if _, known := s.sources[id]; known || err != nil {
			return err
		}
		found, pinned := s.Lock.DebianSource(repository.Suite, at.Text)
		if !pinned {
			if !s.online {
				return s.stack.Problem(at.Range, "Not pinned", "the source package %q", at.Text)
			}
			found, err = s.options.Archive.Source(s.ctx, repository, at.Text)
			if unknown, ok := errors.AsType[*debian.UnknownError](err); ok {
				return s.stack.Problem(at.Range, "Unknown source package", "%s has no source package %q. %s", repository.Suite, at.Text, suggestion(unknown))
			} else if err != nil {
				return err
			}
		}
		s.sources[id] = found
	}
	return nil
}

// relock returns the lock that holds what this set has used.
func (s *Set) relock(dropUnused bool) *Lock {
	old := s.Lock
	lock := &Lock{Schema: lockSchema, Date: old.Date, Packages: map[string][]pinnedPackage{}}
	lock.BuildArch = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(old.BuildArch), s.machine))))
	// What another kind of build machine uses cannot be seen from this one.
	if !dropUnused || len(lock.BuildArch) > 1 {
		maps.Copy(lock.Packages, old.Packages)
	}
	if !dropUnused {
		lock.Commits, lock.DebianSources = slices.Clone(old.Commits), slices.Clone(old.DebianSources)
	}

	var newest time.Time
	for p, lists := range s.used {
		for list := range lists {
			lock.Packages[list] = append(slices.Clip(lock.Packages[list]), pin(p))
		}
		if p.Date.After(newest) {
			newest = p.Date
		}
	}
	if lock.Date.IsZero() {
		lock.Date = newest
	}
	for list, pins := range lock.Packages {
		lock.Packages[list] = sortedSet(pins, func(p pinnedPackage) string { return p.Name + " " + p.Version })
	}
	for pin, commit := range s.commits {
		pin.Commit = commit
		lock.Commits = append(lock.Commits, pin)
	}
	for id, source := range s.sources {
		pin := pinnedSource{Name: source.Name, Suite: id[0], Version: source.Version, Format: source.Format, Date: source.Date.UTC()}
		for _, file := range source.Files {
			pin.Files = append(pin.Files, pinnedFile(file))
		}
		lock.DebianSources = append(lock.DebianSources, pin)
	}
	lock.Commits = sortedSet(lock.Commits, func(c pinnedCommit) string { return c.URL.String() + c.Ref })
	lock.DebianSources = sortedSet(lock.DebianSources, func(s pinnedSource) string { return s.Name + " " + s.Suite })
	return lock
}

func sortedSet[T any](items []T, key func(T) string) []T {
	sorted := slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return slices.CompactFunc(sorted, func(a, b T) bool { return key(a) == key(b) })
}
