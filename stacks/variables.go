package stacks

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Inputs are the values given for variables.
type Inputs struct {
	Flags map[string]string // each must name a variable
	// Environment may also hold values that are meant for other stacks.
	Environment map[string]string
}

func (in Inputs) lookup(name string) (string, bool) {
	if text, ok := in.Flags[name]; ok {
		return text, true
	}
	if text, ok := in.Environment[name]; ok {
		return text, true
	}
	text, ok := in.Environment[strings.ToUpper(name)]
	return text, ok
}

func (top *block) readVariables(inputs Inputs) {
	values := map[string]cty.Value{}
	for _, b := range top.named("variable") {
		values[b.label.Text] = b.readVariable(inputs)
	}
	for _, name := range slices.Sorted(maps.Keys(inputs.Flags)) {
		if _, declared := values[name]; !declared {
			top.problems.Add(top.at, "Unknown variable", "--var sets %q, which no variable block declares. %s", name, Suggest(name, slices.Sorted(maps.Keys(values))))
		}
	}
	top.roots["var"] = cty.ObjectVal(values)
}

func (b *block) readVariable(inputs Inputs) cty.Value {
	defer b.finish()
	name := b.label.Text
	b.text("description", "")
	value, _, _ := b.value("default")

	kind := cty.DynamicPseudoType
	if attribute := b.attribute("type"); attribute != nil {
		var diagnostics hcl.Diagnostics
		kind, diagnostics = typeexpr.TypeConstraint(attribute.Expr)
		b.problems.extend(diagnostics)
	}

	var err error
	if text, given := inputs.lookup(name); given {
		like := kind
		if like == cty.DynamicPseudoType && b.has("default") {
			like = value.Type()
		}
		value, err = parseInput(text, like)
	} else if !b.has("default") {
		err = errors.New("it has no default")
	}
	if err == nil {
		value, err = convert.Convert(value, kind)
	}
	if err != nil {
		b.problems.Add(b.at, "No usable value", "Variable %q cannot be set: %v. Give it a value with --var %[1]s=… or STACKBUILD_VAR_%[1]s.", name, err)
		return cty.DynamicVal
	}
	return value
}

// parseInput reads a value from the command line in the way that its type suggests.
func parseInput(text string, like cty.Type) (cty.Value, error) {
	switch {
	case like.IsPrimitiveType() || like == cty.DynamicPseudoType:
		return convert.Convert(cty.StringVal(text), like)
	case isSequence(like) && !strings.Contains(text, `"`):
		return textList(splitList(strings.Trim(text, "[] "))), nil
	}
	expression, diagnostics := hclsyntax.ParseExpression([]byte(text), "the value", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	value, diagnostics := expression.Value(nil)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	return value, nil
}

func textList(texts []string) cty.Value {
	if len(texts) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return cty.ListVal(values)
}
