package pack

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// draft is a package that is ready to be written, in either format.
type draft struct {
	Package
	output   *stacks.Output
	about    stacks.About
	source   string // the name of the source package
	files    []file
	licences cache.Tree

	// For a .deb.
	multiArch                     string
	provides, conflicts, replaces []string
	ldconfig                      bool
	// For conda. A build string that is not fixed is made of words and the content.
	words         []string
	fixedBuild    string
	trackFeatures []string
	runExports    []string
}

func (p *Packer) newDraft(output *stacks.Output, arch stacks.Arch, unit, name string, role stacks.Role, about stacks.About) *draft {
	d := &draft{output: output, about: about, source: p.ownName("")}
	d.Slot = name
	d.Artifact = manifest.Artifact{
		Format: output.Format, Package: name, Version: p.debianVersion(about.Version), Role: role, Output: output.Name,
		Arch: arch, Variant: map[string]string{}, Layout: output.Layout.Name, Unit: unit, Default: true,
	}
	if output.Format == stacks.Conda {
		d.Version = about.Version.Conda()
	}
	return d
}

var roleWords = map[stacks.Role][2]string{
	stacks.Library: {"", "the shared library"},
	stacks.Program: {"programs", "the programs"},
	stacks.Dev:     {"development files", "the headers and other files for building against it"},
	stacks.GPUData: {"GPU code", "the GPU code that is loaded at run time"},
	stacks.Doc:     {"documentation", "the documentation"},
	stacks.Data:    {"data", "the data files"},
	stacks.Debug:   {"debug symbols", "the debug symbols"},
}

func (j *unitJob) draft(p *part) (*draft, error) {
	d := j.newDraft(j.Output, j.Arch, j.Name(), p.name, p.role, j.Component.About)
	d.source, d.Slot, d.Uses, d.System = j.Component.PackageName, p.slot, p.uses, p.system
	d.Component, d.Variant, d.CPU, d.GPUGroup = j.Component.Name, j.Variant.Map(), p.level(), p.group()
	d.Alternative, d.Depends, d.Waivers = p.alternative, p.depends, j.Component.Waivers
	d.Default = j.Variant.IsDefault() && p.role != stacks.Debug && (p.level() == stacks.Baseline || j.isConda() && p.level().X86() != 0)
	if slices.ContainsFunc(p.files, func(f file) bool { return f.info.Kind == binary.SPIRV }) {
		d.SPIRV = j.builds[0].SPIRV
	}
	var err error
	if d.licences, err = j.licences(); err != nil {
		return nil, err
	}
	forwarders, err := j.forwarders(p)
	d.files = slices.Concat(p.files, forwarders)

	choices := slices.DeleteFunc(append(j.Variant.Values(), p.group(), string(p.level())), func(word string) bool { return word == "" })
	if j.isConda() {
		d.words = slugs(choices)
		if slices.ContainsFunc(j.flavours[0].files, func(f file) bool { return f.library != "" }) && p.slot == j.Component.PackageName {
			d.runExports = []string{compatible(p.name, d.Version)}
		}
		return d, err
	}
	words := roleWords[p.role]
	if kinds := slices.DeleteFunc(append([]string{words[0]}, choices...), func(word string) bool { return word == "" }); len(kinds) > 0 {
		d.about.Summary += " (" + strings.Join(kinds, ", ") + ")"
	}
	d.about.Description = cmp.Or(strings.TrimSpace(d.about.Description), fmt.Sprintf("%s is part of the %s stack.", j.Component.Name, j.Stack.Name)) +
		"\n\nThis package holds " + words[1] + "."
	j.relateAlternatives(d, p)
	d.multiArch = j.multiArch(p, d.files)
	d.ldconfig = j.Output.Layout.Base == stacks.BaseUsr && slices.ContainsFunc(p.files, func(f file) bool { return f.library != "" && f.role == stacks.Library })
	return d, err
}

func (j *unitJob) relateAlternatives(d *draft, p *part) {
	taken := slices.Clone(p.replaces)
	if j.Output.Layout.Base == stacks.BaseOpt {
		taken = nil // Under /opt it stands beside Debian's.
	}
	if p.alternative != "" {
		taken = append(taken, p.alternative)
		if forGroup := anyVariant(p.alternative, p.group(), p.group()); len(j.Variant) > 0 && forGroup != p.alternative {
			taken = append(taken, forGroup)
		}
	}
	for _, name := range taken {
		if name != p.name {
			d.provides = append(d.provides, fmt.Sprintf("%s (= %s)", name, d.Version))
			d.conflicts, d.replaces = append(d.conflicts, name), append(d.replaces, name)
		}
	}
}

// multiArch says "same" only where all arches are sure to agree on each path that
// they share: that is so of a file that is copied from the source as it is.
func (j *unitJob) multiArch(p *part, files []file) string {
	switch {
	case p.debugOf != nil:
		if j.multiArch(p.debugOf, p.debugOf.files) == "same" {
			return "same"
		}
		return ""
	case p.role == stacks.Program || p.role == stacks.Doc:
		return "foreign"
	case j.Arch == stacks.All:
		if len(p.system) == 0 && len(j.deps) == 0 {
			return "foreign"
		}
		return ""
	}
	inSource := map[cache.Digest]bool{}
	for _, entry := range j.source {
		inSource[entry.Digest] = true
	}
	differs := func(f file) bool {
		return !strings.Contains(f.Path, j.Arch.Triplet()) && f.Kind == cache.File && !inSource[f.Digest]
	}
	switch {
	case j.Output.Layout.Multiarch && !slices.ContainsFunc(files, differs):
		return "same"
	case p.role == stacks.Data && !slices.ContainsFunc(files, func(f file) bool { return strings.Contains(f.Path, j.Arch.Triplet()) }):
		return "foreign"
	}
	return ""
}

var dashedSONAME = regexp.MustCompile(`^(.+)-(\d[^-]*)\.so$`)

// shlibs lets packages that debhelper builds compute their dependency on this one.
func (d *draft) shlibs() []string {
	var lines []string
	for _, f := range d.files {
		match := versionedSONAME.FindStringSubmatch(f.library)
		if match == nil {
			match = dashedSONAME.FindStringSubmatch(f.library)
		}
		if match != nil && f.role == stacks.Library {
			lines = append(lines, fmt.Sprintf("%s %s %s (>= %s)", path.Base(match[1]), match[2], cmp.Or(d.Alternative, d.Package.Package), d.about.Version.Debian()))
		}
	}
	return sorted(lines)
}
