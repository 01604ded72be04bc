package debian

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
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

type indexID struct {
	releaseID
	name, areas, arch string
}

func (r Repository) indexID(arch string) indexID {
	return indexID{r.releaseID(), r.Name, strings.Join(r.Areas, " "), arch}
}

// indexPaths says where, below the release's folder, each area has an index.
func (r Repository) indexPaths(folder, name string) []string {
	if r.isFlat() {
		return []string{name}
	}
	if len(r.Areas) == 0 {
		return []string{path.Join("main", folder, name)}
	}
	var paths []string
	for _, area := range r.Areas {
		paths = append(paths, path.Join(area, folder, name))
	}
	return paths
}

// Index returns the packages for an arch, with those for all arches. Callers
// share the result and must not change it.
func (a *Archive) Index(ctx context.Context, repo Repository, arch string) ([]*Package, error) {
	return a.packages.Do(repo.indexID(arch), func() ([]*Package, error) {
		rel, err := a.release(ctx, repo)
		if err != nil {
			return nil, err
		}
		packages, err := a.readPackages(ctx, rel, repo, arch)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", repo.label(), err)
		}
		return slices.Clip(packages), nil
	})
}

func (a *Archive) readPackages(ctx context.Context, rel *release, repo Repository, arch string) ([]*Package, error) {
	indexes := repo.indexPaths("binary-"+arch, "Packages")
	if rel.separateAll && !repo.isFlat() {
		for _, index := range repo.indexPaths("binary-all", "Packages") {
			if len(rel.formsOf(index)) > 0 {
				indexes = append(indexes, index)
			}
		}
	}
	var packages []*Package
	err := a.eachStanza(ctx, rel, indexes, func(s stanza) error {
		if own := s.get("Architecture"); own != arch && own != "all" {
			return nil
		}
		p, err := parsePackage(s)
		p.Repository, p.Date = repo.Name, rel.date
		packages = append(packages, &p)
		return err
	})
	return packages, err
}

func parsePackage(s stanza) (Package, error) {
	file, err := parseFile(s.get("Filename"), s.get("SHA256"), s.get("Size"))
	return Package{
		Name:      s.get("Package"),
		Arch:      s.get("Architecture"),
		Version:   s.get("Version"),
		File:      file,
		Depends:   s.list("Pre-Depends", "Depends"),
		Provides:  s.list("Provides"),
		Conflicts: s.list("Conflicts", "Breaks"),
		MultiArch: s.get("Multi-Arch"),
		Priority:  s.get("Priority"),
		Essential: s.get("Essential") == "yes",
	}, err
}

// Source returns the highest version of a source package, or an *UnknownError.
func (a *Archive) Source(ctx context.Context, repo Repository, name string) (SourcePackage, error) {
	sources, err := a.sources.Do(repo.indexID("source"), func() (map[string]SourcePackage, error) {
		rel, err := a.release(ctx, repo)
		if err != nil {
			return nil, err
		}
		sources, err := a.readSources(ctx, rel, repo)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", repo.label(), err)
		}
		return sources, nil
	})
	source, ok := sources[name]
	if err == nil && !ok {
		err = unknownAmong(name, maps.Keys(sources))
	}
	source.Files = slices.Clone(source.Files)
	return source, err
}

func (a *Archive) readSources(ctx context.Context, rel *release, repo Repository) (map[string]SourcePackage, error) {
	sources := map[string]SourcePackage{}
	return sources, a.eachStanza(ctx, rel, repo.indexPaths("source", "Sources"), func(s stanza) error {
		source := SourcePackage{Name: s.get("Package"), Version: s.get("Version"), Format: s.get("Format"), Date: rel.date}
		if rival, ok := sources[source.Name]; ok && compareVersions(rival.Version, source.Version) >= 0 {
			return nil
		}
		var err error
		source.Files, err = parseChecksums(s.get("Checksums-Sha256"))
		for i, file := range source.Files {
			source.Files[i].Path = path.Join(s.get("Directory"), file.Path)
		}
		sources[source.Name] = source
		return err
	})
}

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
