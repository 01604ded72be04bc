// Package parity compares the public interfaces of a component's variants, which
// must be able to stand in for each other.
package parity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.org/stackbuild/stacks"
)

// Kind is what a public name stands for.
type Kind string

// The kinds of name.
const (
	Library Kind = "library"
	Symbol  Kind = "symbol"
	Fortran Kind = "Fortran name"
)

// Name is something that a user's code can refer to.
type Name struct {
	Kind Kind
	Text string
	// Module is set for a Fortran name, and for the symbol behind one.
	Module string
	File   string
}

// Interface is the public names of one variant.
type Interface struct {
	Variant string
	Names   []Name
}

const mostShown = 20

// Compare returns the differences that no waiver declares, as an error.
func Compare(a, b Interface, waivers []stacks.Waiver) error {
	lines := map[string]Name{}
	for _, pair := range [][2]Interface{{a, b}, {b, a}} {
		has := map[Name]bool{}
		for _, name := range pair[1].Names {
			has[name.anywhere()] = true
		}
		for _, name := range pair[0].Names {
			if !has[name.anywhere()] && !slices.ContainsFunc(waivers, name.isDeclaredBy) {
				lines[fmt.Sprintf("audit %q: %s has the %s %s with %s, but not with %s", stacks.AuditParity, name.File, name.Kind, name.Text, pair[0].Variant, pair[1].Variant)] = name
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	shown := slices.Sorted(maps.Keys(lines))
	if len(shown) > mostShown {
		shown = append(shown[:mostShown], fmt.Sprintf("and %d more", len(lines)-mostShown))
	}
	return fmt.Errorf("%s\nGive the variants the same interface, or declare the difference in the component: waive %q { names = [%q], reason = \"…\" }",
		strings.Join(shown, "\n"), stacks.AuditParity, lines[shown[0]].Text)
}

func (n Name) isDeclaredBy(w stacks.Waiver) bool {
	return w.Audit == stacks.AuditParity && (stacks.MatchFile(w.Files, n.File) || slices.ContainsFunc(w.Names, func(glob string) bool {
		if n.Module != "" { // Fortran knows no case.
			glob = strings.ToLower(glob)
		}
		return doublestar.MatchUnvalidated(glob, n.Text)
	}))
}

// anywhere drops the file, whose full name may differ between variants.
func (n Name) anywhere() Name { return Name{Kind: n.Kind, Text: n.Text, Module: n.Module} }
