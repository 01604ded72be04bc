package source

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// tarballPattern picks the tarballs of a source package out of its files. The
// groups are "debian", or the name of one of upstream's further tarballs.
var tarballPattern = regexp.MustCompile(`(?:\.(debian)|\.orig-([A-Za-z0-9-]+))?\.tar\.\w+$`)

// debianParts are the files of a source package by their purpose.
type debianParts struct {
	// tarballs holds upstream's main one, then its further ones, then Debian's.
	tarballs []debianTarball
	hasDiff  bool
}

type debianTarball struct {
	debian.File
	folder    string // of one of upstream's further tarballs
	packaging bool
}

func partsOf(pkg debian.SourcePackage) debianParts {
	var main, further, packaging []debianTarball
	var parts debianParts
	for _, file := range pkg.Files {
		switch match := tarballPattern.FindStringSubmatch(path.Base(file.Path)); {
		case match == nil:
			parts.hasDiff = parts.hasDiff || strings.HasSuffix(file.Path, ".diff.gz")
		case match[1] != "":
			packaging = append(packaging, debianTarball{File: file, packaging: true})
		case match[2] != "":
			further = append(further, debianTarball{File: file, folder: match[2]})
		default:
			main = append(main, debianTarball{File: file})
		}
	}
	if len(main) == 1 {
		parts.tarballs = slices.Concat(main, further, packaging)
	}
	return parts
}

func (f *Fetcher) openDebian(src stacks.Source, pin Pin) (cache.Ref, error) {
	pkg, parts := pin.Debian, partsOf(pin.Debian)
	switch {
	case len(pkg.Files) == 0:
		return cache.Ref{}, notLocked("the Debian source " + src.Location.Text)
	case len(parts.tarballs) == 0:
		return cache.Ref{}, f.Stack.Problem(src.Location.Range, "Unsupported source format",
			"%s %s has format %s, without a main tarball. Use a url or git source instead.", pkg.Name, pkg.Version, pkg.Format)
	case parts.hasDiff && (src.AllDebianPatches || len(src.DebianPatches) > 0):
		return cache.Ref{}, f.Stack.Problem(src.Location.Range, "Unsupported source format",
			`%s %s has format 1.0, where Debian's changes are one diff and not a series. Set debian_patches = "none" to build upstream's tarball alone, and add what it needs to patches.`, pkg.Name, pkg.Version)
	}

	key := cache.NewKey("sources")
	for _, tarball := range parts.tarballs {
		key.Add("debian", path.Base(tarball.Path), tarball.SHA256.String())
	}
	unpacked := f.lazyTree(key, func(ctx context.Context) (cache.Tree, error) { return f.unpackDebian(ctx, pin, parts.tarballs) })

	selection := cache.NewKey("series").Add("source", unpacked.ID.String())
	if !src.AllDebianPatches {
		// The series decides the order, so that of the description must not matter.
		selection.Add("only", slices.Compact(slices.Sorted(slices.Values(stacks.Texts(src.DebianPatches))))...)
	}
	return cache.Ref{ID: selection.ID(), Load: func(ctx context.Context) (cache.Tree, error) {
		tree, err := unpacked.Load(ctx)
		if err != nil {
			return nil, err
		}
		return f.selectPatches(src, tree)
	}}, nil
}

// unpackDebian lays the tarballs over each other as dpkg-source does.
func (f *Fetcher) unpackDebian(ctx context.Context, pin Pin, tarballs []debianTarball) (cache.Tree, error) {
	trees := make([]cache.Tree, len(tarballs))
	group, ctx := errgroup.WithContext(ctx)
	for i, tarball := range tarballs {
		group.Go(func() error {
			blob, err := f.Archive.Fetch(ctx, pin.Repository, tarball.File, pin.Debian.Date)
			if err != nil {
				return err
			}
			if trees[i], err = unpack(f.Store, blob); err != nil {
				return fmt.Errorf("%s: %w", path.Base(tarball.Path), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	entries := withoutTopFolder(trees[0])
	for i, tarball := range tarballs {
		switch {
		case tarball.packaging:
			entries = append(without(entries, "debian"), trees[i]...)
		case tarball.folder != "":
			entries = append(without(entries, tarball.folder), withoutTopFolder(trees[i]).Under(tarball.folder)...)
		}
	}
	return cache.NewTree(entries)
}

// without drops a path and all that is below it.
func without(tree cache.Tree, name string) cache.Tree {
	return tree.Filter(func(e cache.Entry) bool { return e.Path != name && !strings.HasPrefix(e.Path, name+"/") })
}
