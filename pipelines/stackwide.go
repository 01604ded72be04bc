package pipelines

import (
	"context"
	"slices"

	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/stacks"
)

// addStackWide adds the packages of the whole stack that a wanted unit calls for.
func (r *run) addStackWide(u *stacks.Unit) {
	p, output := r.packagings[u.Name()], u.Output
	arches := []stacks.Arch{u.Arch}
	if u.Arch == stacks.All {
		arches = r.Matrix.Stack.Targets.Arch
	}
	once := func(role stacks.Role, arch stacks.Arch, add func(name string) *packaging) *packaging {
		name := pack.StackUnit(role, output, arch)
		if _, tried := r.packagings[name]; !tried {
			if r.packagings[name] = add(name); r.packagings[name] != nil {
				r.packagings[name].wanted = true
			}
		}
		return r.packagings[name]
	}
	if pack.HasMutexes(r.Matrix.Stack, output) {
		once(stacks.Mutex, stacks.All, func(name string) *packaging {
			return r.addPackaging(name, nil, func(ctx context.Context) (pack.Packed, error) { return r.packer.Mutexes(ctx, output) })
		})
	}
	for _, arch := range arches {
		if !output.Layout.Flat() {
			support := once(stacks.Support, arch, func(name string) *packaging {
				return r.addPackaging(name, nil, func(ctx context.Context) (pack.Packed, error) { return r.packer.Support(ctx, output, arch) })
			})
			if arch == u.Cells[0].Machine {
				p.uses = append(slices.Clip(p.uses), support)
			}
		}
		if len(output.Bundle) > 0 && u.Arch != stacks.All {
			p.bundle = once(stacks.Bundle, arch, func(name string) *packaging { return r.addBundle(name, output, arch) })
		}
		once(stacks.Meta, arch, func(name string) *packaging { return r.addMeta(name, output, arch) })
	}
}

// unitsFor returns all units of the matrix that a machine of one arch can install from an output.
func (r *run) unitsFor(output *stacks.Output, arch stacks.Arch) []*stacks.Unit {
	return slices.DeleteFunc(slices.Clone(r.Matrix.Units), func(u *stacks.Unit) bool {
		return u.Output != output || u.Arch != arch && u.Arch != stacks.All
	})
}

// addBundle needs every unit, wanted or not, to know which libraries the stack builds itself.
func (r *run) addBundle(name string, output *stacks.Output, arch stacks.Arch) *packaging {
	units := r.addUnits(slices.DeleteFunc(r.unitsFor(output, arch), func(u *stacks.Unit) bool { return u.Arch != arch }))
	bundle := r.addPackaging(name, nodesOf(units), func(ctx context.Context) (pack.Packed, error) {
		return r.packer.Bundle(ctx, output, arch, dependencies(units))
	})
	bundle.uses = units
	return bundle
}

// addMeta adds nothing to a run that leaves out some of what the metapackage would install.
func (r *run) addMeta(name string, output *stacks.Output, arch stacks.Arch) *packaging {
	units := slices.DeleteFunc(r.unitsFor(output, arch), func(u *stacks.Unit) bool { return !u.Variant.IsDefault() })
	if slices.ContainsFunc(units, func(u *stacks.Unit) bool { return r.packagings[u.Name()] == nil || !r.packagings[u.Name()].wanted }) {
		return nil
	}
	parts := r.addUnits(units)
	meta := r.addPackaging(name, nodesOf(parts), func(ctx context.Context) (pack.Packed, error) {
		return r.packer.Meta(ctx, output, arch, dependencies(parts))
	})
	meta.uses = parts
	return meta
}
