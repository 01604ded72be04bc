package debian

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

// Contents are the two halves of a .deb.
type Contents struct{ Control, Data cache.Tree }

// Unpack stores the files of a .deb. If keep is not nil, it chooses among the
// data's paths, which look like "usr/bin/x".
func Unpack(store *cache.Store, r io.Reader, keep func(path string) bool) (Contents, error) {
	contents, err := unpackDeb(store, r, keep)
	return contents, finishReading(r, err)
}

// finishReading reads r to its end, where it may turn out to be cut short or, in
// the store, damaged. That explains an earlier error better than a decoder can.
func finishReading(r io.Reader, earlier error) error {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	return earlier
}

func unpackDeb(store *cache.Store, r io.Reader, keep func(string) bool) (Contents, error) {
	deb, err := newARReader(r)
	if err != nil {
		return Contents{}, err
	}
	if _, err := nextMember(deb, "debian-binary"); err != nil {
		return Contents{}, err
	}
	var contents Contents
	if contents.Control, err = unpackMember(store, deb, "control.tar", nil); err != nil {
		return Contents{}, err
	}
	contents.Data, err = unpackMember(store, deb, "data.tar", keep)
	return contents, err
}

// nextMember moves to the member that must come next, and returns its full name.
func nextMember(deb *arReader, want string) (string, error) {
	for {
		name, err := deb.next()
		suffix, isWanted := strings.CutPrefix(name, want)
		switch {
		case errors.Is(err, io.EOF):
			return "", fmt.Errorf("the package has no %s", want)
		case err != nil:
			return "", err
		case isWanted && slices.Contains([]string{"", ".gz", ".xz", ".zst", ".bz2"}, suffix):
			return name, nil
		case !strings.HasPrefix(name, "_"): // deb(5) lets readers skip only these.
			return "", fmt.Errorf("the package has %q in place of a %s that can be read", name, want)
		}
	}
}

func unpackMember(store *cache.Store, deb *arReader, want string, keep func(string) bool) (tree cache.Tree, err error) {
	name, err := nextMember(deb, want)
	if err != nil {
		return nil, err
	}
	if keep == nil {
		tree, err = unpackTar(store, name, deb, nil)
	} else {
		tree, err = unpackPart(store, name, deb, keep)
	}
	if err = finishReading(deb, err); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return tree, nil
}

// unpackPart stores only what keep accepts. That fails when a kept file is a hard
// link to a dropped one, whose content has gone by. So the packed bytes are set
// aside, for a second pass that stores everything.
func unpackPart(store *cache.Store, name string, packed io.Reader, keep func(string) bool) (cache.Tree, error) {
	dir, err := store.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	seen, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer seen.Close()

	tree, firstErr := unpackTar(store, name, io.TeeReader(packed, seen), keep)
	if firstErr == nil {
		return tree, nil
	}
	if _, err := seen.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if tree, err = unpackTar(store, name, io.MultiReader(seen, packed), nil); err != nil {
		return nil, firstErr
	}
	return tree.Filter(func(e cache.Entry) bool { return keep(e.Path) }), nil
}

func unpackTar(store *cache.Store, name string, packed io.Reader, keep func(string) bool) (cache.Tree, error) {
	tar, err := download.Decompress(name, packed)
	if err != nil {
		return nil, err
	}
	defer tar.Close()
	tree, err := store.AddTar(tar, keep)
	if err != nil {
		return nil, err
	}
	// The compression's checksum comes after the end of the tar.
	_, err = io.Copy(io.Discard, tar)
	return tree, err
}
