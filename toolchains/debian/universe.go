package debian

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
)

// Universe is the packages of one arch to choose from, one per name. It is safe
// for concurrent use.
type Universe struct {
	packages  map[string]*Package
	providers func() map[string][]provider
}

type provider struct {
	*Package
	provided string // the version after Provides, or ""
}

// NewUniverse takes each name from the first tier that has it, in its highest version there.
func NewUniverse(tiers ...[]*Package) *Universe {
	u := &Universe{}
	for _, tier := range slices.Backward(tiers) {
		highest := make(map[string]*Package, len(tier))
		for _, p := range tier {
			if rival := highest[p.Name]; rival == nil || compareVersions(p.Version, rival.Version) > 0 {
				highest[p.Name] = p
			}
		}
		if u.packages == nil {
			u.packages = highest
		} else {
			maps.Copy(u.packages, highest)
		}
	}
	u.providers = sync.OnceValue(u.indexProviders)
	return u
}

// Lookup returns the real package of this name.
func (u *Universe) Lookup(name string) (*Package, bool) {
	p, ok := u.packages[name]
	return p, ok
}

// HasNewer reports whether the package of this name has a higher version.
func (u *Universe) HasNewer(p *Package) bool {
	other, ok := u.packages[p.Name]
	return ok && compareVersions(other.Version, p.Version) > 0
}

func (u *Universe) indexProviders() map[string][]provider {
	index := map[string][]provider{}
	for _, p := range u.packages {
		for text := range items(p.Provides, ",") {
			r := parseRelation(text)
			index[r.name] = append(index[r.name], provider{p, r.version})
		}
	}
	for _, providers := range index {
		slices.SortFunc(providers, func(a, b provider) int {
			return cmp.Or(cmp.Compare(importance(b.Package), importance(a.Package)), strings.Compare(a.Name, b.Name))
		})
	}
	return index
}

func importance(p *Package) int {
	ascending := []string{"extra", "optional", "standard", "important", "required"}
	if p.Essential {
		return len(ascending)
	}
	return slices.Index(ascending, p.Priority)
}

// named returns the real package that satisfies r, or nil.
func (u *Universe) named(r relation) *Package {
	if p := u.packages[r.name]; p != nil && r.allowsArch(p) && r.allows(p.Version) {
		return p
	}
	return nil
}

// satisfiers yields what satisfies "a | b | …", in apt's order of preference.
func (u *Universe) satisfiers(alternatives string) iter.Seq[*Package] {
	return func(yield func(*Package) bool) {
		for text := range items(alternatives, "|") {
			r := parseRelation(text)
			if p := u.named(r); p != nil && !yield(p) {
				return
			}
			for _, p := range u.providers()[r.name] {
				if r.allowsArch(p.Package) && r.allows(p.provided) && !yield(p.Package) {
					return
				}
			}
		}
	}
}

func (u *Universe) knows(name string) bool {
	return u.packages[name] != nil || len(u.providers()[name]) > 0
}

// UnknownError reports a name that no package has or provides.
type UnknownError struct {
	Name       string
	Suggestion string // the nearest name, or ""
}

func (e *UnknownError) Error() string {
	if e.Suggestion == "" {
		return fmt.Sprintf("there is no package %q", e.Name)
	}
	return fmt.Sprintf("there is no package %q; did you mean %q?", e.Name, e.Suggestion)
}

func unknownAmong(name string, known iter.Seq[string]) *UnknownError {
	nearest, fewestEdits := "", min(3, 1+len(name)/4)
	for candidate := range known {
		if max(len(candidate)-len(name), len(name)-len(candidate)) > fewestEdits {
			continue
		}
		edits := levenshtein.Distance(strings.ToLower(name), candidate, nil)
		// Ties go by name, since the candidates come in no order.
		if edits < fewestEdits || edits == fewestEdits && (nearest == "" || candidate < nearest) {
			nearest, fewestEdits = candidate, edits
		}
	}
	return &UnknownError{Name: name, Suggestion: nearest}
}
