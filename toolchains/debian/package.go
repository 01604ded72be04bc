// Package debian reads Debian repositories without apt or dpkg: it verifies
// their indexes, resolves dependencies, and fetches and unpacks packages.
package debian

import (
	"time"

	"example.org/stackbuild/cache"
)

// File is a file of a repository, pinned by its hash.
type File struct {
	Path   string // relative to the repository's URL
	SHA256 cache.Digest
	Size   int64
}

// Package is a binary package, as an index or a lock describes it.
type Package struct {
	Name, Arch, Version string
	File

	// Relations stay text, since few packages of an index are ever looked at.
	Depends   string // Pre-Depends, then Depends
	Provides  string
	Conflicts string // Conflicts, then Breaks

	MultiArch string
	// Priority and Essential rank the providers of a virtual package, so a lock must keep them.
	Priority  string
	Essential bool

	Repository string    // the Repository's Name; "" for Debian's own
	Date       time.Time // of the Release file that listed it
}

// SourcePackage is a source package, as an index describes it.
type SourcePackage struct {
	Name, Version, Format string
	Files                 []File
	Date                  time.Time // of the Release file that listed it
}

// Repository is one suite of an apt repository.
type Repository struct {
	Name string
	URL  string // "" for Debian's own archive
	// Suite ends in a slash for a flat repository, as in a sources.list.
	Suite string
	Areas []string // "main" if empty
	Key   []byte   // armored or binary; Debian's own archive needs none
}

func (r Repository) isDebian() bool { return r.URL == "" }

// label names the repository in messages.
func (r Repository) label() string {
	if r.isDebian() {
		return "Debian " + r.Suite
	}
	return "repository " + r.Name
}
