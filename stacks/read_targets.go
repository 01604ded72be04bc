package stacks

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"example.org/stackbuild/stacks/gfx"
)

func (s *Stack) readTargets(top *block) {
	b := top.only("targets")
	if b == nil {
		top.missing("targets", `targets { arch = ["amd64"] }`)
		s.Targets.Arch = []Arch{AMD64}
		return
	}
	t := Targets{Arch: archNames.list(b, "arch"), SPIRV: b.flag("spirv", false), GFXRange: map[gfx.Target]hcl.Range{}}
	if value, at, ok := b.value("arch"); ok && len(elements(value)) == 0 {
		b.problems.Add(at, "No arch", `Name at least one: arch = ["amd64"].`)
	}
	if len(t.Arch) == 0 {
		t.Arch = []Arch{AMD64}
	}
	slices.Sort(t.Arch)

	t.CPU = slices.DeleteFunc(levelNames.list(b, "cpu"), func(l Level) bool { return l == Baseline })
	slices.Sort(t.CPU)

	for _, word := range b.names("gfx") {
		for _, target := range parsed(b, "GPU target", gfx.Parse, word) {
			if i := slices.IndexFunc(t.GFX, func(other gfx.Target) bool { return gfx.Clash(target, other) }); i >= 0 {
				b.problems.Add(word.Range, "Clashing GPU targets", "One compile cannot hold both %s and %s. Set the same features in both, or drop one.", t.GFX[i], target)
			} else if !slices.Contains(t.GFX, target) {
				t.GFX, t.GFXRange[target] = append(t.GFX, target), word.Range
			}
		}
	}
	slices.SortFunc(t.GFX, gfx.Compare)
	s.Targets = t
	b.finish()
}

// reservedAxes are the names that --only, varies and target already use.
var reservedAxes = []string{
	"arch", "cpu", "gfx", "spirv", "layout", "output", "format",
	"triplet", "prefix", "bindir", "libdir", "includedir", "datadir", "gpudir",
}

func (s *Stack) readVariants(top *block) {
	for _, b := range top.named("variant") {
		b.require("values", `["first", "second"]`)
		variant := Variant{Name: b.label.Text}
		words, taken := b.names("values"), map[string]bool{}
		for _, word := range words {
			if value := b.name(word); !taken[Slug(value)] {
				taken[Slug(value)] = true
				variant.Values = append(variant.Values, value)
			} else {
				b.problems.Add(word.Range, "Values too alike", "%q would get the same package names as an earlier value. Rename it.", word.Text)
			}
		}
		switch {
		case slices.Contains(reservedAxes, variant.Name) || !hclsyntax.ValidIdentifier(variant.Name):
			b.problems.Add(b.label.Range, "Invalid variant name", "Choose a plain word other than: %s.", strings.Join(reservedAxes, ", "))
		case len(words) > 0:
			s.Variants = append(s.Variants, variant)
		case b.has("values"):
			b.problems.Add(b.at, "No values", "A variant needs at least one value.")
		}
		b.finish()
	}
}

// Slug spells a variant's value, a CPU level or a group's name so that it is
// legal both in a Debian package name and in a conda build string.
func Slug(name string) string { return slugSpelling.Replace(name) }

var slugSpelling = strings.NewReplacer("-", ".", "_", ".", "+", "p")
