// Package manifest is dist/manifest.json: every package, and every file in it.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	strictjson "encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// Name is the manifest's path in dist, and Schema the version of its format.
const (
	Name   = "manifest.json"
	Schema = 1
)

// Manifest describes a dist folder. It holds nothing that depends on when, where
// or on which engine the packages were built.
type Manifest struct {
	Schema    int        `json:"schema"`
	Stack     string     `json:"stack"`
	Version   string     `json:"version"`
	Revision  int        `json:"revision"`
	Epoch     int64      `json:"source_date_epoch"`
	Artifacts []Artifact `json:"artifacts"`
	// Roots holds each build root once, however many packages were built in it.
	Roots map[cache.Digest]Root `json:"roots,omitempty"`
}

// Artifact is a package.
type Artifact struct {
	Path    string        `json:"path"` // relative to dist
	Format  stacks.Format `json:"format"`
	Package string        `json:"package"`
	Version string        `json:"version"`
	// Build is a conda package's build string.
	Build string `json:"build,omitempty"`
	// Component is empty for a package of the stack as a whole.
	Component string            `json:"component"`
	Role      stacks.Role       `json:"role"`
	Output    string            `json:"output"`
	Arch      stacks.Arch       `json:"arch"`
	Variant   map[string]string `json:"variant"`
	Layout    string            `json:"layout"`
	// CPU and GPUGroup are set if it is one of several packages that differ in them.
	CPU      stacks.Level `json:"cpu,omitempty"`
	GPUGroup string       `json:"gpu_group,omitempty"`
	// Unit names the set of packages that are built, and replaced, together.
	Unit string `json:"unit"`
	// Alternative is the name that it shares with packages that it cannot be installed with.
	Alternative string `json:"alternative,omitempty"`
	// Default is false for a package that users get only by asking for it.
	Default bool `json:"default"`

	SHA256     cache.Digest    `json:"sha256"`
	Size       int64           `json:"size"`
	Depends    []string        `json:"depends"`
	GPUTargets []gfx.Target    `json:"gpu_targets"`
	SPIRV      *SPIRV          `json:"spirv,omitempty"`
	Waivers    []stacks.Waiver `json:"waivers,omitempty"`
	Files      []File          `json:"files"`
	// Index is its entry in the repository: a control file, or conda's index.json.
	Index string `json:"index"`
	// MD5 and SHA1 are only for the .buildinfo of a .deb, which must have them.
	MD5  string `json:"md5,omitempty"`
	SHA1 string `json:"sha1,omitempty"`

	// Bundled are the outside packages that its files were taken from.
	Bundled []DebianPackage `json:"bundled,omitempty"`
	Origin  Origin          `json:"origin"`
}

// SPIRV says how a package's SPIR-V was made.
type SPIRV struct {
	Route      stacks.Route `json:"route"`
	Clang      string       `json:"clang"`
	Translator string       `json:"translator,omitempty"`
}

// File is a file or link in a package, as it was read back from there.
type File struct {
	// Path is absolute in a .deb, and relative to the environment in a conda package.
	Path       string       `json:"path"`
	Role       stacks.Role  `json:"role"`
	Kind       binary.Kind  `json:"kind,omitempty"`
	Link       string       `json:"link,omitempty"`
	SHA256     cache.Digest `json:"sha256,omitzero"`
	Size       int64        `json:"size"`
	SONAME     string       `json:"soname,omitempty"`
	CPU        stacks.Level `json:"cpu,omitempty"`
	GPUTargets []gfx.Target `json:"gpu_targets"`
	// GPUBytes is the size of the device code for each of them.
	GPUBytes map[gfx.Target]int64 `json:"gpu_bytes,omitempty"`
	// GPUHashes identifies that code, so that two builds can be compared target by target.
	GPUHashes map[gfx.Target]cache.Digest `json:"gpu_sha256,omitempty"`
}

// Read loads a manifest, given its path or that of its folder.
func Read(path string) (Manifest, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, Name)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Manifest{}, err
	}
	var m Manifest
	// A key that stands twice could show one hash to a reviewer and another to verify.
	err = strictjson.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &m)
	switch {
	case m.Schema > Schema && m.Stack != "":
		return m, fmt.Errorf("%s has schema %d, from a newer stackbuild; this one reads schema %d", path, m.Schema, Schema)
	case err != nil:
		return m, fmt.Errorf("%s is not a stackbuild manifest: %w", path, err)
	case m.Schema != Schema || m.Stack == "":
		return m, fmt.Errorf("%s is not a stackbuild manifest: it lacks the keys schema and stack", path)
	}
	for _, artifact := range m.Artifacts {
		if !filepath.IsLocal(artifact.Path) {
			return m, fmt.Errorf("%s lists %q, which is outside its folder", path, artifact.Path)
		}
	}
	return m, nil
}

// Encode sorts the artifacts, since they are finished in any order.
func (m Manifest) Encode() ([]byte, error) {
	m.Schema, m.Roots = Schema, m.usedRoots()
	m.Artifacts = append([]Artifact{}, m.Artifacts...)
	slices.SortFunc(m.Artifacts, func(a, b Artifact) int { return cmp.Compare(a.Path, b.Path) })
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(m)
	return text.Bytes(), err
}
