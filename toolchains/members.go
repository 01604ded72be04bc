package toolchains

import "example.org/stackbuild/toolchains/debian"

// Packages returns those whose files are in the root, lowest layer first.
func (r *Root) Packages() []*debian.Package {
	var packages []*debian.Package
	for _, m := range r.members {
		if !m.withheld && m.Name != looseFiles {
			packages = append(packages, m.Package)
		}
	}
	return packages
}
