package pack

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/audit"
	"example.org/stackbuild/pipelines/conda"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/tune"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
	"example.org/stackbuild/toolchains/debian"
)

// TestPrefix is where tests find a conda environment. It is not the folder that
// the packages were built for, so a test also shows that they relocate.
const TestPrefix = "/opt/environment"

// write writes a package, and returns it with the files that were read back from it.
func (p *Packer) write(ctx context.Context, d *draft) (*Package, []audit.File, error) {
	entries := make([]cache.Entry, len(d.files))
	for i, f := range d.files {
		entries[i] = f.Entry
	}
	tree, err := cache.NewTree(entries)
	if err != nil {
		return nil, nil, err
	}
	pkg := d.Package
	pkg.Depends = append([]string{}, d.Depends...)
	pkg.Blob, err = p.Store.Write(false, func(w io.Writer) (err error) {
		if w = (interruptible{ctx, w}); d.Format == stacks.Conda {
			return p.writeConda(w, d, &pkg, tree)
		}
		return p.writeDeb(w, d, &pkg, tree)
	})
	if err != nil {
		return nil, nil, err
	}
	pkg.Path, pkg.SHA256, pkg.Size = path.Join(d.output.Name, pkg.Path), pkg.Blob.Digest, pkg.Blob.Size

	packed, installed, err := p.readBack(&pkg)
	if err != nil {
		return nil, nil, fmt.Errorf("%s cannot be read back: %w", pkg.Path, cmp.Or(p.Store.Check(pkg.Blob), err))
	}
	for _, entry := range tree {
		if back, _ := packed.Lookup(entry.Path); back.Kind != entry.Kind || back.Blob != entry.Blob {
			return nil, nil, fmt.Errorf("%s did not come back from %s as it went in", stacks.Shown(entry.Path), pkg.Path)
		}
	}
	if pkg.Installed, err = p.Store.SaveTree(installed); err != nil {
		return nil, nil, err
	}
	files, err := p.describe(d, &pkg, packed)
	return &pkg, files, err
}

type interruptible struct {
	ctx context.Context
	io.Writer
}

func (w interruptible) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

// describe fills in the manifest's files from what was read back.
func (p *Packer) describe(d *draft, pkg *Package, packed cache.Tree) ([]audit.File, error) {
	planned := map[string]file{}
	for _, f := range d.files {
		planned[f.Path] = f
	}
	var files []audit.File
	pkg.Files, pkg.GPUTargets = []manifest.File{}, []gfx.Target{}
	for _, entry := range packed.Filter(func(e cache.Entry) bool { return e.Kind != cache.EmptyDir }) {
		info, err := p.info(entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stacks.Shown(entry.Path), err)
		}
		f, ours := planned[entry.Path]
		if !ours {
			f.role = stacks.Doc
		}
		targets := append([]gfx.Target{}, info.Targets()...)
		pkg.Files = append(pkg.Files, manifest.File{
			Path: stacks.Shown(entry.Path), Role: f.role, Kind: info.Kind, Link: entry.Target, SHA256: entry.Digest, Size: entry.Size,
			SONAME: info.SONAME, CPU: f.level, GPUTargets: targets, GPUBytes: info.BytesPerTarget(), GPUHashes: info.HashPerTarget(),
		})
		pkg.GPUTargets = append(pkg.GPUTargets, targets...)
		files = append(files, audit.File{Entry: entry, Info: info, Shown: stacks.Shown(entry.Path)})
	}
	slices.SortFunc(pkg.GPUTargets, gfx.Compare)
	pkg.GPUTargets = slices.Compact(pkg.GPUTargets)
	return files, nil
}

// readBack returns a package's files as they are packed, and as a test finds them.
func (p *Packer) readBack(pkg *Package) (packed, installed cache.Tree, err error) {
	file, err := os.Open(p.Store.Path(pkg.Blob))
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if pkg.Format == stacks.Deb {
		contents, err := debian.Unpack(p.Store, file, nil)
		return contents.Data, contents.Data, err
	}
	contents, err := conda.Unpack(p.Store, file, pkg.Blob.Size)
	if err != nil {
		return nil, nil, err
	}
	installed, err = contents.InstallAt(p.Store, TestPrefix)
	return contents.Files.Under(stacks.CondaPrefix[1:]), installed.Under(TestPrefix[1:]), err
}

var sections = map[stacks.Role]string{
	stacks.Library: "libs", stacks.Dev: "libdevel", stacks.GPUData: "libs", stacks.Doc: "doc", stacks.Debug: "debug", stacks.Meta: "metapackages",
}

func (p *Packer) writeDeb(w io.Writer, d *draft, pkg *Package, tree cache.Tree) error {
	out := deb.Package{
		Name: pkg.Package, Version: pkg.Version, Arch: string(pkg.Arch), Source: d.source, Maintainer: p.Stack.Maintainer,
		Section: sections[pkg.Role], Homepage: d.about.Homepage, MultiArch: d.multiArch, Summary: d.about.Summary, Description: d.about.Description,
		Depends: pkg.Depends, Provides: d.provides, Conflicts: d.conflicts, Replaces: d.replaces,
		Shlibs: d.shlibs(), Ldconfig: d.ldconfig, Time: p.Epoch,
	}
	for _, f := range d.files {
		if tune.IsSelector(f.Path) {
			out.Scripts = tune.DebianScripts("/" + f.Path)
		}
		if pkg.Role == stacks.Debug {
			out.BuildIDs = append(out.BuildIDs, f.info.BuildID)
		} else {
			out.GPUTargets = sorted(append(out.GPUTargets, stacks.GFXNames(f.info.Targets())...))
		}
	}
	docs, err := p.debDocs(d)
	if err != nil {
		return err
	}
	if out.Files, err = cache.NewTree(docs, tree); err != nil {
		return err
	}
	pkg.Path = out.Path()
	md5Sum, sha1Sum := md5.New(), sha1.New()
	pkg.Index, err = deb.Write(p.Store, io.MultiWriter(w, md5Sum, sha1Sum), out)
	pkg.MD5, pkg.SHA1 = hex.EncodeToString(md5Sum.Sum(nil)), hex.EncodeToString(sha1Sum.Sum(nil))
	return err
}

func (p *Packer) debDocs(d *draft) (cache.Tree, error) {
	name := d.Package.Package
	if d.Role == stacks.Debug { // As debhelper does.
		return cache.Tree{{Path: "usr/share/doc/" + name, Kind: cache.Symlink, Target: strings.TrimSuffix(name, "-dbgsym")}}, nil
	}
	docs := deb.Docs{
		Package: name, Source: d.source, Version: d.Version, Maintainer: p.Stack.Maintainer, Homepage: d.about.Homepage,
		License: d.about.License, Copyright: d.about.Copyright, Overrides: d.overrides(), Time: p.Epoch,
	}
	for _, entry := range d.licences {
		text, err := p.Store.Bytes(entry.Blob)
		if err != nil {
			return nil, err
		}
		docs.LicenseTexts = append(docs.LicenseTexts, string(text))
	}
	return deb.DocFiles(p.Store, docs)
}

// levelRanks are what conda-forge adds to a build number, so that the highest level that fits wins.
var levelRanks = map[int]int{2: 100, 3: 300, 4: 400}

func (p *Packer) writeConda(w io.Writer, d *draft, pkg *Package, tree cache.Tree) (err error) {
	number := p.Stack.Revision*1000 + levelRanks[pkg.CPU.X86()]
	// Installers keep packages by name, so other content must have another.
	content := cache.NewKey("build").Add("files", tree.Digest().String()).Add("depends", pkg.Depends...).ID().String()
	words := strings.Join(append(d.words, ""), "_")
	if pkg.Build = d.fixedBuild; pkg.Build == "" {
		pkg.Build = fmt.Sprintf("%.36sh%.7s_%d", words, content, number)
	}
	out := conda.Package{
		Name: pkg.Package, Version: pkg.Version, Build: pkg.Build, BuildNumber: number, Subdir: conda.Subdir(string(pkg.Arch)),
		Depends: pkg.Depends, TrackFeatures: d.trackFeatures, RunExports: d.runExports,
		License: d.about.License, Summary: d.about.Summary, Description: d.about.Description, Homepage: d.about.Homepage, Licenses: d.licences,
		Placeholder: stacks.CondaPrefix, Files: tree.Sub(stacks.CondaPrefix[1:]), Time: p.Epoch,
	}
	pkg.Path = out.Path()
	pkg.Index, err = conda.Write(p.Store, w, out)
	return err
}
