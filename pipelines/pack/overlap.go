package pack

import (
	"fmt"
	"strings"

	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// Overlap is two packages that cannot both be right.
type Overlap struct {
	Units   [2]string
	Message string
}

type claim struct {
	*manifest.Artifact
	file manifest.File
}

// Overlaps finds the names and paths that two packages of an output claim, though
// nothing keeps those from being installed together. Each pair is reported once.
func Overlaps(artifacts []manifest.Artifact) []Overlap {
	var overlaps []Overlap
	reported := map[[2]*manifest.Artifact]bool{}
	report := func(a, b *manifest.Artifact, format string, args ...any) {
		if pair := [2]*manifest.Artifact{a, b}; !reported[pair] {
			reported[pair] = true
			overlaps = append(overlaps, Overlap{[2]string{a.Unit, b.Unit}, fmt.Sprintf("%s and %s ", title(a), title(b)) + fmt.Sprintf(format, args...)})
		}
	}
	names, paths := map[[2]string][]*manifest.Artifact{}, map[[2]string][]claim{}
	for i := range artifacts {
		a := &artifacts[i]
		name := [2]string{a.Output, a.Package}
		for _, b := range names[name] {
			if b.Component != a.Component {
				report(b, a, "have the same name. Give one of them a package_name, or a name in its package block.")
			}
		}
		names[name] = append(names[name], a)
		for _, file := range a.Files {
			place := [2]string{a.Output, file.Path}
			for _, b := range paths[place] {
				sameArch := a.Arch == b.Arch || a.Arch == stacks.All || b.Arch == stacks.All
				switch {
				case a.Role == stacks.Debug && file.SHA256 == b.file.SHA256: // Twin programs have one build ID.
				case sameArch && !excludeEachOther(a, b.Artifact):
					report(b.Artifact, a, "both install %s. Install it from one of them only, or under different names.", file.Path)
				case !sameArch && a.Package == b.Package && isMultiArchSame(a) && isMultiArchSame(b.Artifact) && (file.SHA256 != b.file.SHA256 || file.Link != b.file.Link):
					report(b.Artifact, a, "are Multi-Arch: same, but %s differs between them. Install it below $LIBDIR.", file.Path)
				}
			}
			paths[place] = append(paths[place], claim{a, file})
		}
	}
	return overlaps
}

func title(a *manifest.Artifact) string {
	if a.Component == "" {
		return fmt.Sprintf("%s:%s", a.Package, a.Arch)
	}
	return fmt.Sprintf("%s:%s (component %q)", a.Package, a.Arch, a.Component)
}

func excludeEachOther(a, b *manifest.Artifact) bool {
	if a.Role == stacks.Debug && b.Role == stacks.Debug {
		return a.Component == b.Component // Each depends on its own alternative.
	}
	return a.Alternative != "" && a.Alternative == b.Alternative
}

func isMultiArchSame(a *manifest.Artifact) bool {
	return strings.Contains(a.Index, "\nMulti-Arch: same\n")
}
