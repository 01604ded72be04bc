package stacks

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// value evaluates an attribute. It is not ok if that is absent, null, faulty, or
// depends on a target that is not known yet.
func (b *block) value(name string) (value cty.Value, at hcl.Range, ok bool) {
	attribute := b.attribute(name)
	if attribute == nil {
		return cty.NilVal, b.at, false
	}
	value = b.evaluate(attribute.Expr)
	return value, attribute.Expr.Range(), value.IsWhollyKnown() && !value.IsNull()
}

func (b *block) convert(value cty.Value, at hcl.Range, name string, want cty.Type, example string) (cty.Value, bool) {
	converted, err := convert.Convert(value, want)
	if err != nil || converted.IsNull() {
		b.problems.Add(at, "Wrong type", "%s takes %s.", name, example)
		return cty.NilVal, false
	}
	return converted, true
}

func (b *block) asText(value cty.Value, at hcl.Range, name string) (Word, bool) {
	value, ok := b.convert(value, at, name, cty.String, "text in quotes")
	if !ok {
		return Word{Range: at}, false
	}
	if strings.ContainsRune(value.AsString(), 0) {
		b.problems.Add(at, "NUL in text", "No file name, command or control file can hold a NUL character. Remove it.")
	}
	return Word{value.AsString(), at}, true
}

func (b *block) word(name string) (Word, bool) {
	value, at, ok := b.value(name)
	if !ok {
		return Word{Range: at}, false
	}
	return b.asText(value, at, name)
}

func (b *block) text(name, fallback string) string {
	if word, ok := b.word(name); ok {
		return word.Text
	}
	return fallback
}

// line is text for a field that holds a single line, which must not be blank.
func (b *block) line(name, fallback string) string {
	word, ok := b.word(name)
	if !ok {
		return fallback
	}
	line := strings.Join(strings.Fields(word.Text), " ")
	if line == "" {
		b.problems.Add(word.Range, "Empty "+name, "Give it a value.")
	}
	return line
}

func (b *block) flag(name string, fallback bool) bool {
	if value, at, ok := b.value(name); ok {
		if value, ok = b.convert(value, at, name, cty.Bool, "true or false"); ok {
			return value.True()
		}
	}
	return fallback
}

// maxCount keeps numbers that are derived from a count within 64 bits.
const maxCount = 1 << 50

// count reads a whole number from 1 up.
func (b *block) count(name string, fallback int) int {
	value, at, ok := b.value(name)
	if !ok {
		return fallback
	}
	if value, err := convert.Convert(value, cty.Number); err == nil {
		if n, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && n >= 1 && n < maxCount {
			return int(n)
		}
	}
	b.problems.Add(at, "Wrong type", "%s takes a whole number from 1 up.", name)
	return fallback
}

// list reads a list of texts, or a single one.
func (b *block) list(name string) []Word {
	value, at, ok := b.value(name)
	if !ok {
		return nil
	}
	var literal []hclsyntax.Expression
	if tuple, ok := b.body.Attributes[name].Expr.(*hclsyntax.TupleConsExpr); ok {
		literal = tuple.Exprs
	}
	var words []Word
	for i, element := range elements(value) {
		if literal != nil {
			at = literal[i].Range()
		}
		if word, ok := b.asText(element, at, "Each item of "+name); ok {
			words = append(words, word)
		}
	}
	return words
}

func isSequence(t cty.Type) bool { return t.IsTupleType() || t.IsListType() || t.IsSetType() }
func isMapping(t cty.Type) bool  { return t.IsObjectType() || t.IsMapType() }

func elements(value cty.Value) []cty.Value {
	if isSequence(value.Type()) && !value.IsNull() {
		return value.AsValueSlice()
	}
	return []cty.Value{value}
}

// names reads a list of single words. An item may hold several, as pasted from a
// shell or CMake, and repeats are dropped.
func (b *block) names(name string) []Word { return splitWords(b.list(name)) }

func splitWords(items []Word) []Word {
	var words []Word
	seen := map[string]bool{}
	for _, item := range items {
		for _, text := range splitList(item.Text) {
			if !seen[text] {
				seen[text] = true
				words = append(words, Word{text, item.Range})
			}
		}
	}
	return words
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}

// parsed turns words into values without repeats, and reports those that parse refuses.
func parsed[T comparable](b *block, what string, parse func(string) (T, error), words ...Word) []T {
	var values []T
	for _, word := range words {
		if value, err := parse(word.Text); err != nil {
			b.problems.Add(word.Range, "Invalid "+what, "%s", sentence(err))
		} else if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func (v vocabulary[T]) list(b *block, name string) []T {
	return parsed(b, v.what, v.parse, b.names(name)...)
}

func (v vocabulary[T]) one(b *block, name string, fallback T) T {
	if word, ok := b.word(name); ok {
		for _, value := range parsed(b, v.what, v.parse, word) {
			return value
		}
	}
	return fallback
}

// each calls visit for the entries of a map that are not null, in order of their keys.
func (b *block) each(name string, visit func(key Word, value cty.Value)) {
	value, at, ok := b.value(name)
	if !ok {
		return
	}
	if !isMapping(value.Type()) {
		b.problems.Add(at, "Wrong type", "%s takes a map: { NAME = value }.", name)
		return
	}
	entries := value.AsValueMap()
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if !entries[key].IsNull() {
			visit(Word{key, at}, entries[key])
		}
	}
}

func (b *block) asTexts(value cty.Value, key Word) []Word {
	var words []Word
	for _, element := range elements(value) {
		if word, ok := b.asText(element, key.Range, key.Text); ok {
			words = append(words, word)
		}
	}
	return words
}

func (b *block) globs(name string) []Word {
	patterns := b.list(name)
	for _, pattern := range patterns {
		if !doublestar.ValidatePattern(pattern.Text) {
			b.problems.Add(pattern.Range, "Invalid glob", "%q has an unclosed bracket or brace. Close it, or escape it with a backslash.", pattern.Text)
		}
	}
	return patterns
}

// MatchFile reports whether one of a description's globs names an installed
// file. A glob matches from any folder down, so that it holds in every layout.
func MatchFile(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated("**/"+strings.TrimPrefix(glob, "/"), strings.TrimPrefix(path, "/"))
	})
}
