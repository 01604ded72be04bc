package source

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

var errNotArchive = errors.New("it is neither a zip nor a tar archive, plain or compressed with gzip, bzip2, xz or zstd")

// signatures tell formats by content, since a URL need not end in a file's name.
var signatures = []struct {
	offset        int
	magic, suffix string
}{
	{257, "ustar", ".tar"},
	{0, "PK\x03\x04", ".zip"},
	{0, "\x1f\x8b", ".gz"},
	{0, "BZh", ".bz2"},
	{0, "\xfd7zXZ\x00", ".xz"},
	{0, "\x28\xb5\x2f\xfd", ".zst"},
	{1, "\x2a\x4d\x18", ".zst"}, // a skippable frame, which pzstd writes first
}

const tarBlockSize = 512

func suffixFor(head []byte) string {
	for _, s := range signatures {
		if len(head) > s.offset && bytes.HasPrefix(head[s.offset:], []byte(s.magic)) {
			return s.suffix
		}
	}
	return ".tar" // The oldest tar format has no signature.
}

// unpack stores the members of an archive.
func unpack(store *cache.Store, archive cache.Blob) (cache.Tree, error) {
	file, err := store.Open(archive)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	packed := bufio.NewReader(file)
	head, _ := packed.Peek(tarBlockSize) // A short file is refused below.

	var tree cache.Tree
	if suffix := suffixFor(head); suffix == ".zip" {
		tree, err = addZip(store, store.Path(archive))
	} else {
		tree, err = addTar(store, suffix, packed)
	}
	// The store notices a damaged blob only at its end, and that explains any other error.
	if _, damaged := io.Copy(io.Discard, packed); damaged != nil {
		return nil, damaged
	}
	return tree, err
}

func addTar(store *cache.Store, suffix string, packed io.Reader) (cache.Tree, error) {
	unpacked, err := download.Decompress(suffix, packed)
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	plain := bufio.NewReader(unpacked)
	if _, err := plain.Peek(tarBlockSize); errors.Is(err, io.EOF) {
		return nil, errNotArchive
	}
	tree, err := store.AddTar(plain, nil)
	if errors.Is(err, tar.ErrHeader) {
		return nil, errNotArchive
	}
	return tree, err
}

func addZip(store *cache.Store, file string) (cache.Tree, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	var entries []cache.Entry
	var total uint64
	for count, member := range archive.File {
		// The zip reader holds each member to the size that it declares.
		if member.UncompressedSize64 > cache.MaxUnpackedBytes-total || count > cache.MaxUnpackedEntries {
			return nil, fmt.Errorf("it unpacks to more than %d GiB or %d files", cache.MaxUnpackedBytes>>30, cache.MaxUnpackedEntries)
		}
		total += member.UncompressedSize64
		// Some Windows programs write backslashes, and the Finder adds a folder of its own.
		name := strings.ReplaceAll(member.Name, `\`, "/")
		entry := cache.Entry{Path: path.Clean(name)}
		if entry.Path == "." || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		if member.Mode().IsDir() || strings.HasSuffix(name, "/") {
			entry.Kind = cache.EmptyDir
		} else if entry, err = addZipMember(store, entry.Path, member); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		entries = append(entries, entry)
	}
	return cache.NewTree(entries)
}

func addZipMember(store *cache.Store, name string, member *zip.File) (cache.Entry, error) {
	content, err := member.Open()
	if err != nil {
		return cache.Entry{}, err
	}
	defer content.Close()
	if member.Mode().Type() == fs.ModeSymlink {
		return linkEntry(name, content)
	}
	blob, err := store.Add(content, member.Mode()&0o100 != 0)
	return cache.Entry{Path: name, Blob: blob}, err
}

// linkEntry reads a link as zip and git keep it: a file that holds the target.
func linkEntry(name string, content io.Reader) (cache.Entry, error) {
	const longestPath = 4095
	target, err := io.ReadAll(io.LimitReader(content, longestPath+1))
	if err == nil && (len(target) == 0 || len(target) > longestPath || bytes.IndexByte(target, 0) >= 0) {
		err = errors.New("the link's target is not a path")
	}
	return cache.Entry{Path: name, Kind: cache.Symlink, Target: string(target)}, err
}

// withoutTopFolder strips a folder that holds everything else.
func withoutTopFolder(tree cache.Tree) cache.Tree {
	if len(tree) == 0 {
		return tree
	}
	top, _, _ := strings.Cut(tree[0].Path, "/")
	if len(tree.Below(top)) == len(tree) || len(tree) == 1 && tree[0].Kind == cache.EmptyDir {
		return tree.Sub(top)
	}
	return tree
}
