package debian

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Resolve returns the wanted packages and all that they depend on, sorted by
// name. A want is written as in a Depends field. Essential packages are not implied.
//
// The answer is the same for any order of wants, and in any part of the universe
// that holds it. So a lock needs to keep only the packages, not the choices.
func (u *Universe) Resolve(wants ...string) ([]*Package, error) {
	wants = slices.Compact(slices.Sorted(items(strings.Join(wants, ","), ",")))
	var problems []error
	for _, want := range wants {
		problems = append(problems, u.checkWant(want))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	s := search{Universe: u, selected: map[*Package]*Package{}, barredBy: map[*Package]*Package{}}
	if failed := s.satisfy(agenda{wants: wants}); failed != nil {
		return nil, failed.reason
	}
	return slices.SortedFunc(maps.Keys(s.selected), func(a, b *Package) int { return strings.Compare(a.Name, b.Name) }), nil
}

var relationSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[^\s():<=>]+(:\w+)?\s*(\(\s*(<<|<=|=|>=|>>)\s*[^\s()<=>]+\s*\))?$`)
})

// checkWant refuses a malformed want, and one whose alternatives are all unknown.
func (u *Universe) checkWant(want string) error {
	var names []string
	for text := range strings.SplitSeq(want, "|") {
		if text = strings.TrimSpace(text); !u.knows(text) && !relationSyntax().MatchString(text) {
			return fmt.Errorf("%q is not a package name or a relation such as \"cmake (>= 3.25)\"", want)
		}
		names = append(names, parseRelation(text).name)
	}
	if slices.ContainsFunc(names, u.knows) {
		return nil
	}
	return unknownAmong(names[0], maps.Keys(u.packages))
}
