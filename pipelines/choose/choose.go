// Package choose picks, from a manifest, the packages that suit one machine.
package choose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// Machine is where packages are to be installed, and the variants that its user wants.
type Machine struct {
	Arch    stacks.Arch
	CPU     stacks.Level
	GPUs    []gfx.Target
	Variant map[string]string
}

// Choice is what to install from one output.
type Choice struct {
	Format    stacks.Format
	Artifacts []manifest.Artifact
	// Warnings name the chosen packages that lack code for one of the GPUs.
	Warnings []string
}

// From returns the best of each set of alternatives in an output, and all else but
// debug symbols, metapackages and what conda's solver adds by itself. It fails if nothing suits the machine.
func From(m manifest.Manifest, output string, machine Machine) (Choice, error) {
	all := slices.DeleteFunc(slices.Clone(m.Artifacts), func(a manifest.Artifact) bool {
		return a.Output != output || a.Component == "" && a.Role != stacks.Support || a.Role == stacks.Debug ||
			a.Arch != machine.Arch && a.Arch != stacks.All
	})
	if !slices.ContainsFunc(all, func(a manifest.Artifact) bool { return a.Component != "" }) {
		return Choice{}, fmt.Errorf("%s has no packages for %s", output, machine.Arch)
	}
	choice := Choice{Format: all[0].Format}
	variant := variantOf(all, machine.Variant)
	groups := map[string][]gfx.Target{}
	for _, a := range all {
		groups[a.GPUGroup] = append(groups[a.GPUGroup], a.GPUTargets...)
	}
	rivals := map[string][]manifest.Artifact{}
	for _, a := range all {
		isOther := func(axis string) bool { return a.Variant[axis] != variant[axis] }
		if machine.CPU.Includes(a.CPU) && !slices.ContainsFunc(slices.Collect(maps.Keys(a.Variant)), isOther) {
			name := cmp.Or(a.Alternative, a.Package)
			rivals[name] = append(rivals[name], a)
		}
	}
	served := func(a manifest.Artifact) int { return len(machine.GPUs) - len(machine.unserved(groups[a.GPUGroup])) }
	var offered []gfx.Target
	for _, name := range slices.Sorted(maps.Keys(rivals)) {
		best := slices.MaxFunc(rivals[name], func(a, b manifest.Artifact) int {
			return cmp.Or(served(a)-served(b), compareLevels(a.CPU, b.CPU))
		})
		for _, a := range rivals[name] {
			offered = append(offered, a.GPUTargets...)
		}
		// A group's loose code stands beside that of others, under a name of its own.
		if isLoose := best.GPUGroup != "" && strings.HasSuffix(name, "-"+best.GPUGroup); isLoose && len(machine.GPUs) > 0 && served(best) == 0 {
			continue
		} else if lacking := machine.unserved(best.GPUTargets); !isLoose && len(best.GPUTargets) > 0 && len(lacking) > 0 {
			choice.Warnings = append(choice.Warnings, fmt.Sprintf("%s has no code for %s", best.Package, strings.Join(stacks.GFXNames(lacking), ", ")))
		}
		choice.Artifacts = append(choice.Artifacts, best)
	}
	if len(offered) > 0 && len(machine.GPUs) > 0 && len(machine.unserved(offered)) == len(machine.GPUs) {
		return choice, fmt.Errorf("%s has no code for %s, only for %s; add the target to the stack's gfx and build again", output,
			strings.Join(stacks.GFXNames(machine.GPUs), ", "), strings.Join(slices.Compact(slices.Sorted(slices.Values(stacks.GFXNames(offered)))), ", "))
	}
	return choice, nil
}

func compareLevels(a, b stacks.Level) int {
	switch {
	case a == b:
		return 0
	case a.Includes(b):
		return 1
	}
	return -1
}

// variantOf completes a user's wishes with the defaults, or where a run has left those out, with what there is.
func variantOf(artifacts []manifest.Artifact, wanted map[string]string) map[string]string {
	variant := map[string]string{}
	for _, onlyDefaults := range []bool{false, true} {
		for _, a := range artifacts {
			if a.Default || !onlyDefaults {
				maps.Copy(variant, a.Variant)
			}
		}
	}
	maps.Copy(variant, wanted)
	return variant
}

// unserved returns the machine's GPUs that none of some targets runs on.
func (m Machine) unserved(targets []gfx.Target) []gfx.Target {
	agree := func(a, b gfx.Setting) bool { return a == b || a == gfx.Any || b == gfx.Any }
	return slices.DeleteFunc(slices.Clone(m.GPUs), func(gpu gfx.Target) bool {
		return slices.ContainsFunc(targets, func(t gfx.Target) bool {
			return t.RunsOn(gpu.Processor) && agree(t.XNACK, gpu.XNACK) && agree(t.SRAMECC, gpu.SRAMECC)
		})
	})
}
