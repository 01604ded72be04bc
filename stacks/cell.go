package stacks

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"example.org/stackbuild/stacks/gfx"
)

// Choice gives a value for each variant that a component varies by, in the order
// in which the stack declares them.
type Choice []Chosen

// Chosen is one variant's value.
type Chosen struct {
	Axis, Value string
	Default     bool
}

// Map returns the values by axis.
func (c Choice) Map() map[string]string {
	values := map[string]string{}
	for _, chosen := range c {
		values[chosen.Axis] = chosen.Value
	}
	return values
}

// Values lists the values alone.
func (c Choice) Values() []string { return namesOf(c, func(c Chosen) string { return c.Value }) }

// IsDefault reports whether every axis has its first value.
func (c Choice) IsDefault() bool {
	return !slices.ContainsFunc(c, func(c Chosen) bool { return !c.Default })
}

// Cell is one build of a component.
type Cell struct {
	Component *Component
	Arch      Arch // may be All
	Machine   Arch // what the compilers aim at; never All
	Layout    *Layout
	CPU       Level
	Variant   Choice
	Group     *GPUGroup    // nil if the build does not depend on the gfx list
	GFX       []gfx.Target // what the build is told to compile for
	Dirs      Dirs
	*Recipe

	// Deps are installed in the build root: the direct ones and all that they
	// need. Tools are there too, built for the build machine.
	Deps, Tools []*Cell
}

// Name is unique in a matrix, and legal as a file name once its slashes are replaced.
func (c *Cell) Name() string {
	parts := append([]string{c.Component.Name, string(c.Arch), c.Layout.Name}, c.Variant.Values()...)
	if c.CPU != Baseline {
		parts = append(parts, string(c.CPU))
	}
	if c.Group != nil && c.Group.Name != "" {
		parts = append(parts, c.Group.Name)
	}
	return strings.Join(parts, "/")
}

// Flavour returns the gfx group that sets this build apart in a split output.
func (c *Cell) Flavour() string {
	if len(c.GFX) == 0 {
		return ""
	}
	return c.Group.Name
}

// Unit is the builds of a component that are packaged together: those for one
// output, arch and variant, at every CPU level and for every gfx group.
type Unit struct {
	Output    *Output
	Component *Component
	Arch      Arch
	Variant   Choice
	Cells     []*Cell // the baseline first
	Deps      []*Unit // the direct ones and all that they need
}

// Name is unique in a matrix.
func (u *Unit) Name() string {
	return strings.Join(append([]string{u.Component.Name, string(u.Arch), u.Output.Name}, u.Variant.Values()...), "/")
}

// GFXNames returns the canonical IDs of targets.
func GFXNames(targets []gfx.Target) []string { return namesOf(targets, gfx.Target.String) }

// targetValue is `target` in a component's expressions. It holds only what the
// component's builds differ by. Without a cell, the values are unknown.
func (s *Stack) targetValue(c *Component, cell *Cell) cty.Value {
	known := cell != nil
	if !known {
		cell = &Cell{Layout: toolLayout}
	}
	texts := map[string]string{
		"arch": string(cell.Arch), "triplet": cell.Machine.Triplet(), "layout": cell.Layout.Name,
		"prefix": cell.Dirs.Prefix, "bindir": cell.Dirs.Bin, "libdir": cell.Dirs.Lib,
		"includedir": cell.Dirs.Include, "datadir": cell.Dirs.Data, "gpudir": cell.Dirs.GPU,
	}
	for _, axis := range c.Varies {
		texts[axis] = cell.CPU.String() // A variant's value follows below.
	}
	maps.Copy(texts, cell.Variant.Map())

	values := map[string]cty.Value{"spirv": cty.BoolVal(s.Targets.SPIRV)}
	for name, text := range texts {
		values[name] = cty.StringVal(text)
	}
	if c.getsGFX {
		values["gfx"] = textList(GFXNames(cell.GFX))
	}
	if !known {
		for name, value := range values {
			values[name] = cty.UnknownVal(value.Type())
		}
	}
	return cty.ObjectVal(values)
}
