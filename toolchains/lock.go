// Package toolchains turns what a description asks of Debian into pinned
// packages, and those into the roots that steps run in.
package toolchains

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// lockSchema is the version of the lock's format.
const lockSchema = 1

// Lock is stack.lock.hcl: the part of each archive that a stack uses, with enough
// of the index to resolve against. It names no host.
type Lock struct {
	Schema int `json:"schema"`
	// Date is the default SOURCE_DATE_EPOCH. Only a full update moves it.
	Date      time.Time     `json:"date"`
	BuildArch []stacks.Arch `json:"build_arch"`
	// Packages has a list for each set of repositories and arch.
	Packages      map[string][]pinnedPackage `json:"packages"`
	DebianSources []pinnedSource             `json:"debian_sources"`
	Commits       []pinnedCommit             `json:"commits"`
}

type pinnedFile struct {
	Path   string       `json:"path"`
	SHA256 cache.Digest `json:"sha256"`
	Size   int64        `json:"size"`
}

type pinnedPackage struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Arch    string `json:"arch"`
	pinnedFile
	Date       time.Time `json:"date"`
	Repository string    `json:"repository,omitempty"`
	Priority   string    `json:"priority,omitempty"`
	Essential  bool      `json:"essential,omitempty"`
	MultiArch  string    `json:"multi_arch,omitempty"`
	Depends    string    `json:"depends,omitempty"`
	Provides   string    `json:"provides,omitempty"`
	Conflicts  string    `json:"conflicts,omitempty"`
}

type pinnedSource struct {
	Name    string       `json:"name"`
	Suite   string       `json:"suite"`
	Version string       `json:"version"`
	Format  string       `json:"format"`
	Date    time.Time    `json:"date"`
	Files   []pinnedFile `json:"files"`
}

type pinnedCommit struct {
	// URL is only a hash, since the real one may name a private host or hold a token.
	URL    cache.Digest `json:"url_sha256"`
	Ref    string       `json:"ref"`
	Commit string       `json:"commit"`
}

// listName names the packages of one arch. Toolchains with the same base share them.
func listName(t *stacks.Toolchain, arch stacks.Arch) string {
	var parts []string
	if t.Image.Text != "" {
		parts = append(parts, "image "+t.ImageDigest())
	}
	for _, r := range t.Repositories {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Name, r.Suite, strings.Join(r.Areas, " "))))
	}
	return strings.Join(parts, ", ") + ": " + string(arch)
}

func pin(p *debian.Package) pinnedPackage {
	return pinnedPackage{
		Name: p.Name, Version: p.Version, Arch: p.Arch, pinnedFile: pinnedFile(p.File), Date: p.Date.UTC(),
		Repository: p.Repository, Priority: p.Priority, Essential: p.Essential, MultiArch: p.MultiArch,
		Depends: p.Depends, Provides: p.Provides, Conflicts: p.Conflicts,
	}
}

func (l *Lock) packages(list string) []*debian.Package {
	packages := make([]*debian.Package, len(l.Packages[list]))
	for i, p := range l.Packages[list] {
		packages[i] = &debian.Package{
			Name: p.Name, Version: p.Version, Arch: p.Arch, File: debian.File(p.pinnedFile), Date: p.Date,
			Repository: p.Repository, Priority: p.Priority, Essential: p.Essential, MultiArch: p.MultiArch,
			Depends: p.Depends, Provides: p.Provides, Conflicts: p.Conflicts,
		}
	}
	return packages
}

// Commit returns the commit that a git source is pinned to.
func (l *Lock) Commit(source stacks.Source) (string, bool) {
	url := cache.Sum([]byte(source.Written))
	i := slices.IndexFunc(l.Commits, func(c pinnedCommit) bool { return c.URL == url && c.Ref == source.Ref })
	if i < 0 {
		return "", false
	}
	return l.Commits[i].Commit, true
}

// DebianSource returns the pinned version of a source package.
func (l *Lock) DebianSource(suite, name string) (debian.SourcePackage, bool) {
	i := slices.IndexFunc(l.DebianSources, func(s pinnedSource) bool { return s.Suite == suite && s.Name == name })
	if i < 0 {
		return debian.SourcePackage{}, false
	}
	pinned := l.DebianSources[i]
	source := debian.SourcePackage{Name: name, Version: pinned.Version, Format: pinned.Format, Date: pinned.Date}
	for _, file := range pinned.Files {
		source.Files = append(source.Files, debian.File(file))
	}
	return source, true
}

// Pins counts the packages and sources.
func (l *Lock) Pins() int {
	count := len(l.Commits) + len(l.DebianSources)
	for _, list := range l.Packages {
		count += len(list)
	}
	return count
}
