package stacks

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Load reads a description and expands it for a build machine of the given arch,
// which checks it for every target. If it has faults, the error is *Problems; the
// matrix then holds what could be read, or is nil after a syntax error.
func Load(path string, inputs Inputs, machine Arch) (*Matrix, error) {
	path = filepath.Clean(path)
	body, problems, err := ParseFile(path)
	if err != nil {
		return nil, err
	}
	top := &block{
		scope: &scope{problems: problems, roots: map[string]cty.Value{}, locals: map[string]*hclsyntax.Attribute{}},
		kind:  "description",
		at:    hcl.Range{Filename: path, Start: hcl.InitialPos, End: hcl.InitialPos},
		body:  body,
	}
	top.include()
	if err := problems.Err(); err != nil {
		return nil, err
	}

	top.readVariables(inputs)
	top.readLocals()
	s := &Stack{File: path, Files: slices.Sorted(maps.Keys(problems.files)), Range: top.at, problems: problems}
	s.readStack(top)
	s.readTargets(top)
	s.readVariants(top)
	s.readToolchains(top)
	s.readOutputs(top)
	s.readComponents(top)
	top.finish()
	return s.expand(machine), problems.Err()
}

// missing reports a kind of block that every description needs.
func (top *block) missing(kind, example string) {
	top.problems.Add(top.at, "Missing "+kind+" block", "A description needs one, such as: %s", example)
}

var maintainerPattern = regexp.MustCompile(`^[^<>]+ <[^<>@ ]+@[^<>@ ]+>$`)

func (s *Stack) readStack(top *block) {
	blocks := top.children("stack", true)
	if len(blocks) == 0 {
		top.missing("stack", `stack "NAME" { … }`)
		return
	}
	for _, extra := range blocks[1:] {
		top.problems.Add(extra.at, "Second stack block", "A description has one stack. Move this one to a folder of its own.")
	}
	b := blocks[0]
	b.require("version", `"1.0.0"`)
	b.require("maintainer", `"Team <team@example.org>"`)
	b.require("license", `"MIT"`)
	s.Name, s.Range = packageName(b.name(b.label)), b.at
	s.About = b.readAbout(About{Summary: "Complete " + s.Name + " stack"})
	s.LicenseFiles = b.existing("file", false, s.LicenseFiles...)
	s.Revision = b.count("revision", 1)
	s.Maintainer = b.line("maintainer", "")
	if s.Maintainer != "" && !maintainerPattern.MatchString(s.Maintainer) {
		b.problems.Add(b.attribute("maintainer").Range(), "Invalid maintainer", `Debian needs a name and an address: "Team <team@example.org>".`)
	}
	b.finish()
}

func (b *block) readAbout(inherited About) About {
	about := About{
		Summary:      b.line("summary", inherited.Summary),
		Description:  b.text("description", ""),
		License:      b.line("license", inherited.License),
		LicenseFiles: b.globs("license_files"),
		Copyright:    b.text("copyright", inherited.Copyright),
		Homepage:     b.line("homepage", inherited.Homepage),
		Version:      inherited.Version,
	}
	if word, ok := b.word("version"); ok {
		about.Version = cmp.Or(parsed(b, "version", ParseVersion, word)...)
	}
	return about
}
