package debian

import "strings"

// need is one item of a Depends field, with its alternatives.
type need struct {
	text string
	of   *Package // nil for a want
}

// agenda is what a search has yet to satisfy. It is passed by value, so that
// returning from a failed branch restores it.
type agenda struct {
	wants  []string
	unread *unreadDepends
	// choices wait until no need names a package outright, since one of those
	// often settles them.
	choices []need
}

// unreadDepends is a stack of the rests of Depends fields. Branches share it, so it is never changed.
type unreadDepends struct {
	text  string
	of    *Package
	below *unreadDepends
}

// nextNeed goes in apt's order: all wants, then their dependencies, depth first.
func (a *agenda) nextNeed() (need, bool) {
	if len(a.wants) > 0 {
		want := a.wants[0]
		a.wants = a.wants[1:]
		return need{text: want}, true
	}
	for a.unread != nil {
		top := a.unread
		a.unread = top.below
		text, rest, more := strings.Cut(top.text, ",")
		if more {
			a.unread = &unreadDepends{rest, top.of, top.below}
		}
		if text = strings.TrimSpace(text); text != "" {
			return need{text, top.of}, true
		}
	}
	return need{}, false
}
