package deb

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"

	"github.com/klauspost/pgzip"

	"example.org/stackbuild/cache"
)

var (
	manualOrChangelog = regexp.MustCompile(`^usr/share/(man/|info/|doc/.+/((?i:changelog)|NEWS)[^/]*$)`)
	keptAsItIs        = regexp.MustCompile(`(?i)\.(gz|bz2|xz|zst|zip|gif|png|jpe?g|svgz?|html?)$|^usr/share/info/dir$`)
)

func compressible(name string) bool {
	return manualOrChangelog.MatchString(name) && !keptAsItIs.MatchString(name)
}

// Compress gzips manual pages, info pages and changelogs, as Policy 12 asks.
// Links to them are renamed and led to the new names.
func Compress(store *cache.Store, files cache.Tree) (cache.Tree, error) {
	entries := slices.Clone(files)
	for i, entry := range entries {
		switch {
		case entry.Kind == cache.File && compressible(entry.Path):
			blob, err := store.Write(false, func(w io.Writer) error {
				return gzipBest(w, func(w io.Writer) error { return store.CopyTo(w, entry.Blob) })
			})
			if err != nil {
				return nil, fmt.Errorf("/%s: %w", entry.Path, err)
			}
			entry.Blob = blob
		case entry.Kind == cache.Symlink && leadsToCompressible(files, entry):
			entry.Target += ".gz"
		default:
			continue
		}
		entry.Path += ".gz"
		if _, taken := files.Lookup(entry.Path); taken {
			return nil, fmt.Errorf("both /%s and /%s are installed; install only one of them", files[i].Path, entry.Path)
		}
		entries[i] = entry
	}
	return cache.NewTree(entries)
}

func leadsToCompressible(files cache.Tree, link cache.Entry) bool {
	target := files.RealPath(link.Path)
	if entry, found := files.Lookup(target); found {
		return entry.Kind == cache.File && compressible(target)
	}
	// A page that is not here is in another package, which compresses it too.
	return compressible(link.Path) && compressible(target) && path.Ext(target) != "" && len(files.Below(target)) == 0
}

// gzipBest is gzip -9n.
func gzipBest(w io.Writer, write func(io.Writer) error) error {
	compressor, err := newGzipWriter(w, pgzip.BestCompression, 1)
	if err != nil {
		return err
	}
	return errors.Join(write(compressor), compressor.Close())
}
