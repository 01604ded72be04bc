package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// Store is a cache folder. Any number of goroutines and processes may share it:
// every entry appears by an atomic rename.
type Store struct {
	dir string

	// scratch is made on first use, so a run with nothing to do writes nothing.
	scratch     func() (string, error)
	scratchLock *flock.Flock

	// inUse is held shared by every open store, and exclusively by one that prunes.
	inUse  *flock.Flock
	opened time.Time
	// written counts the bytes that were added, and untallied those that the tally lacks.
	written, untallied atomic.Int64

	checked    sync.Map // the blobs that have been read through
	distrusted bool
	dropped    func(cause error)

	checkouts Once[Digest, string]
	sharing   *sharing // nil without a shared cache
}

// Open creates the folder if need be. Nothing is pruned from it until the store is closed.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// The version keeps entries of another format out of sight.
	s := &Store{dir: filepath.Join(dir, "v1"), opened: time.Now(), dropped: func(error) {}}
	s.inUse = lockDir(s.dir)
	if err = os.MkdirAll(s.path("scratch"), 0o700); err == nil {
		err = s.inUse.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cache folder: %w; choose another with --cache-dir", err)
	}
	s.scratch = sync.OnceValues(s.claimScratch)
	return s, nil
}

// Dir returns the folder that was given to Open, as an absolute path.
func (s *Store) Dir() string { return filepath.Dir(s.dir) }

// TempDir returns a new folder on the store's file system. It lasts until Close
// at the longest.
func (s *Store) TempDir() (string, error) {
	scratch, err := s.scratch()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(scratch, "")
}

// Close finishes the uploads, and removes this process's scratch space.
func (s *Store) Close() error {
	s.Flush()
	err := errors.Join(s.tally(), s.inUse.Close())
	if s.scratchLock == nil {
		return err
	}
	return errors.Join(err, RemoveAll(s.scratchLock.Path()), s.scratchLock.Close())
}

func (s *Store) path(elements ...string) string {
	return filepath.Join(s.dir, filepath.Join(elements...))
}

// entryPath spreads entries over 256 folders.
func (s *Store) entryPath(kind string, id Digest) string {
	name := id.String()
	return s.path(kind, name[:2], name)
}

func (s *Store) tempFile() (*os.File, error) {
	scratch, err := s.scratch()
	if err != nil {
		return nil, err
	}
	return os.CreateTemp(scratch, "")
}

// claimScratch makes a folder that stays locked while this process lives, and
// clears away those that killed processes left unlocked.
func (s *Store) claimScratch() (string, error) {
	parent := lockDir(s.path("scratch"))
	if err := parent.Lock(); err != nil {
		return "", err
	}
	defer parent.Close()

	others, err := os.ReadDir(parent.Path())
	if err != nil {
		return "", err
	}
	for _, other := range others {
		lock := lockDir(s.path("scratch", other.Name()))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = RemoveAll(lock.Path()) // Leftovers cost only space; the next run tries again.
			_ = lock.Close()
		}
	}
	dir, err := os.MkdirTemp(parent.Path(), "")
	if err != nil {
		return "", err
	}
	s.scratchLock = lockDir(dir)
	return dir, s.scratchLock.Lock()
}

func lockDir(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// publish moves a finished file or folder to its place.
func publish(temp, final string) error {
	err := os.Rename(temp, final)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(final), 0o755); err != nil {
			return err
		}
		return os.Rename(temp, final)
	}
	return err
}

// RemoveAll is os.RemoveAll for what a step leaves behind, which may hold
// folders that their owner cannot enter.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // The second removal reports what is still in the way.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// LockPath returns a file by which runs that share the store can take turns at something.
func (s *Store) LockPath(name string) string {
	return s.path(Sum([]byte(name)).String()[:16] + ".lock")
}
