package debian

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

// maxIndexBytes is many times the size of Debian's largest index.
const maxIndexBytes = 1 << 30

// indexSuffixes start with those that are quickest to unpack: for Debian's main
// index, xz saves 4 MB and costs a second.
var indexSuffixes = []string{".gz", ".zst", ".xz", ".bz2", ""}

func (a *Archive) eachStanza(ctx context.Context, rel *release, indexes []string, visit func(stanza) error) error {
	for _, index := range indexes {
		blob, form, err := a.fetchIndex(ctx, rel, index)
		if err != nil {
			return err
		}
		text, err := a.unpackIndex(blob, form, rel.files[index].Size)
		if err != nil {
			return fmt.Errorf("%s: %w", form, err)
		}
		for s := range stanzas(text) {
			if err := visit(s); err != nil {
				return fmt.Errorf("%s: %w", form, err)
			}
		}
	}
	return nil
}

// formsOf returns the compressed forms in which an index is listed, best first.
func (r *release) formsOf(index string) []File {
	var forms []File
	for _, suffix := range indexSuffixes {
		if file, ok := r.files[index+suffix]; ok {
			forms = append(forms, file)
		}
	}
	return forms
}

// fetchIndex returns an index in any form, and the path of that form.
func (a *Archive) fetchIndex(ctx context.Context, rel *release, index string) (cache.Blob, string, error) {
	forms := rel.formsOf(index)
	if len(forms) == 0 {
		return cache.Blob{}, "", fmt.Errorf("InRelease lists no %s; check the areas and the arch", index)
	}
	for _, form := range forms {
		if blob, ok := a.client.Store.Find(form.SHA256); ok {
			return blob, form.Path, nil
		}
	}
	// A release may list forms that a mirror does not carry.
	var failures []error
	for _, form := range forms {
		urls := []string{joinURL(rel.base, rel.dir, form.Path)}
		if rel.byHash { // This name keeps its content while the mirror is being updated.
			urls = slices.Insert(urls, 0, joinURL(rel.base, rel.dir, path.Dir(form.Path), "by-hash/SHA256", form.SHA256.String()))
		}
		blob, err := a.client.Pinned(ctx, form.Path, form.SHA256, urls...)
		if !download.Absent(err) {
			return blob, form.Path, err
		}
		failures = append(failures, err)
	}
	return cache.Blob{}, "", errors.Join(failures...)
}

func (a *Archive) unpackIndex(blob cache.Blob, name string, sizeHint int64) (string, error) {
	packed, err := a.client.Store.Open(blob)
	if err != nil {
		return "", err
	}
	defer packed.Close()
	text, err := unpackText(name, packed, sizeHint)
	return text, finishReading(packed, err)
}

func unpackText(name string, packed io.Reader, sizeHint int64) (string, error) {
	unpacked, err := download.Decompress(name, packed)
	if err != nil {
		return "", err
	}
	defer unpacked.Close()
	var text strings.Builder
	text.Grow(int(min(sizeHint, maxIndexBytes)))
	size, err := io.Copy(&text, io.LimitReader(unpacked, maxIndexBytes))
	if size == maxIndexBytes {
		return "", fmt.Errorf("it unpacks to more than %d GiB", maxIndexBytes>>30)
	}
	return text.String(), err
}
