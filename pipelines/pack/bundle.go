package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// Bundle returns the conda package of the outside libraries that an output carries
// along, with all that they need but for what the stack builds or conda must provide.
func (p *Packer) Bundle(ctx context.Context, output *stacks.Output, arch stacks.Arch, units []Dependency) (Packed, error) {
	b := bundler{Packer: p, output: output, own: map[string]*Package{}, libraries: map[string]cache.Entry{}, owners: map[string]*toolchains.Package{}}
	var catalogues []*toolchains.Catalogue
	var inputs []string
	for _, u := range units {
		catalogue, err := p.Toolchains.Catalogue(u.Unit.Component.Toolchain, arch)
		if err != nil {
			return Packed{}, err
		}
		if !slices.Contains(catalogues, catalogue) {
			catalogues, inputs = append(catalogues, catalogue), append(inputs, catalogue.ID.String())
		}
		for _, pkg := range u.Packages {
			for _, f := range pkg.Files {
				if f.SONAME != "" && b.own[f.SONAME] == nil {
					b.own[f.SONAME], inputs = pkg, append(inputs, f.SONAME, pkg.Package, pkg.Version)
				}
			}
		}
	}
	return p.stackWide(ctx, stacks.Bundle, output, arch, inputs, func(newDraft func(name, summary string) *draft) ([]*draft, error) {
		b.draft = newDraft(p.bundleName(), "Outside libraries that the "+p.Stack.Name+" stack needs")
		for _, catalogue := range catalogues {
			installed, err := catalogue.Load()
			if err != nil {
				return nil, err
			}
			b.installed = append(b.installed, installed)
		}
		for _, soname := range output.Bundle {
			if b.own[soname.Text] != nil {
				continue
			}
			if from, _, _ := b.find(soname.Text, binary.Info{}); from == nil {
				return nil, p.Stack.Problem(soname.Range, "Nothing to bundle", "No locked package for %s has %s. %s Its package must be in libraries.", arch, soname.Text, stacks.Suggest(soname.Text, b.sonames(arch)))
			}
			if err := b.add(soname.Text, binary.Info{}); err != nil {
				return nil, err
			}
		}
		b.Depends, b.System, b.Uses = strongest(b.Depends), deb.MergeRelations(b.System...), sorted(b.Uses)
		return []*draft{b.draft}, errors.Join(b.addLicences(), b.relink(ctx, units[0].Unit.Component.Toolchain))
	})
}

type bundler struct {
	*Packer
	*draft
	output    *stacks.Output
	installed []*toolchains.Installed
	own       map[string]*Package    // the stack's libraries, by SONAME
	libraries map[string]cache.Entry // by SONAME
	owners    map[string]*toolchains.Package
}

func (b *bundler) find(soname string, user binary.Info) (*toolchains.Installed, *toolchains.Package, cache.Entry) {
	for _, installed := range b.installed {
		if owner, entry := installed.Library(soname, absoluteRunPaths(user)...); owner != nil {
			return installed, owner, entry
		}
	}
	return nil, nil, cache.Entry{}
}

func (b *bundler) sonames(arch stacks.Arch) []string {
	var names []string
	for _, installed := range b.installed {
		for _, entry := range installed.Below(path.Join("usr/lib", arch.Triplet())) {
			names = append(names, path.Base(entry.Path))
		}
	}
	return names
}

// add takes in a library that user needs.
func (b *bundler) add(soname string, user binary.Info) error {
	if pkg := b.own[soname]; pkg != nil {
		b.Uses, b.Depends = append(b.Uses, pkg.Slot), append(b.Depends, compatible(pkg.Package, pkg.Version))
		return nil
	}
	_, owner, entry := b.find(soname, user)
	if owner == nil {
		return fmt.Errorf("the bundled %s needs %s, which no locked package has. Add its package to libraries", user.SONAME, soname)
	}
	_, named := b.output.Providers[soname]
	if owner.Name == glibcPackage || named || compilerRuntimes[soname] != "" && !slices.Contains(stacks.Texts(b.output.Bundle), soname) {
		relation, err := owner.Relation(b.Store, soname, symbolsOf(user, soname))
		provider, _ := condaProvider(b.output, owner, soname, relation)
		b.System, b.Depends = append(b.System, relation), append(b.Depends, provider)
		return err
	}
	if _, added := b.libraries[soname]; added {
		return nil
	}
	b.libraries[soname], b.owners[owner.Name] = entry, owner
	info, err := b.info(entry)
	for _, needed := range info.Needed {
		err = cmp.Or(err, b.add(needed, info))
	}
	return err
}

func (b *bundler) addLicences() error {
	var licences []cache.Entry
	names := slices.Sorted(maps.Keys(b.owners))
	for _, name := range names {
		for _, installed := range b.installed {
			if entry, found := installed.File(path.Join("usr/share/doc", name, "copyright")); found {
				entry.Path = name + ".copyright"
				licences = append(licences, entry)
			}
		}
	}
	var err error
	b.licences, err = cache.NewTree(licences)
	// Their terms bind whoever gets the files, so they are installed too.
	for _, entry := range b.licences.Under(path.Join(stacks.CondaPrefix[1:], "share/licenses", b.bundleName())) {
		b.files = append(b.files, file{Entry: entry, role: stacks.Doc})
	}
	b.about.License = "LicenseRef-Debian-packages"
	b.about.Description = "From these Debian packages, whose licences are included:"
	for _, name := range names {
		b.about.Description += "\n" + name + " " + b.owners[name].Version
		b.Bundled = append(b.Bundled, manifest.DebianPackage{Name: name, Version: b.owners[name].Version})
	}
	return err
}

// relink lets the libraries find each other and the environment's, and then checks
// that the edit has changed nothing else.
func (b *bundler) relink(ctx context.Context, t *stacks.Toolchain) error {
	root, err := b.Toolchains.EditingRoot(t)
	if err != nil || len(b.libraries) == 0 {
		return err
	}
	var before cache.Tree
	for _, soname := range slices.Sorted(maps.Keys(b.libraries)) {
		before = append(before, cache.Entry{Path: soname, Blob: b.libraries[soname].Blob})
	}
	const runPath = "$ORIGIN:$ORIGIN/../.."
	script := `for library in *; do patchelf --force-rpath --set-rpath "$0" --output ` + spec.Destdir + `/"$library" "$library"; done`
	result, err := b.Runner.Run(ctx, step.Step{
		Layers: root.Layers, Inputs: []step.Input{{Label: "libraries", At: spec.Source, Tree: before.Ref()}},
		Spec: spec.Spec{Env: []string{"PATH=/usr/bin", "HOME=/root"}, Commands: []spec.Command{{Dir: spec.Source, Argv: []string{"sh", "-ec", script, runPath}}}},
	})
	if err != nil {
		return err
	}
	for _, entry := range result.Files {
		was, _ := b.info(b.libraries[entry.Path]) // add has read it.
		is, err := b.info(entry)
		if err != nil || strings.Join(is.RunPaths, ":") != runPath || encode(is.Bundles) != encode(was.Bundles) || !slices.Equal(is.Needed, was.Needed) {
			return errors.Join(fmt.Errorf("setting the run path of %s has damaged it; name a conda package for it in providers instead", entry.Path), err)
		}
		entry.Path = path.Join(stacks.CondaPrefix[1:], b.Stack.BundleDir(), entry.Path)
		b.files = append(b.files, file{Entry: entry, info: is, role: stacks.Library})
	}
	return nil
}
