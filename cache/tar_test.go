package cache

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTarRoundTrip(t *testing.T) {
	store, other := openStore(t, t.TempDir()), openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		tree := drawTree(t, store)
		options := TarOptions{Prefix: rapid.SampledFrom([]string{"", "./"}).Draw(t, "prefix"), NoDirs: rapid.Bool().Draw(t, "no folders"), ModTime: FileTime}
		var archive bytes.Buffer
		must(t, store.WriteTar(&archive, tree, options))
		got, err := other.AddTar(&archive, nil)
		must(t, err)
		sameTree(t, got, tree.Filter(func(e Entry) bool { return e.Kind != EmptyDir || !options.NoDirs }))
		if !other.HasAll(got) {
			t.Fatal("files are listed but not stored")
		}
	})
}

func archiveOf(t rapid.TB, headers ...tar.Header) *bytes.Buffer {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, header := range headers {
		must(t, archive.WriteHeader(&header))
	}
	must(t, archive.Close())
	return &out
}

func TestNoArchiveWritesOutsideItsFolder(t *testing.T) {
	store := openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		parent, err := store.TempDir()
		must(t, err)
		outside := filepath.Join(parent, "outside")
		must(t, os.Mkdir(outside, 0o755))
		names := rapid.SampledFrom([]string{"a", "b", "a/b", "./a/", "a/b/c", "b/../a", "..", "../outside", "a/../../outside/c", outside, outside + "/c"})
		header := rapid.Custom(func(t *rapid.T) tar.Header {
			kind := rapid.SampledFrom([]byte{tar.TypeSymlink, tar.TypeReg, tar.TypeDir, tar.TypeLink}).Draw(t, "kind")
			return tar.Header{Typeflag: kind, Name: names.Draw(t, "name") + "/.", Linkname: names.Draw(t, "target")}
		})
		// A refused member is dropped, so that each case ends in an archive that is accepted.
		var accepted []tar.Header
		var tree Tree
		for _, next := range rapid.SliceOfN(header, 4, 20).Draw(t, "members") {
			if grown, err := store.AddTar(archiveOf(t, append(accepted, next)...), nil); err == nil {
				accepted, tree = append(accepted, next), grown
			}
		}
		must(t, store.Link(filepath.Join(parent, "tree"), tree))
		got, err := store.AddDir(parent)
		must(t, err)
		want, err := NewTree([]Entry{{Path: "outside", Kind: EmptyDir}, {Path: "tree", Kind: EmptyDir}}, tree.Under("tree"))
		must(t, err)
		sameTree(t, got, want)
	})
}

func TestHardLinksBecomeCopies(t *testing.T) {
	store := openStore(t, t.TempDir())
	got, err := store.AddTar(archiveOf(t,
		tar.Header{Typeflag: tar.TypeReg, Name: "./a", Mode: 0o755},
		tar.Header{Typeflag: tar.TypeLink, Name: "./b", Linkname: "./a"},
		tar.Header{Typeflag: tar.TypeLink, Name: "./c", Linkname: "./b"},
		tar.Header{Typeflag: tar.TypeSymlink, Name: "./d", Linkname: "a"},
		tar.Header{Typeflag: tar.TypeLink, Name: "./e", Linkname: "./d"}, // cp -al makes these.
	), nil)
	must(t, err)
	empty := Blob{Digest: Sum(nil), Executable: true}
	sameTree(t, got, Tree{
		{Path: "a", Blob: empty}, {Path: "b", Blob: empty}, {Path: "c", Blob: empty},
		{Path: "d", Kind: Symlink, Target: "a"}, {Path: "e", Kind: Symlink, Target: "a"},
	})
}

func TestArchiveCutWithinAFileIsRefused(t *testing.T) {
	store := openStore(t, t.TempDir())
	// One file fits Add's buffer and one does not.
	for _, size := range []int{2000, 3 << 20} {
		file, err := store.TextFile("file", string(slices.Repeat([]byte("x"), size)), false)
		must(t, err)
		var archive bytes.Buffer
		must(t, store.WriteTar(&archive, Tree{file}, TarOptions{ModTime: FileTime}))
		archive.Truncate(size)
		if got, err := store.AddTar(&archive, nil); err == nil {
			t.Errorf("got %v", got)
		}
	}
}
