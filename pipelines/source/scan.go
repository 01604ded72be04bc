package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.org/stackbuild/cache"
)

// scannedFile is a file or link that belongs to a source, not yet read.
type scannedFile struct {
	path  string // relative, with slashes
	link  bool
	stamp stamp
}

func (file scannedFile) add(store *cache.Store, dir string) (entry cache.Entry, err error) {
	entry.Path = file.path
	if file.link {
		entry.Kind = cache.Symlink
		entry.Target, err = os.Readlink(filepath.Join(dir, file.path))
	} else {
		entry.Blob, err = store.AddFile(filepath.Join(dir, file.path))
	}
	return entry, err
}

// scan lists a source folder in the order of a tree. As git does, it passes over
// empty folders, sockets and pipes, so a used checkout equals a fresh one.
func scan(ctx context.Context, dir string, at places, unfiltered bool) ([]scannedFile, error) {
	rules, err := inheritedRules(dir, at.ignoreTop(dir))
	if err != nil {
		return nil, err
	}
	s := scanner{root: dir, excluded: at.excludedFrom(dir), unfiltered: unfiltered}
	if err := s.walk(ctx, "", rules); err != nil {
		return nil, err
	}
	slices.SortFunc(s.files, func(a, b scannedFile) int { return strings.Compare(a.path, b.path) })
	return s.files, nil
}

type scanner struct {
	root       string
	excluded   map[string]bool
	files      []scannedFile
	unfiltered bool
}

// walk takes a prefix that is empty or ends in a slash.
func (s *scanner) walk(ctx context.Context, prefix string, rules ignoreRules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	dir, err := os.OpenFile(filepath.Join(s.root, prefix), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return unreadable(err)
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return unreadable(err)
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ignoreFileName }) {
		if rules, err = rules.with(dir.Name(), rules.prefix+prefix); err != nil {
			return err
		}
	}
	descriptor := int(dir.Fd())
	for _, entry := range entries {
		path := prefix + entry.Name()
		switch {
		case entry.Name() == ".git" || s.excluded[path] || !s.unfiltered && rules.ignores(path, entry.IsDir()):
		case entry.IsDir():
			if err := s.walk(ctx, path+"/", rules); err != nil {
				return err
			}
		case entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink:
			stamp, err := stampAt(descriptor, entry.Name())
			if err == nil {
				s.files = append(s.files, scannedFile{path: path, link: entry.Type() == fs.ModeSymlink, stamp: stamp})
			} else if !errors.Is(err, fs.ErrNotExist) { // Editors' temporary files come and go.
				return unreadable(&fs.PathError{Op: "stat", Path: filepath.Join(s.root, path), Err: err})
			}
		}
	}
	return nil
}

// stampAt asks by folder and name, which spares the kernel a walk of the whole path.
func stampAt(dir int, name string) (stamp, error) {
	for {
		var stat unix.Stat_t
		if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return stamp{size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(), inode: stat.Ino}, err
		}
	}
}
