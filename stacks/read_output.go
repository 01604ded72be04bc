package stacks

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"example.org/stackbuild/stacks/gfx"
)

var (
	formatNames  = vocabulary[Format]{what: "format", values: []Format{Deb, Conda}}
	gpuPlaces    = vocabulary[string]{what: "place for GPU code", values: []string{"lib", "share"}}
	gpuPackaging = vocabulary[string]{what: "way to package GPU code", values: []string{"fat", "split"}}
)

func (s *Stack) readOutputs(top *block) {
	s.Layouts = slices.Clone(Presets)
	for _, b := range top.named("layout") {
		layout := &Layout{
			Name:       b.name(b.label),
			Base:       BaseUsr,
			Multiarch:  b.flag("multiarch", true),
			Nested:     b.flag("nested", false),
			GPUInShare: gpuPlaces.one(b, "gpu_code", "lib") == "share",
		}
		if s.Layout(layout.Name) != nil || layout.Name == toolLayout.Name {
			b.problems.Add(b.label.Range, "Layout name taken", "%q is built in. Give this layout another name.", layout.Name)
		}
		s.Layouts = append(s.Layouts, layout)
		b.finish()
	}

	blocks := top.named("output")
	if len(blocks) == 0 {
		top.missing("output", `output "deb" {}`)
	}
	for _, b := range blocks {
		s.Outputs = append(s.Outputs, s.readOutput(b))
		b.finish()
	}
}

// Layout returns the preset or declared layout with this name, or nil.
func (s *Stack) Layout(name string) *Layout {
	if i := slices.IndexFunc(s.Layouts, func(l *Layout) bool { return l.Name == strings.ToLower(name) }); i >= 0 {
		return s.Layouts[i]
	}
	return nil
}

// LayoutNames lists the presets and the declared layouts.
func (s *Stack) LayoutNames() []string {
	return namesOf(s.Layouts, func(l *Layout) string { return l.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func (s *Stack) readOutput(b *block) *Output {
	o := &Output{Name: b.name(b.label), Bundle: b.names("bundle"), Providers: map[string]string{}}
	if o.Name == "report" || o.Name == "manifest.json" {
		b.problems.Add(b.label.Range, "Output name taken", "stackbuild writes dist/%s itself. Give this output another name.", o.Name)
	}
	byName, err := formatNames.parse(o.Name)
	if err != nil {
		byName = Deb
		b.require("format", `"deb". Only outputs called "deb" or "conda" can do without.`)
	}
	o.Format = formatNames.one(b, "format", byName)

	o.Layout = s.Layout(map[Format]string{Deb: "debian", Conda: "conda"}[o.Format])
	if word, ok := b.word("layout"); ok {
		switch layout := s.Layout(word.Text); {
		case layout == nil:
			b.problems.Add(word.Range, "Unknown layout", "No layout is called %q. %s", word.Text, Suggest(word.Text, s.LayoutNames()))
		case (layout.Base == BaseConda) != (o.Format == Conda):
			b.problems.Add(word.Range, "Layout does not fit the format", "The conda layout is the only one for conda packages, and only for them. Remove this line.")
		default:
			o.Layout = layout
		}
	}

	b.each("providers", func(soname Word, value cty.Value) {
		spec, _ := b.asText(value, soname.Range, soname.Text)
		o.Providers[soname.Text] = strings.Join(strings.Fields(spec.Text), " ")
	})
	for _, name := range []string{"bundle", "providers"} {
		if b.has(name) && o.Format != Conda {
			b.problems.Add(b.attribute(name).NameRange, "Only for conda", "A .deb depends on Debian's own package of an outside library. Remove %s.", name)
		}
	}
	o.Groups = s.readGroups(b)
	return o
}

func (s *Stack) readGroups(b *block) []*GPUGroup {
	var groups []*GPUGroup
	family := map[gfx.Target]string{}
	b.each("families", func(name Word, members cty.Value) {
		group := &GPUGroup{Name: Slug(b.name(name))}
		for _, target := range parsed(b, "GPU target", gfx.Parse, splitWords(b.asTexts(members, name))...) {
			if other, taken := family[target]; taken {
				b.problems.Add(name.Range, "Target in two families", "%s is in both %s and %s. Keep it in one.", target, other, name.Text)
			}
			family[target] = name.Text
		}
		// A family may name more than this run builds, as when --var narrows the list.
		for _, target := range s.Targets.GFX {
			if family[target] == name.Text || family[target] == "" && family[gfx.Target{Processor: target.Processor}] == name.Text {
				group.GFX, family[target] = append(group.GFX, target), name.Text
			}
		}
		if len(group.GFX) > 0 {
			groups = append(groups, group)
		}
	})
	if split := gpuPackaging.one(b, "gpu", "fat") == "split"; !split || len(s.Targets.GFX) == 0 {
		if !split && b.has("families") {
			b.problems.Add(b.attribute("families").NameRange, "Families in a fat output", `Add gpu = "split", or remove them.`)
		}
		return []*GPUGroup{{GFX: s.Targets.GFX}}
	}
	for _, target := range s.Targets.GFX {
		if family[target] == "" {
			groups = append(groups, &GPUGroup{Name: target.Slug(), GFX: []gfx.Target{target}})
		}
	}
	slices.SortFunc(groups, func(a, b *GPUGroup) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(groups); i++ {
		if groups[i].Name == groups[i-1].Name {
			b.problems.Add(b.at, "Family name taken", "Two packages would be called %q. Rename the family.", groups[i].Name)
		}
	}
	return groups
}
