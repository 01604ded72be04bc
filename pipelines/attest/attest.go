// Package attest writes the documents that say what a package holds and what it
// was made from. They follow from the manifest alone, so they are reproducible.
package attest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/package-url/packageurl-go"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// Document is a file beside a package.
type Document struct {
	Path  string // relative to dist
	Write func() ([]byte, error)
}

// subject is a package with what the manifest says around it.
type subject struct {
	manifest.Artifact
	stack string
	roots map[cache.Digest]manifest.Root
}

// Documents returns those of a package, unwritten.
func Documents(m manifest.Manifest, a manifest.Artifact) []Document {
	s := subject{a, m.Stack, m.Roots}
	documents := []Document{{a.Path + ".cdx.json", s.sbom}, {a.Path + ".intoto.json", s.provenance}}
	if a.Format == stacks.Deb {
		documents = append(documents, Document{strings.TrimSuffix(a.Path, ".deb") + ".buildinfo", s.buildinfo})
	}
	return documents
}

// Inputs identifies all that a package's documents are made of. Its hash stands
// for its files and its index entry, and a root's ID for that root's packages.
func Inputs(m manifest.Manifest, a manifest.Artifact) (cache.Digest, error) {
	a.Files, a.Index = nil, ""
	text, err := json.Marshal(a)
	return cache.Sum(append(text, m.Stack...)), err
}

func (s subject) date() time.Time { return time.Unix(s.Origin.Epoch, 0).UTC() }

// rootPackages returns those of all of its build roots, each once.
func (s subject) rootPackages() []manifest.DebianPackage {
	var packages []manifest.DebianPackage
	for _, id := range s.Origin.Roots {
		packages = append(packages, s.roots[id].Packages...)
	}
	slices.SortStableFunc(packages, func(a, b manifest.DebianPackage) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Arch, b.Arch), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(packages)
}

func debURL(vendor, name, version, arch string) string {
	var qualifiers packageurl.Qualifiers
	if arch != "" {
		qualifiers = packageurl.Qualifiers{{Key: "arch", Value: arch}}
	}
	return packageurl.NewPackageURL(packageurl.TypeDebian, cmp.Or(vendor, "debian"), name, version, qualifiers, "").ToString()
}

func indented[T any](document T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(document)
	return text.Bytes(), err
}
