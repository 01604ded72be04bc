package pack

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// NeedsBundle reports whether any of some packages depends on the bundled libraries.
func (p *Packer) NeedsBundle(packages []*Package) bool {
	return slices.ContainsFunc(packages, func(pkg *Package) bool { return slices.Contains(pkg.Uses, p.bundleName()) })
}

// Install returns what a user of one build gets: the wanted packages and, from
// the available ones, those that they depend on.
func (p *Packer) Install(output *stacks.Output, cell *stacks.Cell, wanted, available []*Package) recipe.Installation {
	var chosen []*Package
	filled := map[string]bool{}
	var take func(slot string)
	take = func(slot string) {
		if pkg := bestFit(cell, slot, slices.Concat(wanted, available)); pkg != nil && !filled[slot] {
			filled[slot], chosen = true, append(chosen, pkg)
			for _, slot := range pkg.Uses {
				take(slot)
			}
		}
	}
	for _, pkg := range wanted {
		if pkg.Role != stacks.Debug {
			take(pkg.Slot)
		}
	}

	in := recipe.Installation{}
	switch output.Layout.Base {
	case stacks.BaseConda:
		in.Prefix = TestPrefix
		in.Scripts = []string{path.Join(TestPrefix, p.activationScript("activate"))}
	case stacks.BaseOpt:
		in.Scripts = []string{path.Join(cell.Dirs.Prefix, environmentScript)}
	}
	var system []string
	var files []manifest.File
	for _, pkg := range chosen {
		in.Packages = append(in.Packages, step.Input{Label: "package " + pkg.Package, At: "/", Tree: p.installedTree(pkg)})
		system = append(system, pkg.System...)
		files = append(files, pkg.Files...)
	}
	in.Programs = programs(files, in.Prefix)
	for _, relation := range sorted(system) {
		in.System = append(in.System, stacks.Word{Text: relation, Range: cell.Component.Range})
	}
	return in
}

// bestFit prefers the cell's own gfx group and CPU level, and else the first.
func bestFit(cell *stacks.Cell, slot string, packages []*Package) (best *Package) {
	fit := func(pkg *Package) (score int) {
		if cell.Group != nil && pkg.GPUGroup == cell.Group.Name {
			score += 2
		}
		if pkg.CPU == cell.CPU {
			score++
		}
		return score
	}
	for _, pkg := range packages {
		if pkg.Slot == slot && (best == nil || fit(pkg) > fit(best)) {
			best = pkg
		}
	}
	return best
}

// programs returns the compiled programs that are on PATH, and the links to them.
func programs(files []manifest.File, prefix string) []string {
	compiled := map[string]bool{}
	for _, f := range files {
		compiled[path.Join("/", prefix, f.Path)] = f.Kind == binary.Program
	}
	var paths []string
	for _, f := range files {
		name := path.Join("/", prefix, f.Path)
		if strings.HasSuffix(path.Dir(name), "bin") && (compiled[name] || f.Link != "" && (compiled[f.Link] || compiled[path.Join(path.Dir(name), f.Link)])) {
			paths = append(paths, name)
		}
	}
	return paths
}

func (p *Packer) installedTree(pkg *Package) cache.Ref {
	return cache.Ref{ID: pkg.Installed, Load: func(context.Context) (cache.Tree, error) {
		if tree, ok := p.Store.Tree(pkg.Installed); ok {
			return tree, nil
		}
		_, tree, err := p.readBack(pkg)
		return tree, err
	}}
}
