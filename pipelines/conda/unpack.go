package conda

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/zstd"

	"example.org/stackbuild/cache"
)

// Contents is an unpacked package.
type Contents struct {
	Info  cache.Tree // with paths as in the package, such as info/index.json
	Files cache.Tree // all the rest, relative to the prefix
}

// Limits on what a package can make its reader hold in memory.
const (
	maxWindow   = 128 << 20 // what zstd's highest level uses
	maxDocument = 64 << 20
)

// Unpack stores the files of anyone's .conda package.
func Unpack(store *cache.Store, r io.ReaderAt, size int64) (Contents, error) {
	contents, err := unpack(store, r, size)
	if _, ours := errors.AsType[*fs.PathError](err); err != nil && !ours {
		return Contents{}, damaged(err)
	}
	return contents, err
}

func damaged(cause error) error {
	return fmt.Errorf("not a whole .conda package: %w; download or build it again", cause)
}

func unpack(store *cache.Store, r io.ReaderAt, size int64) (Contents, error) {
	// The section keeps a damaged offset from passing for an error of the disk.
	archive, err := zip.NewReader(io.NewSectionReader(r, 0, size), size)
	if err != nil {
		return Contents{}, err
	}
	var entries []cache.Entry
	for _, kind := range []string{"pkg", "info"} {
		file, err := findTar(archive, kind)
		if err != nil {
			return Contents{}, err
		}
		tree, err := addTar(store, file)
		if err != nil {
			return Contents{}, fmt.Errorf("%q: %w", file.Name, err)
		}
		entries = append(entries, tree...)
	}
	// Some writers put info/licenses into the payload, so the path decides, not the member.
	all, err := cache.NewTree(entries)
	if err != nil {
		return Contents{}, err
	}
	if index, found := all.Lookup(indexPath); !found || index.Kind != cache.File {
		return Contents{}, errors.New("it has no " + indexPath)
	}
	files := all.Filter(func(e cache.Entry) bool { return !strings.HasPrefix(e.Path, "info/") })
	return Contents{Info: all.Below("info"), Files: files}, nil
}

func findTar(archive *zip.Reader, kind string) (*zip.File, error) {
	var found []*zip.File
	for _, file := range archive.File {
		if strings.HasPrefix(file.Name, kind+"-") && strings.HasSuffix(file.Name, ".tar.zst") {
			found = append(found, file)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("it has %d members named %s-*.tar.zst, not one", len(found), kind)
	}
	return found[0], nil
}

func addTar(store *cache.Store, file *zip.File) (cache.Tree, error) {
	compressed, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer compressed.Close()
	plain, err := zstd.NewReader(compressed, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderConcurrency(2))
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	tree, err := store.AddTar(plain, nil)
	if err != nil {
		return nil, err
	}
	// The checksums follow the end of the tar stream, and its padding.
	switch _, err := io.CopyN(io.Discard, plain, maxDocument); {
	case err == nil:
		return nil, errors.New("data goes on after the last file")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	// zstd takes a member that is cut off between frames for one that ends there.
	plain.Close()
	_, err = io.Copy(io.Discard, compressed)
	return tree, err
}

// Metadata returns what the package says about itself.
func (c Contents) Metadata(store *cache.Store) (Metadata, error) {
	return decode[Metadata](store, c.Info, indexPath)
}

func decode[T any](store *cache.Store, info cache.Tree, name string) (document T, err error) {
	entry, found := info.Lookup(name)
	if !found || entry.Kind != cache.File {
		return document, damaged(errors.New("it has no " + name))
	}
	if entry.Size > maxDocument {
		return document, damaged(fmt.Errorf("%s is larger than %d MiB", name, maxDocument>>20))
	}
	data, err := store.Bytes(entry.Blob)
	if err != nil {
		return document, err
	}
	if err := json.Unmarshal(data, &document); err != nil {
		return document, damaged(fmt.Errorf("%s: %w", name, err))
	}
	return document, nil
}
