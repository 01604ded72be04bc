package pack

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// part is a package that is being planned.
type part struct {
	stem string // its name, before any suffix for what sets it apart
	slot string
	role stacks.Role
	// byGroup and byLevel say that the unit has other parts in this slot, for other flavours.
	byGroup, byLevel bool
	flavour          *flavour // the first that it serves
	// sideBySide parts of one slot can be installed together.
	sideBySide bool
	files      []file
	debugOf    *part

	name, alternative string
	uses, system      []string
	depends           []string
	replaces          []string // Debian packages
}

func (p *part) serves(f *flavour) bool {
	return (!p.byGroup || p.flavour.group == f.group) && (!p.byLevel || p.flavour.level == f.level)
}

func (p *part) group() string {
	if p.byGroup {
		return p.flavour.group
	}
	return ""
}

func (p *part) level() stacks.Level {
	if p.byLevel {
		return p.flavour.level
	}
	return stacks.Baseline
}

// stem is a set of files that belong in one package, in each flavour.
type stem struct {
	role  stacks.Role
	files map[*flavour][]file
}

// split makes the parts: one for each stem, or one for each flavour where those differ.
func (j *unitJob) split() error {
	stems := map[string]*stem{}
	stemOf := j.stemNamer()
	loose := map[string][]file{} // by group
	counts := j.groupsWith()
	for _, f := range j.flavours {
		for _, each := range f.files {
			if j.isLoose(f, each, counts) {
				if f.level == stacks.Baseline {
					loose[f.group] = append(loose[f.group], each)
				}
				continue
			}
			name, role := stemOf(each)
			if stems[name] == nil {
				stems[name] = &stem{role, map[*flavour][]file{}}
			}
			stems[name].files[f] = append(stems[name].files[f], each)
		}
	}
	if err := j.addLoose(loose); err != nil {
		return err
	}
	if j.isConda() && len(stems) == 0 {
		stems[j.Component.PackageName] = &stem{role: stacks.GPUData}
	}
	for _, name := range slices.Sorted(maps.Keys(stems)) {
		if err := j.addStem(name, stems[name], j.isConda() && len(loose) > 0); err != nil {
			return err
		}
	}
	j.addDebug()
	return nil
}

// groupsWith counts, for each path, the gfx groups that install it; and under "", all groups.
func (j *unitJob) groupsWith() map[string]int {
	counts := map[string]int{}
	for _, f := range j.flavours {
		if f.level == stacks.Baseline {
			counts[""]++
			for _, file := range f.files {
				counts[file.Path]++
			}
		}
	}
	return counts
}

// isLoose picks the files of a split output that can stand beside another GPU's:
// loose code, and any data that only some of the groups have.
func (j *unitJob) isLoose(f *flavour, file file, groupsWith map[string]int) bool {
	if f.group == "" || file.info.Arch != "" || file.library != "" {
		return false
	}
	return file.info.IsLooseDeviceCode() && len(file.info.Targets()) > 0 || groupsWith[file.Path] < groupsWith[""] && file.level == stacks.Baseline
}

func (j *unitJob) addLoose(loose map[string][]file) error {
	stem := j.roleName(stacks.GPUData, "-gpu")
	groupOf := map[string]string{}
	for _, f := range j.flavours {
		if f.level != stacks.Baseline || loose[f.group] == nil {
			continue
		}
		for _, file := range loose[f.group] {
			if other, taken := groupOf[file.Path]; taken {
				return j.sharedPath(file.Path, stem, other, f.group)
			}
			groupOf[file.Path] = f.group
		}
		j.parts = append(j.parts, &part{stem: stem, slot: stem + "-objects", role: stacks.GPUData, byGroup: true, sideBySide: true, flavour: f, files: loose[f.group]})
	}
	return nil
}

func (j *unitJob) sharedPath(name, stem, group, other string) error {
	return fmt.Errorf("%s would be in both %s-%s and %[2]s-%[4]s, which must install side by side. Put the gfx target into the file's name, or make the file the same for all targets", stacks.Shown(name), stem, group, other)
}

func sameFiles(a, b []file) bool {
	return slices.EqualFunc(a, b, func(a, b file) bool { return a.Entry == b.Entry })
}

func embedsGPUCode(files []file) bool {
	return slices.ContainsFunc(files, func(f file) bool { return !f.info.IsLooseDeviceCode() && len(f.info.Targets()) > 0 })
}

// addStem adds a stem's parts. With selects set, there is one for each group
// even if it is empty: in conda, that is what pulls in a group's loose code.
func (j *unitJob) addStem(name string, s *stem, selects bool) error {
	first := j.flavours[0]
	byGroup, byLevel := selects || first.group != "" && embedsGPUCode(s.files[first]), false
	for _, a := range j.flavours {
		for _, b := range j.flavours {
			if !sameFiles(s.files[a], s.files[b]) {
				byGroup, byLevel = byGroup || a.level == b.level, byLevel || a.group == b.group
			}
		}
	}
	slot, common := name, map[string]bool{}
	if byGroup {
		common = j.commonPaths(s)
		if err := j.checkDifferences(name, s, common); err != nil {
			return err
		}
	}
	if len(common) > 0 || selects {
		files := slices.DeleteFunc(slices.Clone(s.files[first]), func(f file) bool { return !common[f.Path] })
		j.parts = append(j.parts, &part{stem: name, slot: name, role: s.role, flavour: first, files: files})
		slot = name + "-code"
	}
	start := len(j.parts)
	for _, f := range j.flavours {
		if !slices.ContainsFunc(j.parts[start:], func(p *part) bool { return p.serves(f) }) {
			files := slices.DeleteFunc(slices.Clone(s.files[f]), func(f file) bool { return common[f.Path] })
			j.parts = append(j.parts, &part{stem: name, slot: slot, role: s.role, byGroup: byGroup, byLevel: byLevel, flavour: f, files: files})
		}
	}
	return nil
}

// commonPaths returns the files that all flavours have alike. A link goes with its target.
func (j *unitJob) commonPaths(s *stem) map[string]bool {
	alike := map[cache.Entry]int{}
	for _, files := range s.files {
		for _, f := range files {
			alike[f.Entry]++
		}
	}
	common, own := map[string]bool{}, map[string]bool{}
	files := s.files[j.flavours[0]]
	for _, f := range files {
		own[f.Path] = alike[f.Entry] < len(j.flavours) || len(f.info.Targets()) > 0 || s.role == stacks.Library && !j.isConda()
	}
	for _, f := range files {
		if !own[f.Path] && !own[f.leadsTo] {
			common[f.Path] = true
		}
	}
	return common
}

// checkDifferences lets gfx packages exclude each other only where embedded code forces them to.
func (j *unitJob) checkDifferences(name string, s *stem, common map[string]bool) error {
	if slices.ContainsFunc(j.flavours, func(f *flavour) bool { return embedsGPUCode(f.files) }) {
		return nil
	}
	first := j.flavours[0]
	for _, other := range j.flavours[1:] {
		for _, f := range s.files[first] {
			same := func(g file) bool { return g.Entry == f.Entry }
			if other.level == first.level && !common[f.Path] && f.info.Arch == "" && !slices.ContainsFunc(s.files[other], same) {
				return j.sharedPath(f.Path, name, first.group, other.group)
			}
		}
	}
	return nil
}

func (j *unitJob) addDebug() {
	for _, p := range slices.Clone(j.parts) {
		debug := &part{stem: p.stem, slot: p.slot + "-dbgsym", role: stacks.Debug, byGroup: p.byGroup, byLevel: p.byLevel, flavour: p.flavour, debugOf: p}
		for _, f := range p.files {
			if entry, found := p.flavour.debug[f.info.BuildID]; found && !j.isConda() {
				entry.Path = path.Join("usr/lib/debug/.build-id", entry.Path)
				debug.files = append(debug.files, file{Entry: entry, role: stacks.Debug, info: f.info})
			}
		}
		if len(debug.files) > 0 {
			j.parts = append(j.parts, debug)
		}
	}
}

func (j *unitJob) roleName(role stacks.Role, suffix string) string {
	return cmp.Or(j.Component.Packages[role].Name, j.Component.PackageName+suffix)
}

// stemNamer returns what gives the stem of a file, and the role of that package.
func (j *unitJob) stemNamer() func(file) (string, stacks.Role) {
	has, firstLibrary := map[stacks.Role]bool{}, ""
	for _, f := range j.flavours[0].files {
		if has[f.role] = true; f.role == stacks.Library && firstLibrary == "" {
			firstLibrary = f.library
		}
	}
	main := stacks.Data
	for _, role := range []stacks.Role{stacks.Library, stacks.Program} {
		if has[role] && (role == stacks.Program || j.isConda() || firstLibrary == "") {
			main = role
		}
	}
	return func(f file) (string, stacks.Role) {
		switch {
		case j.isConda():
			return j.Component.PackageName, main
		case f.role == stacks.Library && firstLibrary != "":
			return cmp.Or(j.Component.Packages[f.role].Name, sonamePackage(cmp.Or(f.library, firstLibrary))), f.role
		case f.role == stacks.Dev:
			return j.roleName(f.role, "-dev"), f.role
		case f.role == stacks.GPUData:
			return j.roleName(f.role, "-gpu"), f.role
		case f.role == stacks.Doc:
			return j.roleName(f.role, "-doc"), f.role
		case f.role == stacks.Data && has[stacks.Program] && firstLibrary != "":
			return j.roleName(f.role, "-data"), f.role // The library must get it without the programs.
		}
		return j.roleName(main, ""), main
	}
}

var (
	versionedSONAME = regexp.MustCompile(`^(.+)\.so\.(.+)$`)
	notInNames      = regexp.MustCompile(`[^a-z0-9.+-]+`)
)

// sonamePackage follows Policy 8.1: libfoo.so.1 is libfoo1, and libfoo2.so.1 is libfoo2-1.
func sonamePackage(soname string) string {
	name := strings.TrimSuffix(soname, ".so")
	if match := versionedSONAME.FindStringSubmatch(soname); match != nil {
		if name = match[1]; strings.ContainsAny(name[len(name)-1:], "0123456789") {
			name += "-"
		}
		name += match[2]
	}
	return notInNames.ReplaceAllString(strings.ToLower(name), "-")
}
