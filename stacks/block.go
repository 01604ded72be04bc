package stacks

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// block reads one HCL block. The schema is whatever its reader asks for: finish
// reports the rest. A read that fails records a problem and returns the zero
// value, so that one run finds every fault.
type block struct {
	*scope
	kind  string
	label Word
	at    hcl.Range
	body  *hclsyntax.Body

	attributesAsked, blocksAsked []string
}

// within returns the same block with another scope.
func (b *block) within(s *scope) *block {
	return &block{scope: s, kind: b.kind, label: b.label, at: b.at, body: b.body}
}

func (b *block) attribute(name string) *hclsyntax.Attribute {
	b.attributesAsked = append(b.attributesAsked, name)
	return b.body.Attributes[name]
}

func (b *block) has(name string) bool { return b.body.Attributes[name] != nil }

// require reports a missing attribute with an example of it.
func (b *block) require(name, example string) {
	if !b.has(name) {
		b.problems.Add(b.at, "Missing "+name, "This %s block needs a line such as: %s = %s", b.kind, name, example)
	}
}

// children returns the nested blocks of a kind, which have one label each or none.
func (b *block) children(kind string, labelled bool) []*block {
	b.blocksAsked = append(b.blocksAsked, kind)
	var children []*block
	for _, child := range b.body.Blocks {
		if child.Type != kind {
			continue
		}
		found := &block{scope: b.scope, kind: kind, at: child.DefRange(), body: child.Body}
		switch {
		case labelled && len(child.Labels) == 1:
			found.label = Word{child.Labels[0], child.LabelRanges[0]}
		case labelled:
			b.problems.Add(found.at, "Missing or extra label", `Write: %s "NAME" { … }`, kind)
			continue
		case len(child.Labels) > 0:
			b.problems.Add(found.at, "Extra label", "Write: %s { … }", kind)
		}
		children = append(children, found)
	}
	return children
}

// named returns the labelled blocks of a kind, and refuses a label used twice.
func (b *block) named(kind string) []*block { return b.distinct(b.children(kind, true)) }

// only returns the one unlabelled block of a kind, or nil.
func (b *block) only(kind string) *block {
	if children := b.distinct(b.children(kind, false)); len(children) > 0 {
		return children[0]
	}
	return nil
}

func (b *block) distinct(blocks []*block) []*block {
	first := map[string]*block{}
	return slices.DeleteFunc(blocks, func(child *block) bool {
		if earlier := first[child.label.Text]; earlier != nil {
			b.problems.Add(child.at, "Duplicate "+child.kind, "It is already defined at %s:%d. Rename or remove one of them.", earlier.at.Filename, earlier.at.Start.Line)
			return true
		}
		first[child.label.Text] = child
		return false
	})
}

// finish reports what the block holds that nobody asked for.
func (b *block) finish() {
	known := slices.Concat(b.attributesAsked, b.blocksAsked)
	slices.Sort(known)
	known = slices.Compact(known)
	for _, name := range slices.Sorted(maps.Keys(b.body.Attributes)) {
		at := b.body.Attributes[name].NameRange
		switch {
		case slices.Contains(b.attributesAsked, name):
		case slices.Contains(b.blocksAsked, name):
			b.problems.Add(at, "Block written as an attribute", "Write it without the equals sign: %s { … }", name)
		default:
			b.problems.Add(at, "Unknown attribute", "A %s has no %q. %s", b.kind, name, Suggest(name, known))
		}
	}
	for _, child := range b.body.Blocks {
		switch {
		case slices.Contains(b.blocksAsked, child.Type):
		case slices.Contains(b.attributesAsked, child.Type):
			b.problems.Add(child.TypeRange, "Attribute written as a block", "Write it with an equals sign: %s = …", child.Type)
		default:
			b.problems.Add(child.TypeRange, "Unknown block", "A %s has no %q. %s", b.kind, child.Type, Suggest(child.Type, known))
		}
	}
}

var namePattern = regexp.MustCompile(`^[a-z0-9]+([-_.+]+[a-z0-9]+)*\+*$`)

const maxNameLength = 64

// name checks a word that becomes part of package and file names, and returns it in lower case.
func (b *block) name(word Word) string {
	name := strings.ToLower(word.Text)
	if !namePattern.MatchString(name) || len(name) > maxNameLength {
		b.problems.Add(word.Range, "Invalid name", "%q becomes part of package and file names. Use up to %d letters and digits, with - _ . or + between them.", word.Text, maxNameLength)
	}
	return name
}

// packageName is name in the spelling that both formats allow.
func packageName(name string) string { return strings.ReplaceAll(name, "_", "-") }
