package debian

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// search finds the first consistent set of packages, depth first.
//
// Neither the order of the needs nor that of their candidates depends on which
// other packages exist, and a candidate that fails leaves no trace. That is why
// a smaller universe gives the same answer; keep it so.
type search struct {
	*Universe
	selected map[*Package]*Package // to the package that needed it; nil for a want
	barredBy map[*Package]*Package // to a selected package that conflicts with it
	setbacks int
}

// maxSetbacks ends a search that would take exponential time. Real ones have a few.
const maxSetbacks = 100_000

// failure names selected packages that no answer can hold together. A choice
// that selected none of them is not worth making again.
type failure struct {
	culprits []*Package
	reason   error
}

func (s *search) satisfy(todo agenda) *failure {
	for n, ok := todo.nextNeed(); ok; n, ok = todo.nextNeed() {
		// A want gets the package of its name even if another provides that name.
		if n.of != nil && s.isMet(n) {
			continue
		}
		if p := s.namedOutright(n); p != nil {
			failed := s.try(p, n, todo)
			if failed == nil || !slices.Contains(failed.culprits, p) {
				return failed
			}
			if len(s.providers()[p.Name]) == 0 {
				return failed.instead(p, n.of)
			}
		}
		todo.choices = append(todo.choices, n)
	}
	for len(todo.choices) > 0 {
		n := todo.choices[0]
		todo.choices = todo.choices[1:]
		if !s.isMet(n) {
			return s.choose(n, todo)
		}
	}
	return nil
}

func (s *search) namedOutright(n need) *Package {
	if strings.Contains(n.text, "|") {
		return nil
	}
	if p := s.named(parseRelation(n.text)); !s.has(p) {
		return p
	}
	return nil
}

func (s *search) has(p *Package) bool {
	_, ok := s.selected[p]
	return ok
}

func (s *search) isMet(n need) bool {
	for p := range s.satisfiers(n.text) {
		if s.has(p) {
			return true
		}
	}
	return false
}

// choose tries each candidate in turn. If all fail, the reason is the favourite's.
func (s *search) choose(n need, todo agenda) *failure {
	var all *failure
	for p := range s.satisfiers(n.text) {
		failed := s.try(p, n, todo)
		if failed == nil || !slices.Contains(failed.culprits, p) {
			return failed
		}
		if all != nil {
			failed = &failure{slices.Concat(all.culprits, failed.culprits), all.reason}
		}
		all = failed.instead(p, n.of)
	}
	if all == nil {
		return &failure{[]*Package{n.of}, s.unmet(n)}
	}
	return all
}

// instead moves the blame from a package to the one that needed it.
func (f *failure) instead(p, dependent *Package) *failure {
	culprits := []*Package{dependent}
	for _, culprit := range f.culprits {
		if culprit != p && !slices.Contains(culprits, culprit) {
			culprits = append(culprits, culprit)
		}
	}
	return &failure{culprits, f.reason}
}

// try selects p and satisfies all the rest. If that fails, it undoes its changes.
func (s *search) try(p *Package, n need, todo agenda) (failed *failure) {
	if s.setbacks > maxSetbacks {
		return &failure{reason: errors.New("these packages conflict in too many ways to sort out; name the alternatives that you want")}
	}
	var barred []*Package
	s.selected[p] = n.of
	defer func() {
		if failed != nil {
			s.setbacks++
			delete(s.selected, p)
			for _, other := range barred {
				delete(s.barredBy, other)
			}
		}
	}()

	if other := s.barredBy[p]; other != nil {
		return s.conflict(other, p)
	}
	for text := range items(p.Conflicts, ",") {
		for other := range s.satisfiers(text) {
			switch {
			case other == p: // A package may conflict with a name that it provides.
			case s.has(other):
				return s.conflict(p, other)
			case s.barredBy[other] == nil:
				s.barredBy[other] = p
				barred = append(barred, other)
			}
		}
	}
	todo.unread = &unreadDepends{p.Depends, p, todo.unread}
	return s.satisfy(todo)
}

func (s *search) conflict(p, other *Package) *failure {
	reason := fmt.Errorf("%s conflicts with %s", s.describe(p), s.describe(other))
	return &failure{[]*Package{p, other}, &ObstacleError{reason, []*Package{p, other}}}
}

// ObstacleError is a resolution that other versions of some packages might let succeed.
type ObstacleError struct {
	error
	Packages []*Package
}

func (s *search) unmet(n need) error {
	var present []string
	var unfit []*Package
	for text := range items(n.text, "|") {
		if p, ok := s.Lookup(parseRelation(text).name); ok {
			present, unfit = append(present, p.Name+" "+p.Version), append(unfit, p)
		}
	}
	lack := "no package provides that"
	if len(present) > 0 {
		lack = "there is only " + strings.Join(present, " and ")
	}
	if n.of == nil {
		return &ObstacleError{fmt.Errorf("%s is wanted, but %s", n.text, lack), unfit}
	}
	return &ObstacleError{fmt.Errorf("%s needs %s, but %s", s.describe(n.of), n.text, lack), unfit}
}

// describe names a selected package, and the want that brought it in.
func (s *search) describe(p *Package) string {
	want := p
	for s.selected[want] != nil {
		want = s.selected[want]
	}
	if want == p {
		return p.Name + " " + p.Version
	}
	return fmt.Sprintf("%s %s (for %s)", p.Name, p.Version, want.Name)
}
