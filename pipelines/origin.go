package pipelines

import (
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/download"
)

// trace says in each finished package what it was made from. That stays out of the
// packaging's cache, so an edit that changes no package does not write it again.
func (r *run) trace(p *packaging) error {
	s := r.Matrix.Stack
	origin := manifest.Origin{Maintainer: s.Maintainer, License: s.License, Epoch: r.packer.Epoch.Unix(), BuildArch: r.Matrix.Machine}
	if p.unit != nil {
		origin.License = p.unit.Component.License
		for _, cell := range p.unit.Cells {
			if err := r.traceCell(&origin, cell); err != nil {
				return err
			}
		}
	}
	for _, pkg := range p.Packages {
		if pkg.Origin = origin; pkg.Role == stacks.Bundle {
			pkg.Origin.License = "" // Each bundled package has its own.
		}
	}
	return nil
}

func (r *run) traceCell(origin *manifest.Origin, cell *stacks.Cell) error {
	source, err := r.sourceOf(cell)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(origin.Sources, func(known manifest.Source) bool { return asText(known) == asText(source) }) {
		origin.Sources = append(origin.Sources, source)
	}
	c := cell.Component
	for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
		if slices.Contains(c.DependsOn, dep.Component) || slices.Contains(c.BuildWith, dep.Component) {
			origin.Builds = including(origin.Builds, manifest.Hashed{Name: dep.Name(), SHA256: r.builds[dep].installed.Ref.ID})
		}
	}
	root, err := r.toolchains.BuildRoot(cell)
	if err != nil {
		return err
	}
	origin.Roots = including(origin.Roots, root.ID())
	r.rootsLock.Lock()
	defer r.rootsLock.Unlock()
	if _, known := r.roots[root.ID()]; !known {
		listed := manifest.Root{Image: c.Toolchain.ImageDigest()}
		for _, p := range root.Packages() {
			listed.Packages = append(listed.Packages, manifest.DebianPackage{Name: p.Name, Version: p.Version, Arch: p.Arch, SHA256: p.SHA256, Repository: p.Repository})
		}
		r.roots[root.ID()] = listed
	}
	return nil
}

func including[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

func (r *run) sourceOf(cell *stacks.Cell) (manifest.Source, error) {
	written, opened := cell.Source, r.builds[cell].inputs.Source
	pin, err := r.pin(cell)
	source := manifest.Source{Kind: written.Kind, Commit: pin.Commit, Version: pin.Debian.Version}
	switch written.Kind {
	case stacks.FromPath:
		source.SHA256 = opened.Tree.ID
	case stacks.FromURL:
		source.Location, source.SHA256 = download.Redact(written.Location.Text), written.SHA256
	case stacks.FromGit:
		if source.Location = written.Written; strings.Contains(source.Location, "://") {
			source.Location = download.Redact(source.Location)
		}
	case stacks.FromDebian:
		source.Location = written.Location.Text
		for _, file := range pin.Debian.Files {
			source.Files = append(source.Files, manifest.Hashed{Name: path.Base(file.Path), SHA256: file.SHA256})
		}
	}
	for _, patch := range opened.Patches {
		source.Patches = append(source.Patches, manifest.Hashed{Name: patch.Name, SHA256: patch.Blob.Digest})
	}
	return source, err
}
