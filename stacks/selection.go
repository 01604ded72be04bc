package stacks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/stackbuild/stacks/gfx"
)

// Selection is the part of a matrix that a run asks for.
type Selection struct {
	Components []string
	Only       map[string][]string // axis to values
}

// Narrow returns the matrix with fewer gfx targets and CPU levels. Unlike the
// other axes, these change what goes into a package.
func (m *Matrix) Narrow(selection Selection) (*Matrix, error) {
	if selection.Only["gfx"] == nil && selection.Only["cpu"] == nil {
		return m, nil
	}
	s := *m.Stack
	var err error
	if s.Targets.GFX, err = narrow("gfx", selection.Only, s.Targets.GFX, gfx.Parse); err != nil {
		return nil, err
	}
	if s.Targets.CPU, err = narrow("cpu", selection.Only, append([]Level{Baseline}, s.Targets.CPU...), levelNames.parse); err != nil {
		return nil, err
	}
	s.Targets.CPU = slices.DeleteFunc(s.Targets.CPU, func(l Level) bool { return l == Baseline })
	s.Outputs = nil
	for _, output := range m.Stack.Outputs {
		narrowed := *output
		narrowed.Groups = nil
		for _, group := range output.Groups {
			targets := slices.DeleteFunc(slices.Clone(group.GFX), func(t gfx.Target) bool { return !slices.Contains(s.Targets.GFX, t) })
			if len(targets) > 0 || group.Name == "" {
				narrowed.Groups = append(narrowed.Groups, &GPUGroup{Name: group.Name, GFX: targets})
			}
		}
		s.Outputs = append(s.Outputs, &narrowed)
	}
	return s.expand(m.Machine), s.problems.Err()
}

// WithOutputs returns the matrix that the stack would have with other outputs.
func (m *Matrix) WithOutputs(outputs []*Output) (*Matrix, error) {
	s := *m.Stack
	s.Outputs = outputs
	return s.expand(m.Machine), s.problems.Err()
}

// narrow returns those of an axis's values that --only names, or all if it names none.
func narrow[T comparable](axis string, only map[string][]string, values []T, parse func(string) (T, error)) ([]T, error) {
	if only[axis] == nil {
		return values, nil
	}
	var wanted []T
	for _, text := range splitList(strings.Join(only[axis], " ")) {
		value, err := parse(text)
		if err != nil || !slices.Contains(values, value) {
			names := namesOf(values, func(v T) string { return fmt.Sprint(v) })
			return nil, fmt.Errorf("--only %s=%s: the stack has no such %s. The choices are: %s", axis, text, axis, strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
		}
		wanted = append(wanted, value)
	}
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return !slices.Contains(wanted, v) }), nil
}

// Select returns the units that a selection names and all that they depend on.
func (m *Matrix) Select(selection Selection) ([]*Unit, error) {
	allowed, err := m.Stack.allowedValues(selection.Only)
	if err != nil {
		return nil, err
	}
	var components []string
	for _, name := range selection.Components {
		if components = append(components, strings.ToLower(name)); !slices.Contains(m.Stack.ComponentNames(), strings.ToLower(name)) {
			return nil, fmt.Errorf("no component is called %q. %s", name, Suggest(name, m.Stack.ComponentNames()))
		}
	}
	selected := map[*Unit]bool{}
	for _, u := range m.Units {
		if (components == nil || slices.Contains(components, u.Component.Name)) && u.within(allowed) {
			selected[u] = true
			for _, dep := range u.Deps {
				selected[dep] = true
			}
		}
	}
	if len(selected) == 0 {
		return nil, fmt.Errorf("nothing is left to build: %s", strings.Join(append(slices.Clip(m.Notices), "ask for other components or targets"), "; "))
	}
	return slices.DeleteFunc(slices.Clone(m.Units), func(u *Unit) bool { return !selected[u] }), nil
}

// allowedValues returns, for each axis that tells units apart, the values that --only leaves.
func (s *Stack) allowedValues(only map[string][]string) (map[string][]string, error) {
	axes := map[string][]string{
		"arch":   namesOf(s.Targets.Arch, func(a Arch) string { return string(a) }),
		"output": namesOf(s.Outputs, func(o *Output) string { return o.Name }),
		"format": namesOf(s.Outputs, func(o *Output) string { return string(o.Format) }),
		"layout": namesOf(s.Outputs, func(o *Output) string { return o.Layout.Name }),
	}
	for _, variant := range s.Variants {
		axes[variant.Name] = variant.Values
	}
	for _, axis := range slices.Sorted(maps.Keys(only)) {
		if axis == "cpu" || axis == "gfx" {
			continue
		}
		if axes[axis] == nil {
			return nil, fmt.Errorf("--only: the stack has no axis %q. %s", axis, Suggest(axis, append(slices.Sorted(maps.Keys(axes)), "cpu", "gfx")))
		}
		var err error
		axes[axis], err = narrow(axis, only, axes[axis], func(text string) (string, error) {
			if axis == "arch" {
				arch, err := ParseArch(text)
				return string(arch), err
			}
			return strings.ToLower(text), nil
		})
		if err != nil {
			return nil, err
		}
	}
	axes["arch"] = append(axes["arch"], string(All))
	return axes, nil
}

func (u *Unit) within(allowed map[string][]string) bool {
	values := u.Variant.Map()
	values["arch"], values["output"] = string(u.Arch), u.Output.Name
	values["format"], values["layout"] = string(u.Output.Format), u.Output.Layout.Name
	for axis, value := range values {
		if !slices.Contains(allowed[axis], value) {
			return false
		}
	}
	return true
}
