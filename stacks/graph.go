package stacks

import (
	"slices"
	"strings"
)

// link resolves the names in depends_on and build_with, and sorts the components
// so that each follows all that it needs. An edge that closes a cycle is reported
// and left out.
func (s *Stack) link() {
	byName := map[string]*Component{}
	for _, c := range s.Components {
		byName[c.Name] = c
	}
	order := map[*Component]int{}
	var sorted, path []*Component

	var visit func(*Component)
	resolve := func(words []Word) (found []*Component) {
		for _, word := range words {
			next := byName[strings.ToLower(word.Text)]
			if next == nil {
				s.problems.Add(word.Range, "Unknown component", "No component is called %q. %s", word.Text, Suggest(word.Text, s.ComponentNames()))
			} else if start := slices.Index(path, next); start >= 0 {
				cycle := namesOf(path[start:], componentName)
				s.problems.Add(word.Range, "Dependency cycle", "%s -> %s. Remove one of these dependencies.", strings.Join(cycle, " -> "), next.Name)
			} else {
				visit(next)
				found = append(found, next)
			}
		}
		return found
	}
	visit = func(c *Component) {
		if _, done := order[c]; done {
			return
		}
		path = append(path, c)
		c.DependsOn, c.BuildWith = resolve(c.dependsOn), resolve(c.buildWith)
		path = path[:len(path)-1]

		c.usesGFX = c.getsGFX
		for _, dependency := range c.DependsOn {
			c.usesGFX = c.usesGFX || dependency.usesGFX
			c.closure = append(append(c.closure, dependency.closure...), dependency)
		}
		slices.SortFunc(c.closure, func(a, b *Component) int { return order[a] - order[b] })
		c.closure = slices.Compact(c.closure)
		order[c], sorted = len(sorted), append(sorted, c)
	}
	for _, c := range s.Components {
		visit(c)
	}
	s.Components = sorted
}

func componentName(c *Component) string { return c.Name }

// ComponentNames lists the components.
func (s *Stack) ComponentNames() []string { return namesOf(s.Components, componentName) }
