package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// AddFile stores a copy of a file.
func (s *Store) AddFile(path string) (Blob, error) {
	file, err := os.Open(path)
	if err != nil {
		return Blob{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Blob{}, err
	}
	return s.Add(file, info.Mode()&0o100 != 0)
}

// AddDir stores a copy of a folder. Links are kept as links, never followed.
func (s *Store) AddDir(dir string) (Tree, error) {
	var entries []Entry
	// With the separator, dir itself may be a link to a folder but not a file.
	root := filepath.Clean(dir) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, found fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name, err := filepath.Rel(root, path)
		if err != nil {
			return err
		}
		entry := Entry{Path: filepath.ToSlash(name)}
		switch {
		case found.IsDir():
			entry.Kind = EmptyDir
		case found.Type() == fs.ModeSymlink:
			entry.Kind = Symlink
			entry.Target, err = os.Readlink(path)
		case found.Type().IsRegular():
			entry.Blob, err = s.AddFile(path)
		default:
			err = fmt.Errorf("%s is a device, socket or pipe; only files, folders and links can be kept", entry.Path)
		}
		entries = append(entries, entry)
		return err
	})
	if err != nil {
		return nil, err
	}
	return NewTree(entries)
}

// Checkout returns a folder that holds the tree. It is shared with other steps
// and runs, and its files are the store's own: it must only be read.
func (s *Store) Checkout(ctx context.Context, ref Ref) (string, error) {
	return s.checkouts.Do(ref.ID, func() (string, error) {
		tree, err := ref.Load(ctx)
		if err != nil {
			return "", err
		}
		dir := s.entryPath("checkouts", ref.ID)
		if holds(dir, tree) {
			return dir, nil
		}
		temp, err := s.TempDir()
		if err != nil {
			return "", err
		}
		fresh := filepath.Join(temp, "fresh")
		if err := s.Link(fresh, tree); err != nil {
			return "", err
		}
		// Another run may have put its own copy there meanwhile, and be using it.
		lock := flock.New(s.path("checkouts.lock"))
		if err := lock.Lock(); err != nil {
			return "", err
		}
		defer lock.Close()
		if holds(dir, tree) {
			return dir, nil
		}
		if err := os.Rename(dir, filepath.Join(temp, "damaged")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		return dir, publish(fresh, dir)
	})
}

func holds(dir string, t Tree) bool {
	if _, err := os.Lstat(dir); err != nil {
		return false
	}
	for _, entry := range t {
		path := dir + "/" + entry.Path
		if entry.Kind == File {
			if !untouched(path, entry.Blob) {
				return false
			}
		} else if entry.Kind == Symlink {
			if target, _ := os.Readlink(path); target != entry.Target {
				return false
			}
		} else if _, err := os.Lstat(path); err != nil {
			return false
		}
	}
	return true
}

// Link creates dir and fills it with a tree, by hard links into the store.
func (s *Store) Link(dir string, t Tree) error {
	dirs := append([]string{"."}, t.Dirs()...)
	for _, name := range dirs {
		if err := os.Mkdir(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	// Compilers take two names of one inode for one header, so twins are copied.
	linked := map[Blob]bool{}
	for _, entry := range t {
		path := filepath.Join(dir, entry.Path)
		var err error
		switch entry.Kind {
		case Symlink:
			err = os.Symlink(entry.Target, path)
		case File:
			// A link also fails once an inode has as many as the file system allows.
			if linked[entry.Blob] || os.Link(s.Path(entry.Blob), path) != nil {
				err = s.copyOut(path, entry.Blob)
			}
			linked[entry.Blob] = true
		}
		if err != nil {
			return err
		}
	}
	for _, name := range dirs {
		if err := stamp(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) copyOut(path string, b Blob) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(s.CopyTo(file, b), file.Close(), stamp(path, b.Mode()))
}
