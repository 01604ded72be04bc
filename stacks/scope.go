package stacks

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// scope is what an expression can name. Locals are evaluated on demand, in the
// scope that uses them, so a local may depend on the target.
type scope struct {
	problems *Problems
	roots    map[string]cty.Value // var, and where they apply, target and each
	locals   map[string]*hclsyntax.Attribute

	localValues map[string]cty.Value
	evaluating  []string
	usedTarget  bool
}

// with returns a scope that has one more root.
func (s *scope) with(root string, value cty.Value) *scope {
	roots := maps.Clone(s.roots)
	roots[root] = value
	return &scope{problems: s.problems, roots: roots, locals: s.locals}
}

// evaluate returns an unknown value after any fault, which spares its users a second error.
func (s *scope) evaluate(expression hclsyntax.Expression) cty.Value {
	sound := true
	locals := map[string]cty.Value{}
	for _, reference := range expression.Variables() {
		root, name := reference.RootName(), attributeName(reference)
		s.usedTarget = s.usedTarget || root == "target"
		switch {
		case !s.check(reference, expression):
			sound = false
		case root == "local":
			locals[name] = s.local(name, reference.SourceRange())
		}
	}
	if !sound {
		return cty.DynamicVal
	}
	context := (&hcl.EvalContext{Variables: s.roots, Functions: functions}).NewChild()
	context.Variables = map[string]cty.Value{"local": cty.ObjectVal(locals)}
	value, diagnostics := expression.Value(context)
	if diagnostics.HasErrors() {
		s.problems.extend(diagnostics)
		return cty.DynamicVal
	}
	return value
}

func attributeName(reference hcl.Traversal) string {
	if len(reference) > 1 {
		switch step := reference[1].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

// check explains a reference to something that does not exist.
func (s *scope) check(reference hcl.Traversal, in hclsyntax.Expression) bool {
	root, name, at := reference.RootName(), attributeName(reference), reference.SourceRange()
	value, defined := s.roots[root]
	switch {
	case root == "local":
		if s.locals[name] != nil {
			return true
		}
		s.problems.Add(at, "Unknown local", "No locals block defines %q. %s", name, Suggest(name, slices.Sorted(maps.Keys(s.locals))))
	case defined:
		if name == "" || !value.Type().IsObjectType() || value.Type().HasAttribute(name) {
			return true
		}
		suggestion := Suggest(name, slices.Sorted(maps.Keys(value.Type().AttributeTypes())))
		if root == "target" {
			suggestion += " A component sees cpu and a variant only if its varies lists them, and gfx only if its device_code does."
		}
		s.problems.Add(at, "Unknown name", "%s has no %q here. %s", root, name, suggestion)
	case root == "target":
		s.problems.Add(at, "No target here", "This setting is the same for every target. Only a component's source, tools, libraries, env, build and tests, and a toolchain's tools and libraries, can use target.")
	case root == "each":
		s.problems.Add(at, "No each here", "Add for_each to the component, or remove this.")
	case len(reference) == 1 && (root == strings.ToUpper(root) || isTemplate(in)):
		s.problems.Add(at, "Shell variable in HCL syntax", "HCL reads ${%[1]s} as one of its own expressions. For the shell's variable write $%[1]s or $${%[1]s}.", root)
	case len(reference) == 1:
		s.problems.Add(at, "Unknown name", "For the text, put it in quotes: %q. For a variable, write var.%s.", root, root)
	default:
		s.problems.Add(at, "Unknown name", "Nothing is called %q. %s", root, Suggest(root, []string{"var", "local", "target", "each"}))
	}
	return false
}

func isTemplate(expression hclsyntax.Expression) bool {
	switch expression.(type) {
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
		return true
	}
	return false
}

func (s *scope) local(name string, usedAt hcl.Range) cty.Value {
	if value, ok := s.localValues[name]; ok {
		return value
	}
	if start := slices.Index(s.evaluating, name); start >= 0 {
		s.problems.Add(usedAt, "Cycle of locals", "%s -> %s. Give one of them a value that does not need the others.", strings.Join(s.evaluating[start:], " -> "), name)
		return cty.DynamicVal
	}
	s.evaluating = append(s.evaluating, name)
	value := s.evaluate(s.locals[name].Expr)
	s.evaluating = s.evaluating[:len(s.evaluating)-1]
	if s.localValues == nil {
		s.localValues = map[string]cty.Value{}
	}
	s.localValues[name] = value
	return value
}

// readLocals collects the locals and checks each once, used or not.
func (top *block) readLocals() {
	for _, b := range top.children("locals", false) {
		for name := range b.body.Attributes {
			attribute := b.attribute(name)
			if earlier := top.locals[name]; earlier != nil {
				top.problems.Add(attribute.NameRange, "Duplicate local", "It is already defined at %s:%d. Rename or remove one of them.", earlier.NameRange.Filename, earlier.NameRange.Start.Line)
			}
			top.locals[name] = attribute
		}
		b.finish()
	}
	anywhere := top.with("target", cty.DynamicVal).with("each", cty.DynamicVal)
	for _, name := range slices.Sorted(maps.Keys(top.locals)) {
		anywhere.local(name, top.locals[name].NameRange)
	}
}
