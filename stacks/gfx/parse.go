package gfx

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agext/levenshtein"
)

// Parse reads a target ID that a person wrote. Letter case, surrounding space
// and the order of features do not matter.
func Parse(text string) (Target, error) {
	parts := strings.Split(strings.ToLower(strings.TrimSpace(text)), ":")
	p, known := processorNamed(parts[0])
	if !known {
		return Target{}, fmt.Errorf("%q is not a known GPU processor; %s", parts[0], suggest(parts[0]))
	}
	t, err := withFeatures(p.name, parts[1:])
	switch {
	case err != nil:
		return Target{}, err
	case t.SRAMECC != Any && !p.sramecc:
		return Target{}, fmt.Errorf("%s has no sramecc setting; write %s", p.name, p.restrict(t))
	case t.XNACK != Any && !p.xnack:
		return Target{}, fmt.Errorf("%s has no xnack setting; write %s", p.name, p.restrict(t))
	}
	return t, nil
}

var (
	processorName = regexp.MustCompile(`^[a-z0-9]+([-_][a-z0-9]+)*$`)
	// A name such as gfx90a-xnackoff would take the slug of another target.
	featureInName = regexp.MustCompile(`[-_](xnack|sramecc)`)
)

// UnmarshalText implements encoding.TextUnmarshaler. Unlike Parse it checks only
// the form, since files may hold code for processors newer than this program.
func (t *Target) UnmarshalText(text []byte) error {
	parts := strings.Split(string(text), ":")
	if !processorName.MatchString(parts[0]) || featureInName.MatchString(parts[0]) {
		return fmt.Errorf("%q is not a GPU target ID; write one such as gfx1100 or gfx90a:xnack-", text)
	}
	parsed, err := withFeatures(parts[0], parts[1:])
	if err == nil {
		*t = parsed
	}
	return err
}

func withFeatures(processor string, features []string) (Target, error) {
	t := Target{Processor: processor}
	for _, feature := range features {
		name, value := feature, Any
		if bare, found := strings.CutSuffix(feature, "+"); found {
			name, value = bare, On
		} else if bare, found := strings.CutSuffix(feature, "-"); found {
			name, value = bare, Off
		}
		var setting *Setting
		switch name {
		case "sramecc":
			setting = &t.SRAMECC
		case "xnack":
			setting = &t.XNACK
		default:
			return Target{}, fmt.Errorf("%q is not a GPU target feature; use sramecc+, sramecc-, xnack+ or xnack-", feature)
		}
		if value == Any {
			return Target{}, fmt.Errorf("%[1]s is neither on nor off; write %[1]s+ or %[1]s-, or leave it out for code that runs either way", name)
		}
		if *setting != Any {
			return Target{}, fmt.Errorf("%s is set twice for %s; keep one, or list two targets", name, processor)
		}
		*setting = value
	}
	return t, nil
}

// restrict drops the settings that the processor does not have.
func (p processor) restrict(t Target) Target {
	if !p.sramecc {
		t.SRAMECC = Any
	}
	if !p.xnack {
		t.XNACK = Any
	}
	return t
}

const maxEdits = 2

var familyFirst = levenshtein.NewParams().BonusPrefix(len("gfx110"))

// suggest returns the cure for an unknown processor name.
func suggest(name string) string {
	// File names spell gfx90a:xnack- as gfx90a-xnack-.
	if id := featureInName.ReplaceAllString(name, ":$1"); id != name {
		if t, err := Parse(id); err == nil {
			return fmt.Sprintf("did you mean %s?", t)
		}
	}
	if name != "" && name[0] >= '0' && name[0] <= '9' {
		name = "gfx" + name
	}
	cure, best := "use a name that rocminfo prints, such as gfx90a or gfx1100", 0.0
	for _, p := range processors {
		// Many names are one edit apart. Match favours a shared prefix, so the same family.
		score := levenshtein.Match(name, p.name, familyFirst)
		if score > best && levenshtein.Distance(name, p.name, nil) <= maxEdits {
			cure, best = fmt.Sprintf("did you mean %s?", p.name), score
		}
	}
	return cure
}
