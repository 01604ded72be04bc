package pack

import (
	"fmt"
	"slices"
	"strings"

	"example.org/stackbuild/stacks"
)

// name gives each part its package's name, and the name that it shares with its alternatives.
func (j *unitJob) name() error {
	for _, p := range j.parts {
		switch {
		case p.debugOf != nil:
			p.name, p.slot = p.debugOf.name+"-dbgsym", p.debugOf.slot+"-dbgsym"
		case j.isConda():
			j.nameConda(p)
		default:
			j.nameDeb(p)
		}
	}
	if !j.isConda() {
		j.assignReplaced()
	}
	return nil
}

// Builds of one conda package exclude each other, so alternatives share a name.
func (j *unitJob) nameConda(p *part) {
	if p.name = p.slot; p.sideBySide {
		p.name = p.stem + "-" + p.group()
	}
	if len(j.Variant) > 0 || !p.sideBySide && (p.byGroup || p.byLevel) {
		p.alternative = p.name
	}
}

func (j *unitJob) nameDeb(p *part) {
	stem := p.stem
	// Under Debian's own name it would be a mere version of that package, and apt would prefer the higher.
	if slices.Contains(stacks.Texts(j.Component.Replaces), stem) {
		p.replaces, stem = []string{stem}, stem+"-"+j.Stack.Name
	}
	stem += j.sideBySideSuffix(j.Output)
	p.slot = stem + strings.TrimPrefix(p.slot, p.stem)

	words := append([]string{stem}, slugs(j.Variant.Values())...)
	if p.byGroup {
		words = append(words, p.group())
	}
	if p.level() != stacks.Baseline {
		words = append(words, stacks.Slug(string(p.level())))
	}
	p.name = strings.Join(words, "-")
	switch {
	case p.sideBySide && len(j.Variant) > 0:
		p.alternative = stem + "-" + p.group()
	case !p.sideBySide && (len(j.Variant) > 0 || p.byGroup || p.byLevel):
		p.alternative = p.slot
	}
}

// sideBySideSuffix lets versions of a stack under /opt be installed together.
func (p *Packer) sideBySideSuffix(output *stacks.Output) string {
	if output.Layout.Base != stacks.BaseOpt {
		return ""
	}
	return "-" + p.Stack.Version.String()
}

func slugs(values []string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = stacks.Slug(value)
	}
	return words
}

// assignReplaced gives each replaced Debian package to the parts that are most like it.
func (j *unitJob) assignReplaced() {
	for _, name := range stacks.Texts(j.Component.Replaces) {
		if slices.ContainsFunc(j.parts, func(p *part) bool { return slices.Contains(p.replaces, name) }) {
			continue
		}
		roles := []stacks.Role{stacks.Program, stacks.Data, stacks.Library, stacks.Dev, stacks.GPUData, stacks.Doc}
		if strings.HasSuffix(name, "-dev") {
			roles = slices.Insert(roles, 0, stacks.Dev)
		} else if strings.HasPrefix(name, "lib") || strings.HasPrefix(name, "zlib") {
			roles = slices.Insert(roles, 0, stacks.Library)
		}
		heir := ""
		for _, role := range roles {
			if i := slices.IndexFunc(j.parts, func(p *part) bool { return p.role == role }); i >= 0 && heir == "" {
				heir = j.parts[i].slot
			}
		}
		for _, p := range j.parts {
			if p.slot == heir {
				p.replaces = append(p.replaces, name)
			}
		}
	}
}

func (p *Packer) debianVersion(v stacks.Version) string {
	return fmt.Sprintf("%s-%d", v.Debian(), p.Stack.Revision)
}

// supportName is the package that sets a layout up, or empty if the layout needs none.
func (p *Packer) supportName(output *stacks.Output) string {
	if output.Layout.Flat() {
		return ""
	}
	return p.ownName("-common") + p.sideBySideSuffix(output)
}

// ownName names a package of the stack as a whole, out of the way of its components'.
func (p *Packer) ownName(suffix string) string {
	name := p.Stack.Name + suffix
	for len(name) < 2 || slices.ContainsFunc(p.Stack.Components, func(c *stacks.Component) bool { return c.PackageName == name }) {
		name += "-all"
	}
	return name
}

func (p *Packer) bundleName() string { return p.ownName("-bundled") }

func (p *Packer) mutexName(axis string) string { return p.ownName("-" + stacks.Slug(axis) + "-mutex") }
