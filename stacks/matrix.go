package stacks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.org/stackbuild/stacks/gfx"
)

// maxCells is far above the 10,000 builds of the largest release matrix.
const maxCells = 100_000

// Matrix is everything that a stack asks for.
type Matrix struct {
	Stack   *Stack
	Machine Arch    // of the machine that builds
	Cells   []*Cell // each after its dependencies
	Units   []*Unit // likewise
	// Notices say what is left out and why.
	Notices []string

	cells  map[cellID]*Cell
	units  map[unitID]*Unit
	groups map[string]*GPUGroup
}

// point is a place on every axis. A component's cell is the point with the axes
// that it does not vary by taken away.
type point struct {
	arch    Arch
	layout  *Layout
	cpu     Level
	variant Choice
	group   *GPUGroup
}

type cellID struct {
	component *Component
	arch      Arch
	layout    *Layout
	cpu       Level
	variant   string
	group     *GPUGroup
}

type unitID struct {
	output    *Output
	component *Component
	arch      Arch
	variant   string
}

// expand builds the matrix. Faults go to the stack's problems.
func (s *Stack) expand(machine Arch) *Matrix {
	m := &Matrix{Stack: s, Machine: machine, cells: map[cellID]*Cell{}, units: map[unitID]*Unit{}, groups: map[string]*GPUGroup{}}
	if m.size() > maxCells {
		s.problems.Add(s.Range, "Matrix too large", "It has more than %d builds. Drop some variants, levels or outputs, or split the stack.", maxCells)
		return m
	}
	for _, output := range s.Outputs {
		for _, c := range s.Components {
			for _, arch := range s.Targets.Arch {
				for _, variant := range s.choices(c) {
					m.unit(output, c, arch, variant)
				}
			}
		}
	}
	m.noticeExcluded()
	return m
}

// size is an upper bound that is quick to compute.
func (m *Matrix) size() float64 {
	s, total := m.Stack, 0.0
	for _, c := range s.Components {
		builds := float64(len(s.Targets.Arch))
		if slices.Contains(c.Varies, "cpu") {
			builds += float64(len(s.Targets.CPU))
		}
		for _, variant := range s.Variants {
			if slices.Contains(c.Varies, variant.Name) {
				builds *= float64(len(variant.Values))
			}
		}
		for _, output := range s.Outputs {
			if c.getsGFX {
				total += builds * float64(len(output.Groups)-1)
			}
			total += builds
		}
	}
	return total
}

// choices returns every combination of the variants that a component varies by.
func (s *Stack) choices(c *Component) []Choice {
	choices := []Choice{nil}
	for _, variant := range s.Variants {
		if !slices.Contains(c.Varies, variant.Name) {
			continue
		}
		var longer []Choice
		for _, choice := range choices {
			for i, value := range variant.Values {
				longer = append(longer, append(slices.Clip(choice), Chosen{variant.Name, value, i == 0}))
			}
		}
		choices = longer
	}
	return choices
}

// project returns a component's own arch and variant at a point. An axis that
// the point does not set has its default.
func (s *Stack) project(c *Component, arch Arch, variant Choice) (Arch, Choice) {
	var own Choice
	for _, axis := range s.Variants {
		if !slices.Contains(c.Varies, axis.Name) {
			continue
		}
		chosen := Chosen{axis.Name, axis.Values[0], true}
		if i := slices.IndexFunc(variant, func(c Chosen) bool { return c.Axis == axis.Name }); i >= 0 {
			chosen = variant[i]
		}
		own = append(own, chosen)
	}
	if slices.Contains(c.Arch, All) {
		arch = All
	}
	return arch, own
}

// machineFor returns the arch that the compilers aim at. For a component with no
// arch it must not depend on who builds, so it is the stack's first.
func (s *Stack) machineFor(arch Arch) Arch {
	if arch == All {
		return s.Targets.Arch[0]
	}
	return arch
}

// unit returns nil for a component that cannot be built at this point.
func (m *Matrix) unit(output *Output, c *Component, arch Arch, variant Choice) *Unit {
	s := m.Stack
	arch, variant = s.project(c, arch, variant)
	id := unitID{output, c, arch, strings.Join(variant.Values(), "/")}
	if u, done := m.units[id]; done || !slices.Contains(c.Arch, arch) {
		return u
	}
	m.units[id] = nil

	u := &Unit{Output: output, Component: c, Arch: arch, Variant: variant}
	for _, dependency := range c.closure {
		dep := m.unit(output, dependency, s.machineFor(arch), variant)
		if dep == nil {
			m.checkArch(c, dependency, s.machineFor(arch))
			return nil
		}
		u.Deps = append(u.Deps, dep)
	}
	groups := slices.DeleteFunc(slices.Clone(output.Groups), func(g *GPUGroup) bool { return !c.buildsFor(g) })
	if len(groups) == 0 {
		return nil
	}
	if !c.getsGFX {
		groups = groups[:1] // The groups of its dependencies are interchangeable.
	}
	for _, level := range append([]Level{Baseline}, s.Targets.CPU...) {
		if level == Baseline || level.Arch() == arch && slices.Contains(c.Varies, "cpu") {
			for _, group := range groups {
				u.Cells = append(u.Cells, m.cell(c, point{arch, output.Layout, level, variant, m.intern(group)}))
			}
		}
	}
	m.units[id], m.Units = u, append(m.Units, u)
	return u
}

func (m *Matrix) checkArch(c, dependency *Component, arch Arch) {
	if !slices.Contains(dependency.Arch, arch) && !slices.Contains(dependency.Arch, All) {
		m.Stack.problems.Add(c.Range, "Dependency lacks an arch", "%q is built for %s, but %q, which it needs, is not. Give both the same arch.", c.Name, arch, dependency.Name)
	}
}

// intern lets outputs with the same group share its builds.
func (m *Matrix) intern(group *GPUGroup) *GPUGroup {
	id := fmt.Sprint(*group)
	m.groups[id] = cmp.Or(m.groups[id], group)
	return m.groups[id]
}

func (m *Matrix) cell(c *Component, at point) *Cell {
	s := m.Stack
	at.arch, at.variant = s.project(c, at.arch, at.variant)
	if !slices.Contains(c.Varies, "cpu") {
		at.cpu = Baseline
	}
	if !c.usesGFX {
		at.group = nil
	}
	id := cellID{c, at.arch, at.layout, at.cpu, strings.Join(at.variant.Values(), "/"), at.group}
	if cell := m.cells[id]; cell != nil {
		return cell
	}
	cell := &Cell{
		Component: c, Arch: at.arch, Machine: s.machineFor(at.arch), Layout: at.layout, CPU: at.cpu,
		Variant: at.variant, Group: at.group, Dirs: s.Dirs(at.layout, at.arch), Recipe: c.recipe,
	}
	if c.getsGFX {
		cell.GFX = c.included(at.group)
	}
	if cell.Recipe == nil {
		cell.Recipe = c.block.within(c.block.with("target", s.targetValue(c, cell))).readRecipe(c)
	}
	at.arch = cell.Machine
	for _, dependency := range c.closure {
		cell.Deps = append(cell.Deps, m.cell(dependency, at))
	}
	for _, tool := range c.BuildWith {
		all := m.intern(&GPUGroup{GFX: s.Targets.GFX})
		if !tool.buildsFor(all) {
			s.problems.Add(c.Range, "Tool cannot be built", "%q is built with %q, for which exclude_gfx leaves no GPU target. Add one that it supports.", c.Name, tool.Name)
		}
		built := m.cell(tool, point{arch: m.Machine, layout: toolLayout, group: all})
		cell.Tools = append(append(cell.Tools, built.Deps...), built)
	}
	m.cells[id], m.Cells = cell, append(m.Cells, cell)
	return cell
}

// included returns the targets of a group that the component does not exclude.
// A processor without features stands for every setting of them.
func (c *Component) included(group *GPUGroup) []gfx.Target {
	return slices.DeleteFunc(slices.Clone(group.GFX), func(t gfx.Target) bool {
		return slices.Contains(c.ExcludeGFX, t) || slices.Contains(c.ExcludeGFX, gfx.Target{Processor: t.Processor})
	})
}

func (c *Component) excludesAll(group *GPUGroup) bool {
	return c.getsGFX && len(c.ExcludeGFX) > 0 && len(c.included(group)) == 0
}

// buildsFor reports whether neither the component nor a dependency would get an empty gfx list.
func (c *Component) buildsFor(group *GPUGroup) bool {
	return !c.excludesAll(group) && !slices.ContainsFunc(c.closure, func(d *Component) bool { return d.excludesAll(group) })
}

func (m *Matrix) noticeExcluded() {
	all := &GPUGroup{GFX: m.Stack.Targets.GFX}
	for _, c := range m.Stack.Components {
		if !c.excludesAll(all) {
			continue
		}
		notice := fmt.Sprintf("%s is left out: its exclude_gfx covers every requested target (%s)", c.Name, strings.Join(GFXNames(all.GFX), ", "))
		dependents := slices.DeleteFunc(slices.Clone(m.Stack.Components), func(d *Component) bool { return !slices.Contains(d.closure, c) })
		if len(dependents) > 0 {
			notice += "; so is what depends on it: " + strings.Join(namesOf(dependents, componentName), ", ")
		}
		m.Notices = append(m.Notices, notice)
	}
}
