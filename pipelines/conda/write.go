package conda

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
)

// Write streams a package to w and returns its info/index.json, which Index needs.
// A package that is refused leaves w untouched.
func Write(store *cache.Store, w io.Writer, p Package) (index string, err error) {
	document, err := p.index()
	if err = errors.Join(err, p.check()); err == nil {
		err = p.write(store, w, document)
	}
	if err != nil {
		return "", fmt.Errorf("package %s: %w", p.Name, err)
	}
	return string(document), nil
}

func (p Package) write(store *cache.Store, w io.Writer, index []byte) (err error) {
	files, err := p.payload()
	if err != nil {
		return err
	}
	// The payload waits on disk until its size and checksum are known.
	dir, err := store.TempDir()
	if err != nil {
		return err
	}
	spool, err := os.Create(filepath.Join(dir, "pkg"))
	if err != nil {
		return errors.Join(err, os.Remove(dir))
	}
	defer func() { err = errors.Join(err, spool.Close(), os.RemoveAll(dir)) }()

	var infoTar bytes.Buffer
	checksum := crc32.NewIEEE()
	var group errgroup.Group
	group.Go(func() error { return p.writeTar(store, io.MultiWriter(spool, checksum), files) })
	group.Go(func() error {
		info, err := p.info(store, index, files)
		if err != nil {
			return err
		}
		return p.writeTar(store, &infoTar, info)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	size, err := spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return writeZip(w, p.Time,
		smallMember("metadata.json", []byte(`{"conda_pkg_format_version": 2}`)),
		smallMember("info-"+p.stem()+".tar.zst", infoTar.Bytes()),
		member{"pkg-" + p.stem() + ".tar.zst", checksum.Sum32(), io.NewSectionReader(spool, 0, size)})
}

func (p Package) writeTar(store *cache.Store, w io.Writer, files cache.Tree) error {
	// Any number of workers from two up gives the same bytes; one gives others.
	// Each holds a few windows, so the two bounds together bound memory.
	workers := min(max(runtime.GOMAXPROCS(0), 2), 8)
	compressor, err := zstd.NewWriter(w, zstd.WithConcurrentBlocks(true), zstd.WithEncoderConcurrency(workers), zstd.WithWindowSize(2<<20))
	if err != nil {
		return err
	}
	err = store.WriteTar(compressor, files, cache.TarOptions{ModTime: p.Time, NoDirs: true})
	return cmp.Or(err, compressor.Close())
}
