package pack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.org/stackbuild/stacks"
)

// StackUnit names the packages of the stack as a whole that have one role.
func StackUnit(role stacks.Role, output *stacks.Output, arch stacks.Arch) string {
	return fmt.Sprintf("(%s)/%s/%s", role, arch, output.Name)
}

// stackWide writes the drafts that plan returns, unless they are remembered for these inputs.
func (p *Packer) stackWide(ctx context.Context, role stacks.Role, output *stacks.Output, arch stacks.Arch, inputs []string,
	plan func(newDraft func(name, summary string) *draft) ([]*draft, error),
) (Packed, error) {
	unit := StackUnit(role, output, arch)
	key, err := p.key(output, unit)
	if err != nil {
		return Packed{}, err
	}
	key.Add("names", p.ownName(""), p.supportName(output), p.bundleName()).Add("inputs", inputs...)
	return p.remembered(key, func() (packed Packed, err error) {
		licences, err := p.stackLicences()
		if err != nil {
			return packed, err
		}
		drafts, err := plan(func(name, summary string) *draft {
			d := p.newDraft(output, arch, unit, name, role, p.Stack.About)
			d.about.Summary, d.licences = summary, licences
			return d
		})
		if err != nil {
			return packed, err
		}
		err = p.inSlot(ctx, func() error {
			for _, d := range drafts {
				pkg, _, err := p.write(ctx, d)
				if err != nil {
					return err
				}
				packed.Packages = append(packed.Packages, pkg)
			}
			return nil
		})
		return packed, err
	})
}

// Meta returns the packages that install the whole stack: one, and in a split
// output one more for each gfx group.
func (p *Packer) Meta(ctx context.Context, output *stacks.Output, arch stacks.Arch, units []Dependency) (Packed, error) {
	name := p.ownName("") + p.sideBySideSuffix(output)
	depends := map[string][]string{} // by group
	for _, u := range units {
		if !u.Unit.Variant.IsDefault() {
			continue
		}
		for _, group := range metaGroups(output) {
			depends[group] = append(depends[group], p.metaDepends(output, u, group)...)
		}
	}
	return p.stackWide(ctx, stacks.Meta, output, arch, []string{encode(depends)}, func(newDraft func(name, summary string) *draft) (drafts []*draft, _ error) {
		for _, group := range metaGroups(output) {
			d := newDraft(name, p.Stack.Summary)
			d.about.Description = strings.TrimSpace(p.Stack.Description + "\n\nThis metapackage installs all of the " + p.Stack.Name + " stack.")
			if d.Depends = sorted(depends[group]); group != "" {
				d.Package.Package, d.GPUGroup = name+"-"+group, group
				d.about.Summary += " (" + group + ")"
			}
			if len(d.Depends) > 0 {
				drafts = append(drafts, d)
			}
		}
		return drafts, nil
	})
}

func metaGroups(output *stacks.Output) []string {
	groups := []string{""}
	for _, group := range output.Groups {
		groups = append(groups, group.Name)
	}
	return slices.Compact(groups)
}

// metaDepends asks for each slot of a unit, for one gfx group or for any.
func (p *Packer) metaDepends(output *stacks.Output, u Dependency, group string) []string {
	excludesGroup := func(unit *stacks.Unit) bool {
		return !slices.ContainsFunc(unit.Cells, func(c *stacks.Cell) bool { return c.Flavour() == "" || c.Flavour() == group })
	}
	// What needs an excluded component would pull in that one's code for another GPU.
	if group != "" && (excludesGroup(u.Unit) || slices.ContainsFunc(u.Unit.Deps, excludesGroup)) {
		return nil
	}
	choices, otherVariants := map[string][]string{}, map[string][]string{} // by slot
	var depends []string
	for _, pkg := range u.Packages {
		switch {
		case pkg.Role == stacks.Debug || group != "" && pkg.GPUGroup != "" && pkg.GPUGroup != group:
		case output.Format == stacks.Deb:
			choices[pkg.Slot] = append(choices[pkg.Slot], fmt.Sprintf("%s (>= %s)", pkg.Package, pkg.Version))
			if len(u.Unit.Variant) > 0 {
				otherVariants[pkg.Slot] = append(otherVariants[pkg.Slot], fmt.Sprintf("%s (>= %s)", anyVariant(pkg.Alternative, pkg.GPUGroup, group), pkg.Version))
			}
		default:
			if pkg.Slot == u.Unit.Component.PackageName {
				depends = append(depends, pkg.Package+" =="+pkg.Version)
			}
			if group != "" && pkg.GPUGroup != "" {
				depends = append(depends, p.mutexName("gfx")+" * "+group)
			}
		}
	}
	for slot, names := range choices {
		depends = append(depends, strings.Join(append(names, sorted(otherVariants[slot])...), " | "))
	}
	return sorted(depends)
}

// HasMutexes reports whether an output leaves its users a choice that conda cannot make by itself.
func HasMutexes(s *stacks.Stack, output *stacks.Output) bool {
	return output.Format == stacks.Conda && len(mutexAxes(s, output)) > 0
}

func mutexAxes(s *stacks.Stack, output *stacks.Output) []stacks.Variant {
	axes := slices.Clone(s.Variants)
	if groups := metaGroups(output)[1:]; len(groups) > 0 {
		axes = append(axes, stacks.Variant{Name: "gfx", Values: groups})
	}
	levels := []string{stacks.Baseline.String()}
	for _, level := range s.Targets.CPU {
		if level.Arch() == stacks.ARM64 {
			levels = append(levels, level.String())
		}
	}
	if len(levels) > 1 {
		axes = append(axes, stacks.Variant{Name: "cpu", Values: levels})
	}
	return axes
}

// Mutexes returns the conda packages by which all of an environment makes the same
// choice on an axis: one name, a build for each value, and all but the first demoted.
func (p *Packer) Mutexes(ctx context.Context, output *stacks.Output) (Packed, error) {
	return p.stackWide(ctx, stacks.Mutex, output, stacks.All, nil, func(newDraft func(name, summary string) *draft) (drafts []*draft, _ error) {
		for _, axis := range mutexAxes(p.Stack, output) {
			for i, value := range axis.Values {
				d := newDraft(p.mutexName(axis.Name), fmt.Sprintf("Selects the %s of the %s stack", axis.Name, p.Stack.Name))
				d.fixedBuild, d.Alternative, d.Default, d.Variant[axis.Name] = stacks.Slug(value), d.Slot, i == 0, value
				if i > 0 {
					d.trackFeatures = []string{d.Slot + "-" + d.fixedBuild}
				}
				drafts = append(drafts, d)
			}
		}
		return drafts, nil
	})
}
