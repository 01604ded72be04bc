package attest

import (
	"cmp"
	"path"
	"strconv"
	"strings"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// sbom lists what the package holds and needs. What built it is in the provenance.
func (s subject) sbom() ([]byte, error) {
	own := s.component()
	var components []cdx.Component
	var needs []string
	add := func(c cdx.Component) {
		c.BOMRef = "dependency-" + strconv.Itoa(len(needs)+1)
		components, needs = append(components, c), append(needs, c.BOMRef)
	}
	for _, p := range s.Bundled {
		add(cdx.Component{Type: cdx.ComponentTypeLibrary, Name: p.Name, Version: p.Version, PackageURL: debURL(p.Repository, p.Name, p.Version, string(s.Arch))})
	}
	for _, relation := range s.Depends {
		name, _, _ := strings.Cut(relation, " ")
		add(cdx.Component{Type: cdx.ComponentTypeLibrary, Name: name, Scope: cdx.ScopeRequired, Properties: properties("requirement", relation)})
	}
	for _, file := range s.Files {
		components = append(components, cdx.Component{
			Type: cdx.ComponentTypeFile, Name: file.Path, Hashes: hashes(file.SHA256),
			Properties: properties("link", file.Link, "soname", file.SONAME, "gpu_targets", strings.Join(stacks.GFXNames(file.GPUTargets), " ")),
		})
	}
	return indented(cdx.BOM{
		BOMFormat: cdx.BOMFormat, SpecVersion: cdx.SpecVersion1_6, Version: 1,
		Metadata: &cdx.Metadata{
			Timestamp: s.date().Format(time.RFC3339), Component: &own,
			Tools: &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "stackbuild"}}},
		},
		Components: listed(components), Dependencies: &[]cdx.Dependency{{Ref: own.BOMRef, Dependencies: listed(needs)}},
	})
}

func (s subject) component() cdx.Component {
	c := cdx.Component{
		BOMRef: "package", Type: cdx.ComponentTypeLibrary, Name: s.Package, Version: s.Version, PackageURL: debURL(s.stack, s.Package, s.Version, string(s.Arch)),
		Supplier: &cdx.OrganizationalEntity{Name: s.Origin.Maintainer}, Hashes: hashes(s.SHA256),
		Properties: properties("component", s.Component, "layout", s.Layout, "gpu_targets", strings.Join(stacks.GFXNames(s.GPUTargets), " ")),
	}
	if s.Format == stacks.Conda {
		qualifiers := packageurl.Qualifiers{{Key: "build", Value: s.Build}, {Key: "subdir", Value: path.Base(path.Dir(s.Path))}, {Key: "type", Value: "conda"}}
		c.PackageURL = packageurl.NewPackageURL(packageurl.TypeConda, "", s.Package, s.Version, qualifiers, "").ToString()
	}
	if s.Role == stacks.Program {
		c.Type = cdx.ComponentTypeApplication
	}
	if s.Origin.License != "" {
		c.Licenses = &cdx.Licenses{{Expression: s.Origin.License}}
	}
	var sources []cdx.Component
	for _, source := range s.Origin.Sources {
		sources = append(sources, s.ancestor(source))
	}
	if len(sources) > 0 {
		c.Pedigree = &cdx.Pedigree{Ancestors: &sources}
	}
	return c
}

func (s subject) ancestor(source manifest.Source) cdx.Component {
	c := cdx.Component{
		Type: cdx.ComponentTypeLibrary, Name: s.Component, Version: cmp.Or(source.Version, source.Commit), Hashes: hashes(source.SHA256),
		Properties: properties("source:"+string(source.Kind), source.Location),
	}
	if source.Kind == stacks.FromDebian {
		c.Name, c.PackageURL = source.Location, debURL("", source.Location, source.Version, "source")
	}
	return c
}

func hashes(digest cache.Digest) *[]cdx.Hash {
	if digest == (cache.Digest{}) {
		return nil
	}
	return &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: digest.String()}}
}

// properties takes names and values in turn, and leaves out the empty ones.
func properties(pairs ...string) *[]cdx.Property {
	var list []cdx.Property
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			list = append(list, cdx.Property{Name: "stackbuild:" + pairs[i], Value: pairs[i+1]})
		}
	}
	return listed(list)
}

// listed is how the library spells a list that may be absent.
func listed[T any](list []T) *[]T {
	if len(list) == 0 {
		return nil
	}
	return &list
}
