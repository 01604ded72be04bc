package deb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
)

// Write streams a package to w and returns its control file, which Index needs.
// A package that is refused leaves w untouched.
func Write(store *cache.Store, w io.Writer, p Package) (control string, err error) {
	if control, err = p.control(); err == nil {
		err = p.write(store, w, control, maxMemberSize)
	}
	if err != nil {
		return "", fmt.Errorf("package %s: %w", p.Name, err)
	}
	return control, nil
}

func (p Package) write(store *cache.Store, w io.Writer, control string, room int64) (err error) {
	// An ar header states its member's size, so the payload waits on disk until that is known.
	dir, err := store.TempDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	spool, err := os.Create(filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, spool.Close()) }()

	var controlTar bytes.Buffer
	dataTar := &memberWriter{w: spool, room: room}
	var group errgroup.Group
	group.Go(func() error { return p.writeTar(store, dataTar, p.Files) })
	group.Go(func() error {
		files, err := p.controlFiles(store, control)
		if err != nil {
			return err
		}
		return p.writeTar(store, &controlTar, files)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	const format = "2.0\n"
	return writeAr(w, p.Time,
		member{"debian-binary", int64(len(format)), strings.NewReader(format)},
		member{"control.tar" + p.Compression.extension(), int64(controlTar.Len()), &controlTar},
		member{"data.tar" + p.Compression.extension(), dataTar.size, spool})
}

func (p Package) writeTar(store *cache.Store, w io.Writer, files cache.Tree) error {
	return p.Compression.compress(w, func(w io.Writer) error {
		return store.WriteTar(w, files, cache.TarOptions{Prefix: "./", ModTime: p.Time})
	})
}
