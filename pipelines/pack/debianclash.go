package pack

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// checkAgainstDebian refuses a package that would take the name, a file or a
// library of a locked Debian package, unless the component says that it replaces that.
func (j *unitJob) checkAgainstDebian() error {
	if j.isConda() {
		return nil
	}
	declared := stacks.Texts(j.Component.Replaces)
	clashes := map[string]string{}
	for _, p := range j.parts {
		clash := func(name, how string) {
			if slices.Contains(declared, name) {
				p.replaces = append(p.replaces, name)
			} else if clashes[name] == "" {
				clashes[name] = fmt.Sprintf("%s %s Debian's %s", p.name, how, name)
			}
		}
		forwarders, err := j.forwarders(p)
		if err != nil {
			return err
		}
		for _, f := range slices.Concat(p.files, forwarders) {
			if owner := j.debian.Owner(f.Path); owner != nil && f.Kind != cache.EmptyDir {
				clash(owner.Name, "would overwrite "+stacks.Shown(f.Path)+" of")
			} else if f.library != "" && f.role == stacks.Library && j.Output.Layout.Flat() {
				if owner, _ := j.debian.Library(f.library); owner != nil {
					clash(owner.Name, "would compete for "+f.library+" with")
				}
			}
		}
		if j.debian.Named(p.name) != nil {
			clash(p.name, "has the name of")
		}
		p.replaces = sorted(p.replaces)
	}
	if len(clashes) == 0 {
		return nil
	}
	names := slices.Sorted(maps.Keys(clashes))
	var lines []string
	for _, name := range names {
		lines = append(lines, clashes[name])
	}
	return fmt.Errorf("%s\nIf it is meant to take their place, give the component (%s:%d): replaces = [\"%s\"]\nOtherwise use other names, or a layout with folders of its own, such as opt",
		strings.Join(lines, "\n"), j.Component.Range.Filename, j.Component.Range.Start.Line, strings.Join(sorted(append(declared, names...)), `", "`))
}
