package stacks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"example.org/stackbuild/stacks/gfx"
)

var (
	deviceCodeNames = vocabulary[string]{what: "kind of device code", values: []string{"gfx", "spirv"}, aliases: map[string]string{"spir-v": "spirv"}}
	roleNames       = vocabulary[Role]{what: "role", values: Roles, aliases: map[string]Role{"programs": Program, "docs": Doc, "lib": Library}}
	auditNames      = vocabulary[Audit]{what: "audit", values: []Audit{AuditArch, AuditBuildPath, AuditCPULevel, AuditDeviceCode, AuditNeeded, AuditParity, AuditRunPath}}

	gfxVariables = regexp.MustCompile(`\b(HIPFLAGS|GPU_TARGETS)\b`)
)

func (s *Stack) readComponents(top *block) {
	var instances []*block
	declared := top.children("component", true)
	for _, b := range declared {
		instances = append(instances, b.instances()...)
	}
	if len(declared) == 0 {
		top.missing("component", `component "NAME" { … }`)
	}
	for _, b := range top.distinct(instances) {
		s.Components = append(s.Components, s.readComponent(b))
	}
	s.link()
}

// instances returns the block itself, or with for_each one copy for each key, named LABEL-KEY.
func (b *block) instances() []*block {
	b.label.Text = b.name(b.label)
	value, at, ok := b.value("for_each")
	if !b.has("for_each") {
		return []*block{b}
	}
	var instances []*block
	add := func(key Word, value cty.Value) {
		instance := b.within(b.with("each", cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(key.Text), "value": value})))
		instance.label.Text += "-" + b.name(key)
		instance.attribute("for_each")
		instances = append(instances, instance)
	}
	switch {
	case !ok:
	case isMapping(value.Type()):
		b.each("for_each", add)
	case isSequence(value.Type()):
		for _, key := range b.list("for_each") {
			add(key, cty.StringVal(key.Text))
		}
	default:
		b.problems.Add(at, "Wrong type", "for_each takes a list of names or a map.")
	}
	return instances
}

func (s *Stack) readComponent(b *block) *Component {
	b.require("summary", `"What it is, in a line"`)
	c := &Component{
		Name:       b.label.Text,
		About:      b.readAbout(s.About),
		Toolchain:  s.readToolchainChoice(b),
		Arch:       s.readComponentArch(b),
		ExcludeGFX: parsed(b, "GPU target", gfx.Parse, b.names("exclude_gfx")...),
		Replaces:   b.names("replaces"),
		Packages:   b.readPackageRules(),
		Waivers:    b.readWaivers(),
		Range:      b.at,
		dependsOn:  b.names("depends_on"),
		buildWith:  b.names("build_with"),
		block:      b,
	}
	c.PackageName = packageName(c.Name)
	if word, ok := b.word("package_name"); ok {
		c.PackageName = packageName(b.name(word))
	} else if !strings.HasPrefix(c.PackageName+"-", s.Name+"-") {
		c.PackageName = s.Name + "-" + c.PackageName
	}
	for i, word := range c.Replaces {
		c.Replaces[i].Text = b.name(word)
	}

	axes := append([]string{"cpu"}, namesOf(s.Variants, func(v Variant) string { return v.Name })...)
	for _, axis := range b.names("varies") {
		if slices.Contains(axes, axis.Text) {
			c.Varies = append(c.Varies, axis.Text)
		} else if axis.Text != "arch" && axis.Text != "layout" { // Every component varies by these.
			b.problems.Add(axis.Range, "Unknown axis", "%q is neither cpu nor a variant. %s", axis.Text, Suggest(axis.Text, axes))
		}
	}
	if slices.Contains(c.Varies, "cpu") && slices.Contains(c.Arch, All) {
		b.problems.Add(b.attribute("varies").Range(), "CPU levels without an arch", `Remove "cpu" from varies, or remove arch = "all".`)
	}
	s.readDeviceCode(b, c)
	if tune := b.only("tune"); tune != nil {
		c.Tuning = tune.readTuning(c)
		b.scope = b.with("tune", c.Tuning.Default.value)
	}

	// With the target unknown, this finds the faults that all targets share.
	b.scope = b.with("target", s.targetValue(c, nil))
	recipe := b.readRecipe(c)
	if !b.usedTarget {
		c.recipe = recipe
	}
	if c.Tuning != nil {
		for _, setting := range c.Tuning.Settings {
			b.within(b.with("tune", setting.value)).readRecipe(c) // For its faults.
		}
	}
	b.finish()
	return c
}

func (s *Stack) readToolchainChoice(b *block) *Toolchain {
	names := namesOf(s.Toolchains, func(t *Toolchain) string { return t.Name })
	word, given := b.word("toolchain")
	switch i := slices.Index(names, strings.ToLower(word.Text)); {
	case given && i >= 0:
		return s.Toolchains[i]
	case given:
		b.problems.Add(word.Range, "Unknown toolchain", "No toolchain is called %q. %s", word.Text, Suggest(word.Text, names))
	case len(names) == 1:
		return s.Toolchains[0]
	case len(names) > 1:
		b.require("toolchain", `"`+names[0]+`"`)
	}
	return &Toolchain{Languages: languageNames.values}
}

func (s *Stack) readComponentArch(b *block) []Arch {
	words := b.names("arch")
	if len(words) == 1 && slices.Contains([]string{"all", "noarch"}, strings.ToLower(words[0].Text)) {
		return []Arch{All}
	}
	if !b.has("arch") {
		return archNames.values
	}
	return parsed(b, "arch", ParseArch, words...)
}

func (s *Stack) readDeviceCode(b *block, c *Component) {
	kinds := deviceCodeNames.list(b, "device_code")
	c.ShipsGFX, c.ShipsSPIRV = slices.Contains(kinds, "gfx"), slices.Contains(kinds, "spirv") && s.Targets.SPIRV
	c.getsGFX = c.ShipsGFX
	if script := b.body.Attributes["script"]; script != nil && !b.has("device_code") && len(s.Targets.GFX) > 0 {
		at := script.Range()
		c.getsGFX = gfxVariables.Match(at.SliceBytes(b.problems.files[at.Filename].Bytes))
	}
	if len(kinds) == 0 {
		return
	}
	at := b.attribute("device_code").Range()
	// The list may also be empty because of a fault that is already reported.
	if c.ShipsGFX && len(s.Targets.GFX) == 0 && b.problems.Err() == nil {
		b.problems.Add(at, "No GPU targets", `Component %q ships gfx code, but the targets block names no gfx. Add some: gfx = ["gfx90a", "gfx1100"].`, c.Name)
	}
	if !c.ShipsGFX && !c.ShipsSPIRV {
		b.problems.Add(at, "SPIR-V is off", `Component %q ships only SPIR-V. Set spirv = true in the targets block.`, c.Name)
	}
}

func (b *block) readPackageRules() map[Role]PackageRule {
	rules := map[Role]PackageRule{}
	for _, b := range b.named("package") {
		rule := PackageRule{Files: Texts(b.globs("files")), Depends: b.relations("depends")}
		for _, spec := range b.list("conda_depends") {
			rule.CondaDepends = append(rule.CondaDepends, strings.Join(strings.Fields(spec.Text), " "))
		}
		if word, ok := b.word("name"); ok {
			rule.Name = packageName(b.name(word))
		}
		for _, role := range parsed(b, "role", roleNames.parse, b.label) {
			rules[role] = rule
		}
		b.finish()
	}
	return rules
}

func (b *block) readWaivers() []Waiver {
	var waivers []Waiver
	for _, b := range b.children("waive", true) {
		b.require("reason", `"why these files are right as they are"`)
		waiver := Waiver{Files: Texts(b.globs("files")), Reason: b.line("reason", "")}
		if Audit(b.label.Text) == AuditParity && b.has("names") {
			waiver.Names = Texts(b.globs("names"))
		} else {
			b.require("files", `["lib/firmware/*"]`)
		}
		for _, waiver.Audit = range parsed(b, "audit", auditNames.parse, b.label) {
			waivers = append(waivers, waiver)
		}
		b.finish()
	}
	return waivers
}
