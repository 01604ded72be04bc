package manifest

import (
	"maps"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// Origin is what a package was made from. Each has its own, since a partial run
// leaves packages of earlier ones in place.
type Origin struct {
	Maintainer string      `json:"maintainer"`
	License    string      `json:"license,omitempty"`
	Epoch      int64       `json:"source_date_epoch"`
	BuildArch  stacks.Arch `json:"build_arch"`
	Sources    []Source    `json:"sources,omitempty"`
	// Builds are those of the stack that it directly depends on or is built with.
	Builds []Hashed `json:"builds,omitempty"`
	// Roots are keys of the manifest's.
	Roots []cache.Digest `json:"roots,omitempty"`
}

// Source is a component's source and what pins it.
type Source struct {
	Kind stacks.SourceKind `json:"kind"`
	// Location has no credentials. It is empty for a folder, whose name is no input.
	Location string `json:"location,omitempty"`
	// SHA256 is that of an archive, or of the listing of a folder.
	SHA256 cache.Digest `json:"sha256,omitzero"`
	Commit string       `json:"commit,omitempty"`
	// Version and Files are those of a Debian source package.
	Version string   `json:"version,omitempty"`
	Files   []Hashed `json:"files,omitempty"`
	Patches []Hashed `json:"patches,omitempty"`
}

// Hashed is a file, or the installed files of a build.
type Hashed struct {
	Name   string       `json:"name"`
	SHA256 cache.Digest `json:"sha256"`
}

// DebianPackage is one of a root, or one that files were taken from.
type DebianPackage struct {
	Name    string       `json:"name"`
	Version string       `json:"version"`
	Arch    string       `json:"arch,omitempty"`
	SHA256  cache.Digest `json:"sha256,omitzero"`
	// Repository is empty for Debian's own.
	Repository string `json:"repository,omitempty"`
}

// Root is where builds have run.
type Root struct {
	// Image is the digest of the OCI image that it starts from, if any.
	Image    string          `json:"image,omitempty"`
	Packages []DebianPackage `json:"packages"`
}

// AddRoots takes in more roots. Encode leaves out those that no artifact names.
func (m *Manifest) AddRoots(roots map[cache.Digest]Root) {
	if m.Roots == nil {
		m.Roots = map[cache.Digest]Root{}
	}
	maps.Copy(m.Roots, roots)
}

func (m Manifest) usedRoots() map[cache.Digest]Root {
	used := map[cache.Digest]Root{}
	for _, artifact := range m.Artifacts {
		for _, id := range artifact.Origin.Roots {
			used[id] = m.Roots[id]
		}
	}
	return used
}
