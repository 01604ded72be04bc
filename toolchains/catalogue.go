package toolchains

import (
	"path"
	"slices"
	"sync"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// Catalogue knows the files of every Debian package that a toolchain has pinned
// for one target: what a user's machine may hold beside the stack.
type Catalogue struct {
	// ID changes with the set of packages.
	ID cache.Digest
	// Load downloads the packages if need be.
	Load func() (*Installed, error)
}

// Installed is a loaded Catalogue.
type Installed struct {
	target stacks.Arch
	byName map[string]*Package
	owners map[string]*Package
	files  cache.Tree
}

// Package is an unpacked Debian package.
type Package struct {
	Name, Version string
	// ForTarget is false for a tool of the build machine in a cross build.
	ForTarget bool
	debian.Contents
}

type catalogueID struct {
	toolchain *stacks.Toolchain
	target    stacks.Arch
}

// Catalogue returns the catalogue of a toolchain for a target.
func (s *Set) Catalogue(t *stacks.Toolchain, target stacks.Arch) (*Catalogue, error) {
	return s.catalogues.Do(catalogueID{t, target}, func() (*Catalogue, error) {
		var members []member
		seen := map[*Root]bool{}
		for _, cell := range s.matrix.Cells {
			if cell.Component.Toolchain != t || cell.Machine != target {
				continue
			}
			roots, err := s.rootsOf(cell)
			if err != nil {
				return nil, err
			}
			for _, root := range roots {
				if !seen[root] {
					seen[root], members = true, append(members, root.members...)
				}
			}
		}
		members = slices.DeleteFunc(members, func(m member) bool { return m.Name == looseFiles })
		// The target's packages come last, so that they own a path that both arches have.
		members = sortedSet(members, func(m member) string { return map[bool]string{false: "0", true: "1"}[m.foreign] + m.Name })
		key := cache.NewKey("catalogue")
		for _, m := range members {
			key.Add("package", m.SHA256.String())
		}
		return &Catalogue{key.ID(), sync.OnceValues(func() (*Installed, error) { return s.install(t, target, members) })}, nil
	})
}

func (s *Set) install(t *stacks.Toolchain, target stacks.Arch, members []member) (*Installed, error) {
	contents, err := s.unpackAll(t, members)
	if err != nil {
		return nil, err
	}
	in := &Installed{target: target, byName: map[string]*Package{}, owners: map[string]*Package{}}
	var entries []cache.Entry
	for i, m := range members {
		p := &Package{Name: m.Name, Version: m.Version, ForTarget: m.foreign || target == s.machine || m.Arch == string(stacks.All), Contents: contents[i]}
		in.byName[p.Name] = p
		for _, entry := range p.Data {
			if entry.Kind != cache.EmptyDir {
				in.owners[entry.Path], entries = p, append(entries, entry)
			}
		}
	}
	if entries, err = s.addSystemFiles(entries); err != nil {
		return nil, err
	}
	in.files, err = throughLinks(nil, entries)
	return in, err
}

// Named returns the package with this name, or nil.
func (in *Installed) Named(name string) *Package { return in.byName[name] }

// Owner returns the package that ships a path, or nil.
func (in *Installed) Owner(name string) *Package { return in.owners[name] }

// File returns the file that a path leads to.
func (in *Installed) File(name string) (cache.Entry, bool) {
	entry, found := in.files.Resolve(name)
	return entry, found && entry.Kind == cache.File
}

// Below returns the files in a folder, at any depth.
func (in *Installed) Below(dir string) cache.Tree { return in.files.Below(dir) }

// Library returns the package whose file the target's loader would take for a
// SONAME, looking in dirs first, and that file. The package is nil if there is none.
func (in *Installed) Library(soname string, dirs ...string) (*Package, cache.Entry) {
	system := path.Join("usr/lib", in.target.Triplet())
	// BLAS and LAPACK reach the system's folder only through alternatives.
	for _, dir := range slices.Concat(dirs, []string{system, "usr/lib", system + "/blas", system + "/lapack"}) {
		if file, found := in.File(path.Join(dir, soname)); found {
			if owner := in.owners[file.Path]; owner != nil && owner.ForTarget {
				return owner, file
			}
		}
	}
	return nil, cache.Entry{}
}

// Relation returns what a package that uses these symbols of a library depends on.
func (p *Package) Relation(store *cache.Store, soname string, symbols []string) (string, error) {
	var texts [2][]byte
	for i, name := range []string{"symbols", "shlibs"} {
		if entry, found := p.Control.Lookup(name); found {
			var err error
			if texts[i], err = store.Bytes(entry.Blob); err != nil {
				return "", err
			}
		}
	}
	if relation, found := debian.ParseShlibs(texts[0], texts[1]).Dependency(soname, symbols); found {
		return relation, nil
	}
	return p.Name + " (>= " + p.Version + ")", nil
}
