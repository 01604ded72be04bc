package stacks

import (
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"mvdan.cc/sh/v3/shell"
)

// Tuning is a grid of builds, of which the user's machine picks the fastest.
type Tuning struct {
	Parameters []Variant // sorted by name
	Settings   []Setting // every point of the grid
	Default    Setting
	// Benchmark and Check are a program of the component, and its arguments.
	Benchmark, Check []string
	Budget           time.Duration
}

// Setting is a point of the grid.
type Setting struct {
	Name   string
	Values []string // one for each parameter
	// WorkingSet is the bytes that should stay in the cache of each level.
	WorkingSet map[int]int64

	value cty.Value
}

const (
	maxSettings  = 1024
	tuningBudget = 20 * time.Second
)

// TuningDir is the folder, in the libraries' own, that holds a component's candidates.
func (c *Component) TuningDir() string { return c.PackageName + "-tuning" }

func (b *block) readTuning(c *Component) *Tuning {
	defer b.finish()
	t := &Tuning{Benchmark: b.command("benchmark"), Check: b.command("check"), Budget: b.duration("budget", tuningBudget)}
	t.Default.value = cty.DynamicVal // After a fault, this spares its users a second error.
	b.attribute("default")
	b.attribute("working_set")
	if slices.Contains(c.Arch, All) {
		b.problems.Add(b.at, "Tuning without an arch", `Remove the tune block, or remove arch = "all".`)
	}
	grid := b.readGrid(t)
	wanted := map[string]string{}
	b.each("default", func(name Word, value cty.Value) {
		word, _ := b.asText(value, name.Range, name.Text)
		i := slices.IndexFunc(t.Parameters, func(p Variant) bool { return p.Name == name.Text })
		if wanted[name.Text] = strings.ToLower(word.Text); i < 0 || !slices.Contains(t.Parameters[i].Values, wanted[name.Text]) {
			b.problems.Add(name.Range, "Default outside the grid", "parameters has no %s with the value %s. Add it there, or choose another default.", name.Text, word.Text)
		}
	})
	for _, point := range grid {
		s, isDefault := Setting{value: cty.ObjectVal(point), WorkingSet: map[int]int64{}}, t.Default.Name == ""
		var words []string
		for _, p := range t.Parameters {
			word, _ := b.asText(point[p.Name], b.at, p.Name)
			text := strings.ToLower(word.Text)
			s.Values, words = append(s.Values, text), append(words, p.Name+"="+text)
			isDefault = isDefault && (wanted[p.Name] == "" || wanted[p.Name] == text)
		}
		s.Name = strings.Join(words, ",")
		b.within(b.with("tune", s.value)).readWorkingSet(s.WorkingSet)
		if t.Settings = append(t.Settings, s); isDefault {
			t.Default = s
		}
	}

	// All that it takes to tune goes with the library, but for the static candidates.
	rule, dir := c.Packages[Library], c.TuningDir()
	rule.Files = append(rule.Files, path.Join(dir, "*"), path.Join(dir, "*", "programs", "*"))
	c.Packages[Library] = rule
	return t
}

// readGrid fills in the parameters, and returns every combination of their values.
func (b *block) readGrid(t *Tuning) []map[string]cty.Value {
	b.require("parameters", "{ block = [32, 64, 128] }")
	grid := []map[string]cty.Value{{}}
	b.each("parameters", func(name Word, values cty.Value) {
		p := Variant{Name: name.Text}
		for _, word := range b.asTexts(values, name) {
			p.Values = append(p.Values, b.name(word))
		}
		switch distinct := slices.Compact(slices.Sorted(slices.Values(p.Values))); {
		case !hclsyntax.ValidIdentifier(p.Name) || p.Name == "cpu":
			b.problems.Add(name.Range, "Invalid parameter name", "%q cannot name a parameter. Choose a plain word other than cpu.", p.Name)
		case len(distinct) == 0 || len(distinct) != len(elements(values)):
			b.problems.Add(name.Range, "Invalid parameter", "%s takes a list of one or more different numbers or words.", p.Name)
		case len(grid)*len(p.Values) > maxSettings:
			b.problems.Add(name.Range, "Grid too large", "It has more than %d points, and each is built and shipped. Drop some values.", maxSettings)
		default:
			var longer []map[string]cty.Value
			for _, point := range grid {
				for _, value := range elements(values) {
					point = maps.Clone(point)
					point[p.Name], longer = value, append(longer, point)
				}
			}
			grid, t.Parameters = longer, append(t.Parameters, p)
		}
	})
	if b.problems.Err() != nil {
		return nil
	}
	if len(grid) < 2 {
		b.problems.Add(b.at, "Nothing to tune", "Give a parameter at least two values.")
		return nil
	}
	return grid
}

func (b *block) readWorkingSet(sizes map[int]int64) {
	b.each("working_set", func(name Word, value cty.Value) {
		level := slices.Index([]string{"l1", "l2", "l3"}, strings.ToLower(name.Text)) + 1
		if number, err := convert.Convert(value, cty.Number); err == nil && level > 0 {
			if sizes[level], _ = number.AsBigFloat().Int64(); sizes[level] > 0 && sizes[level] < math.MaxInt64 {
				return
			}
		}
		b.problems.Add(name.Range, "Invalid working set", "Give the bytes for l1, l2 or l3, as in: working_set = { l1 = 8 * tune.block }")
	})
}

// command reads a program's name with its arguments. No shell runs it.
func (b *block) command(name string) []string {
	b.require(name, `"program --`+name+`"`)
	word, ok := b.word(name)
	if !ok {
		return nil
	}
	argv, err := shell.Fields(word.Text, func(string) string { return "" })
	if err != nil || len(argv) == 0 || strings.Contains(argv[0], "/") || strings.Contains(word.Text, "$") {
		b.problems.Add(word.Range, "Invalid "+name, "Name a program that the component installs into $BINDIR, and its arguments. There is no shell, and so no variable or pipe.")
	}
	return argv
}

// Candidate is a build of a tuned component.
type Candidate struct {
	*Cell
	Setting Setting
}

// Candidates returns each of a unit's cells at every point of the grid. The default's
// is the cell itself; the others differ from it as if by one more variant.
func (m *Matrix) Candidates(u *Unit) []Candidate {
	c := u.Component
	if c.Tuning == nil {
		return nil
	}
	var candidates []Candidate
	for _, cell := range u.Cells {
		for _, setting := range c.Tuning.Settings {
			candidates = append(candidates, Candidate{m.candidate(cell, setting), setting})
		}
	}
	return candidates
}

func (m *Matrix) candidate(base *Cell, setting Setting) *Cell {
	c := base.Component
	if setting.Name == c.Tuning.Default.Name {
		return base
	}
	variant := append(slices.Clip(base.Variant), Chosen{Axis: "tune", Value: setting.Name})
	id := cellID{c, base.Arch, base.Layout, base.CPU, strings.Join(variant.Values(), "/"), base.Group}
	if m.cells[id] == nil {
		cell := *base
		cell.Variant = variant
		cell.Recipe = c.block.within(c.block.with("target", m.Stack.targetValue(c, base)).with("tune", setting.value)).readRecipe(c)
		// The lock pins only what the default needs.
		cell.Source, cell.Needs, cell.Tests = base.Source, base.Needs, nil
		m.cells[id] = &cell
	}
	return m.cells[id]
}
