package deb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pault.ag/go/debian/version"
)

// MergeRelations returns the shortest sorted list that demands as much as all
// the given comma lists. It suits Depends and Recommends; in Conflicts it is the
// weaker relation that matters. What it cannot parse is kept, for Write to refuse.
func MergeRelations(relations ...string) []string {
	texts := sortedSet(splitRelations(relations))
	parsed := make([]relation, len(texts))
	for i, text := range texts {
		parsed[i], _ = parseRelation(text)
	}
	redundant := func(i int) bool {
		for j, other := range parsed {
			// Of two spellings of one demand, the first stays.
			if j != i && other.implies(parsed[i]) && (j < i || !parsed[i].implies(other)) {
				return true
			}
		}
		return false
	}
	var merged []string
	for i, text := range texts {
		if !redundant(i) {
			merged = append(merged, text)
		}
	}
	return merged
}

// splitRelations gives each relation of some comma lists its usual spacing.
func splitRelations(lists []string) []string {
	var texts []string
	for text := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if parsed, ok := parseRelation(text); ok {
			texts = append(texts, parsed.String())
		} else if text = strings.TrimSpace(text); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// checkRelation follows Policy 7.1 and 7.5: only what is needed may have
// alternatives, and what is provided has one exact version or none.
func checkRelation(field, text string) error {
	parsed, ok := parseRelation(text)
	if ok && len(parsed) > 1 {
		ok = field == "Depends" || field == "Recommends"
	}
	operator := ">="
	if field == "Provides" {
		operator = "="
		ok = ok && (parsed[0].operator == "" || parsed[0].operator == operator)
	}
	if !ok {
		return fmt.Errorf("%s cannot hold %q; write NAME or NAME (%s VERSION)", field, text, operator)
	}
	return nil
}

// A relation is met by any one of its choices.
type relation []choice

type choice struct {
	name     string // with its architecture qualifier
	operator string // empty for any version
	spelled  string // the version as it was written
	version  version.Version
}

var choiceSyntax = regexp.MustCompile(
	`^\s*(` + namePattern + `(?::` + archPattern + `)?)\s*(?:\(\s*(<<|<=|=|>=|>>)\s*(\S+?)\s*\))?\s*$`)

func parseRelation(text string) (relation, bool) {
	var parsed relation
	for part := range strings.SplitSeq(text, "|") {
		match := choiceSyntax.FindStringSubmatch(part)
		if match == nil {
			return nil, false
		}
		c := choice{name: match[1], operator: match[2], spelled: match[3]}
		if c.operator != "" {
			var err error
			if c.version, err = version.Parse(c.spelled); err != nil {
				return nil, false
			}
		}
		parsed = append(parsed, c)
	}
	return parsed, true
}

func (r relation) String() string {
	parts := make([]string, len(r))
	for i, c := range r {
		parts[i] = c.name
		if c.operator != "" {
			parts[i] += " (" + c.operator + " " + c.spelled + ")"
		}
	}
	return strings.Join(parts, " | ")
}

// implies reports whether every way to meet r also meets other.
func (r relation) implies(other relation) bool {
	for _, c := range r {
		if !slices.ContainsFunc(other, c.implies) {
			return false
		}
	}
	return len(r) > 0
}

func (c choice) implies(other choice) bool {
	if c.name != other.name || c.operator == "" || other.operator == "" {
		return c.name == other.name && other.operator == ""
	}
	if c.operator != "=" && c.operator[0] != other.operator[0] {
		return false
	}
	switch order := version.Compare(c.version, other.version); {
	case order > 0:
		return other.operator[0] == '>'
	case order < 0:
		return other.operator[0] == '<'
	}
	return c.operator == other.operator || strings.HasSuffix(other.operator, "=")
}
