package cache

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"time"
)

// Limits on one archive, far above the largest ROCm source or package.
const (
	MaxUnpackedBytes   = 64 << 30
	MaxUnpackedEntries = 2_000_000
)

// AddTar stores the members of a tar stream. Nothing is written under a member's
// own name, so no archive can reach outside the store. A nil keep keeps all.
func (s *Store) AddTar(r io.Reader, keep func(path string) bool) (Tree, error) {
	archive := tar.NewReader(r)
	var entries []Entry
	linkable := map[string]Entry{}
	var total int64
	for count := 0; ; count++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return NewTree(entries)
		} else if err != nil {
			return nil, err
		}
		if header.Size > MaxUnpackedBytes-total || count > MaxUnpackedEntries {
			return nil, fmt.Errorf("the archive unpacks to more than %d GiB or %d files", MaxUnpackedBytes>>30, MaxUnpackedEntries)
		}
		total += header.Size
		entry := Entry{Path: path.Clean(header.Name)}
		if entry.Path == "." || keep != nil && !keep(entry.Path) {
			continue
		}
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeGNUSparse:
			if entry.Blob, err = s.Add(archive, header.Mode&0o100 != 0); err != nil {
				return nil, fmt.Errorf("%s: %w", entry.Path, err)
			}
		case tar.TypeLink:
			original, found := linkable[path.Clean(header.Linkname)]
			if !found {
				return nil, fmt.Errorf("%q is a hard link to %q, which is not in the archive", entry.Path, header.Linkname)
			}
			entry.Kind, entry.Blob, entry.Target = original.Kind, original.Blob, original.Target
		case tar.TypeSymlink:
			entry.Kind, entry.Target = Symlink, header.Linkname
		case tar.TypeDir:
			entry.Kind = EmptyDir
		default:
			continue
		}
		if entry.Kind != EmptyDir {
			linkable[entry.Path] = entry
		}
		entries = append(entries, entry)
	}
}

// TarOptions say how WriteTar spells a tree.
type TarOptions struct {
	Prefix  string // before every name; if set, the archive also lists it as a folder
	ModTime time.Time
	NoDirs  bool // leave folders implied
}

// WriteTar writes a tree in GNU format, the one that dpkg takes, owned by root.
// Links come last, so that each target exists by the time a link to it does.
func (s *Store) WriteTar(w io.Writer, t Tree, options TarOptions) error {
	archive := tar.NewWriter(w)
	write := func(header tar.Header) error {
		header.Name = options.Prefix + header.Name
		header.Format, header.ModTime, header.Uname, header.Gname = tar.FormatGNU, options.ModTime, "root", "root"
		return archive.WriteHeader(&header)
	}
	entries := t.Filter(func(e Entry) bool { return e.Kind == File })
	if !options.NoDirs {
		if options.Prefix != "" {
			entries = append(entries, Entry{Kind: EmptyDir})
		}
		for _, dir := range t.Dirs() {
			entries = append(entries, Entry{Path: dir + "/", Kind: EmptyDir})
		}
		slices.SortFunc(entries, byPath)
	}
	for _, e := range append(entries, t.Filter(func(e Entry) bool { return e.Kind == Symlink })...) {
		var err error
		switch e.Kind {
		case EmptyDir:
			err = write(tar.Header{Typeflag: tar.TypeDir, Name: e.Path, Mode: 0o755})
		case Symlink:
			err = write(tar.Header{Typeflag: tar.TypeSymlink, Name: e.Path, Mode: 0o777, Linkname: e.Target})
		case File:
			if err = write(tar.Header{Typeflag: tar.TypeReg, Name: e.Path, Mode: int64(e.Mode()), Size: e.Size}); err == nil {
				err = s.CopyTo(archive, e.Blob)
			}
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
