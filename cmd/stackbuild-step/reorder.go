//go:build linux

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// reorderSource makes sure of another order than a normal step's, where chance
// would leave two files as they were half of the time.
func reorderSource() error {
	if _, err := os.Stat(spec.SourceToReorder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A tmpfs lists the newest or the oldest file first, depending on the kernel.
	older, newer := spec.Source+"/older", spec.Source+"/newer"
	if err := errors.Join(os.Mkdir(older, 0o755), os.Mkdir(newer, 0o755)); err != nil {
		return err
	}
	probe, err := listUnsorted(spec.Source)
	if err := errors.Join(err, os.Remove(older), os.Remove(newer)); err != nil {
		return err
	}
	return copyReversed(spec.SourceToReorder, spec.Source, probe[0].Name() == filepath.Base(older))
}

func listUnsorted(path string) ([]fs.DirEntry, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

func copyReversed(from, to string, oldestFirst bool) error {
	entries, err := listUnsorted(from)
	if err != nil {
		return err
	}
	if oldestFirst {
		slices.Reverse(entries)
	}
	for _, entry := range entries {
		from, to := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if !entry.IsDir() {
			err = copyEntry(from, to)
		} else if err = os.Mkdir(to, 0o755); err == nil {
			err = copyReversed(from, to, oldestFirst)
		}
		if err != nil {
			return err
		}
	}
	return os.Chtimes(to, spec.FileTime, spec.FileTime)
}

func copyEntry(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return writeFile(to, file, info.Mode())
}
