package debian

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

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
	p := describePackage(s)
	p.File = file
	return p, err
}

func describePackage(s stanza) Package {
	return Package{
		Name:      s.get("Package"),
		Arch:      s.get("Architecture"),
		Version:   s.get("Version"),
		Depends:   s.list("Pre-Depends", "Depends"),
		Provides:  s.list("Provides"),
		Conflicts: s.list("Conflicts", "Breaks"),
		MultiArch: s.get("Multi-Arch"),
		Priority:  s.get("Priority"),
		Essential: s.get("Essential") == "yes",
	}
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
