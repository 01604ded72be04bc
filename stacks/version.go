package stacks

import (
	"fmt"
	"regexp"
	"strings"
)

// Version is an upstream version, held in parts because each format has its own
// way to make a candidate sort before its release.
type Version struct {
	Release   string // 1.2.0
	Candidate string // rc1
	Local     string // after a +
}

var versionPattern = regexp.MustCompile(`^v?(\d+(?:\.\d+)*)(?:[-_.~]?([a-z][a-z0-9]*(?:[-_.][a-z0-9]+)*))?(?:\+([a-z0-9]+(?:\.[a-z0-9]+)*))?$`)

// ParseVersion reads versions such as 1.2, v1.0.0-rc1 and 6.0+git20231212.
func ParseVersion(text string) (Version, error) {
	parts := versionPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	// conda sorts "post" after the release and Debian's "~" before it.
	if parts == nil || strings.HasPrefix(parts[2], "post") {
		return Version{}, fmt.Errorf("%q cannot be ordered as a version; write it like 1.2.0, 1.2.0-rc1 or 1.2.0+git5, and put a packaging number in the stack's revision", text)
	}
	return Version{Release: parts[1], Candidate: strings.NewReplacer("-", ".", "_", ".").Replace(parts[2]), Local: parts[3]}, nil
}

func (v Version) String() string { return v.join("-") }

// Conda returns the version as conda spells it.
func (v Version) Conda() string {
	if v.Local != "" {
		v.Local = "1." + v.Local // conda sorts a local part that starts with a letter before the release.
	}
	return v.join("")
}

// Debian returns the upstream part of a Debian version.
func (v Version) Debian() string {
	if strings.HasPrefix(v.Candidate, "dev") {
		return v.join("~~") // As in conda, dev comes before alpha.
	}
	return v.join("~")
}

func (v Version) join(beforeCandidate string) string {
	text := v.Release
	if v.Candidate != "" {
		text += beforeCandidate + v.Candidate
	}
	if v.Local != "" {
		text += "+" + v.Local
	}
	return text
}
