package inspect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"pault.ag/go/debian/control"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/conda"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// unpacker returns what a package says of itself, and its files.
type unpacker func(store *cache.Store, file *os.File, size int64) (Report, cache.Tree, error)

func readPackage(store *cache.Store, file *os.File, size int64, unpack unpacker) (_ Report, err error) {
	dir, err := store.TempDir()
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	scratch, err := cache.Open(dir)
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()

	report, tree, err := unpack(scratch, file, size)
	if err != nil {
		return Report{}, err
	}
	report.Files = []File{}
	for _, entry := range tree.Filter(func(e cache.Entry) bool { return e.Kind == cache.File }) {
		if report.Format == string(stacks.Deb) { // As in the manifest.
			entry.Path = "/" + entry.Path
		}
		content, err := os.Open(scratch.Path(entry.Blob))
		if err != nil {
			return Report{}, err
		}
		described, err := describe(entry.Path, content, entry.Size)
		if err = errors.Join(err, content.Close()); err != nil {
			return Report{}, fmt.Errorf("its file %q is damaged: %w", entry.Path, err)
		} else if described.Kind != binary.Other {
			report.Files = append(report.Files, described)
		}
	}
	return report.withTotals(), nil
}

// largestControl is far above any real control file.
const largestControl = 4 << 20

func unpackDeb(store *cache.Store, file *os.File, _ int64) (Report, cache.Tree, error) {
	contents, err := debian.Unpack(store, file, nil)
	if err != nil {
		return Report{}, nil, fmt.Errorf("not a whole .deb package: %w", err)
	}
	entry, found := contents.Control.Lookup("control")
	if !found || entry.Kind != cache.File || entry.Size > largestControl {
		return Report{}, nil, errors.New("it has no usable control file")
	}
	text, err := store.Bytes(entry.Blob)
	if err != nil {
		return Report{}, nil, err
	}
	var fields struct {
		Package               string `required:"true"`
		Version, Architecture string
		Depends               string
		PreDepends            string `control:"Pre-Depends"`
	}
	if err := control.Unmarshal(&fields, bytes.NewReader(text)); err != nil {
		return Report{}, nil, fmt.Errorf("its control file is damaged: %w", err)
	}
	report := Report{Format: string(stacks.Deb), Package: fields.Package, Version: fields.Version, Arch: fields.Architecture}
	for relation := range strings.SplitSeq(fields.PreDepends+","+fields.Depends, ",") {
		if words := strings.Fields(relation); len(words) > 0 {
			report.Depends = append(report.Depends, strings.Join(words, " "))
		}
	}
	return report, contents.Data, nil
}

func unpackConda(store *cache.Store, file *os.File, size int64) (Report, cache.Tree, error) {
	contents, err := conda.Unpack(store, file, size)
	if err != nil {
		return Report{}, nil, err
	}
	about, err := contents.Metadata(store)
	report := Report{Format: string(stacks.Conda), Package: about.Name, Version: about.Version, Depends: about.Depends}
	for _, arch := range []stacks.Arch{stacks.AMD64, stacks.ARM64, stacks.All} {
		if conda.Subdir(string(arch)) == about.Subdir {
			report.Arch = string(arch)
		}
	}
	report.Arch = cmp.Or(report.Arch, about.Subdir)
	return report, contents.Files, err
}
