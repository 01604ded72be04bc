package pack

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/stacks"
)

// offer is a package of this unit or of a dependency, as far as others depend on it.
type offer struct {
	slot, name, alternative, version string
	role                             stacks.Role
	group                            string
	libraries                        []string
	unit                             *stacks.Unit
}

func (j *unitJob) offers() []offer {
	var offers []offer
	for _, p := range j.parts {
		o := offer{slot: p.slot, name: p.name, alternative: p.alternative, version: j.version(), role: p.role, group: p.group(), unit: j.Unit}
		for _, f := range p.files {
			if f.info.Kind == binary.Library {
				o.libraries = append(o.libraries, cmp.Or(f.info.SONAME, path.Base(f.Path)))
			}
		}
		offers = append(offers, o)
	}
	for _, dep := range j.deps {
		for _, p := range dep.Packages {
			o := offer{slot: p.Slot, name: p.Package, alternative: p.Alternative, version: p.Version, role: p.Role, group: p.GPUGroup, unit: dep.Unit}
			for _, f := range p.Files {
				if f.Kind == binary.Library {
					o.libraries = append(o.libraries, cmp.Or(f.SONAME, path.Base(f.Path)))
				}
			}
			offers = append(offers, o)
		}
	}
	return slices.DeleteFunc(offers, func(o offer) bool { return o.role == stacks.Debug })
}

func (j *unitJob) version() string {
	if j.isConda() {
		return j.Component.Version.Conda()
	}
	return j.debianVersion(j.Component.Version)
}

// relate works out what each part depends on.
func (j *unitJob) relate() error {
	offers := j.offers()
	for _, p := range j.parts {
		if p.debugOf != nil {
			p.depends = []string{fmt.Sprintf("%s (= %s)", p.debugOf.name, j.version())}
			continue
		}
		for _, o := range offers {
			if o.slot != p.slot && j.needsByRole(p, o, offers) {
				p.uses = append(p.uses, o.slot)
			}
		}
		if err := j.relateLibraries(p, offers); err != nil {
			return err
		}
		if err := j.relateHeaders(p); err != nil {
			return err
		}
		j.relateDeclared(p, offers)
		p.uses, p.system = sorted(p.uses), deb.MergeRelations(p.system...)
		for _, slot := range p.uses {
			p.depends = append(p.depends, j.relation(p, slot, offers)...)
		}
		// A nested layout's set-up is for one arch's loader, which a package with no arch cannot name.
		if support := j.supportName(j.Output); support != "" && (j.Arch != stacks.All || !j.Output.Layout.Nested) {
			p.uses, p.depends = append(p.uses, support), append(p.depends, support)
		}
		if j.isConda() {
			p.depends = strongest(append(p.depends, j.choices(p)...))
		} else {
			p.depends = deb.MergeRelations(append(p.depends, p.system...)...)
		}
	}
	return nil
}

func sorted(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// needsByRole covers what no binary records: kernels and data that are loaded by
// name, and the libraries and programs that a CMake export names.
func (j *unitJob) needsByRole(p *part, o offer, offers []offer) bool {
	own := o.unit == j.Unit
	has := func(role stacks.Role) bool {
		return slices.ContainsFunc(offers, func(other offer) bool { return other.unit == o.unit && other.role == role })
	}
	switch {
	case !own && !slices.Contains(j.Component.DependsOn, o.unit.Component), o.role == stacks.Doc:
		return false
	case o.slot == p.slot+"-code" || p.slot == o.slot+"-code":
		return true
	case j.isConda() && own:
		return strings.HasSuffix(p.slot, "-code") && slices.ContainsFunc(offers, func(other offer) bool { return other.slot == o.slot && other.group == p.group() })
	case j.isConda():
		return !p.sideBySide && o.slot == o.unit.Component.PackageName
	case p.sideBySide && own:
		return o.slot == p.stem // What all groups have alike.
	case p.role == stacks.Doc, p.role == stacks.GPUData && (own || o.role != stacks.GPUData):
		return false
	case p.role == stacks.Dev:
		return own || o.role == stacks.Dev || !has(stacks.Dev)
	case o.role == stacks.GPUData || o.role == stacks.Data:
		return true
	}
	return !own && (o.role == stacks.Library || o.role == stacks.Program && !has(stacks.Library))
}

// relation spells a dependency on a slot. A package for one gfx group wants the
// same group; any other takes whichever its user has chosen.
func (j *unitJob) relation(p *part, slot string, offers []offer) []string {
	offers = slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return o.slot != slot || p.byGroup && o.group != "" && o.group != p.group()
	})
	if len(offers) == 0 {
		return nil
	}
	first := offers[0]
	if j.isConda() {
		if first.unit == j.Unit {
			// Halves of one build must be of one revision. The gap in the pattern is the CPU level's rank.
			return []string{fmt.Sprintf("%s ==%s *_%d*00", first.name, first.version, j.Stack.Revision)}
		}
		return []string{compatible(first.name, first.version)}
	}
	operator := ">="
	if first.unit == j.Unit {
		operator = "="
	}
	var names []string
	for _, o := range offers {
		names = append(names, o.name)
	}
	if slices.ContainsFunc(first.unit.Variant, func(c stacks.Chosen) bool { return j.Variant.Map()[c.Axis] == "" }) {
		names = append(names, anyVariant(first.alternative, first.group, p.group()))
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%s %s)", name, operator, first.version)
	}
	return []string{strings.Join(names, " | ")}
}

// anyVariant returns the name that all variants of a package provide: those for
// one gfx group if the package is for one and one is wanted, and else all.
func anyVariant(alternative, group, wanted string) string {
	if group == "" || wanted == "" || strings.HasSuffix(alternative, "-"+group) {
		return alternative
	}
	return alternative + "-" + group
}

// compatible allows later versions up to the next major one.
func compatible(name, version string) string {
	major, _ := strconv.Atoi(version[:strings.IndexFunc(version+".", func(r rune) bool { return r < '0' || r > '9' })])
	return fmt.Sprintf("%s >=%s,<%d.0a0", name, version, major+1)
}

// choices ties a conda package to the mutexes of what sets it apart.
func (j *unitJob) choices(p *part) []string {
	var specs []string
	choose := func(axis, value string) { specs = append(specs, j.mutexName(axis)+" * "+stacks.Slug(value)) }
	for _, chosen := range j.Variant {
		choose(chosen.Axis, chosen.Value)
	}
	if p.byGroup && !p.sideBySide {
		choose("gfx", p.group())
	}
	if level := p.level(); level.X86() != 0 {
		specs = append(specs, fmt.Sprintf("_x86_64-microarch-level >=%d", level.X86()))
	} else if p.byLevel && j.Arch == stacks.ARM64 {
		choose("cpu", level.String())
	}
	return specs
}

func (j *unitJob) relateDeclared(p *part, offers []offer) {
	for _, role := range stacks.Roles {
		if p.role != role && !slices.ContainsFunc(p.files, func(f file) bool { return f.role == role }) {
			continue
		}
		rule := j.Component.Packages[role]
		if j.isConda() {
			p.depends = append(p.depends, rule.CondaDepends...)
		}
		for _, relation := range stacks.Texts(rule.Depends) {
			name, _, _ := strings.Cut(relation, " ")
			switch i := slices.IndexFunc(offers, func(o offer) bool { return o.slot == name+j.sideBySideSuffix(j.Output) }); {
			case i >= 0 && offers[i].slot != p.slot:
				p.uses = append(p.uses, offers[i].slot)
			case !j.Stack.MayOwn(relation):
				p.system = append(p.system, relation)
			case !j.isConda() && i < 0:
				p.depends = append(p.depends, relation)
			}
		}
	}
}
