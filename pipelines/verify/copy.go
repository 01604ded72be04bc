package verify

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"example.org/stackbuild/cache"
)

// Copy writes a tree as another checkout would have it: made backwards, with the
// present time and under the present umask.
func Copy(store *cache.Store, tree cache.Tree, dir string) error {
	// It ends the search for .gitignore files, whose rules the tree has been through.
	if err := os.MkdirAll(filepath.Join(dir, ".git"), 0o777); err != nil {
		return err
	}
	for _, name := range tree.Dirs() {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o777); err != nil {
			return err
		}
	}
	for _, entry := range slices.Backward(tree) {
		var err error
		switch path := filepath.Join(dir, entry.Path); entry.Kind {
		case cache.Symlink:
			err = os.Symlink(entry.Target, path)
		case cache.File:
			var file *os.File
			if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, entry.Mode()|0o666); err == nil {
				err = errors.Join(store.CopyTo(file, entry.Blob), file.Close())
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
