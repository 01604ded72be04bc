// Package gfx knows AMD GPU processors and the target IDs that name code for them.
package gfx

import "strings"

// Setting is the state of a target feature.
type Setting byte

// Code built for Any runs whether the feature is on or off.
const (
	Any Setting = iota
	Off
	On
)

// Target is a parsed target ID, such as gfx90a:xnack-.
type Target struct {
	Processor string
	SRAMECC   Setting
	XNACK     Setting
}

// String returns the canonical ID, whose features are sorted as clang sorts them.
func (t Target) String() string {
	return t.Processor + t.features(":", "-", "+")
}

var slugSeparators = strings.NewReplacer("-", ".", "_", "..")

// Slug returns a spelling that is legal in Debian package names and in conda
// names and build strings, such as gfx90a.xnackoff. No two targets share one.
func (t Target) Slug() string {
	return slugSeparators.Replace(t.Processor) + t.features(".", "off", "on")
}

func (t Target) features(separator, off, on string) string {
	spell := func(name string, setting Setting) string {
		switch setting {
		case Off:
			return separator + name + off
		case On:
			return separator + name + on
		}
		return ""
	}
	return spell("sramecc", t.SRAMECC) + spell("xnack", t.XNACK)
}

// MarshalText implements encoding.TextMarshaler.
func (t Target) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Compare orders targets by their canonical IDs.
func Compare(a, b Target) int { return strings.Compare(a.String(), b.String()) }

// Clash reports whether clang refuses a and b in one compile: for one
// processor, a feature is either set in every target or in none.
func Clash(a, b Target) bool {
	return a.Processor == b.Processor &&
		((a.SRAMECC == Any) != (b.SRAMECC == Any) || (a.XNACK == Any) != (b.XNACK == Any))
}

// Known reports whether the processor is one that Parse accepts. Code read from
// a file may be for a newer one.
func (t Target) Known() bool {
	_, known := processorNamed(t.Processor)
	return known
}

// RunsOn reports whether code for t was compiled for that processor or for a
// generic target that covers it. It is false for amdgcnspirv on any GPU, since
// that code first needs a runtime that can compile it.
func (t Target) RunsOn(processor string) bool {
	p, _ := processorNamed(processor)
	return t.Processor == processor || (p.generic != "" && p.generic == t.Processor)
}

// IsRecent reports whether a compiler that is still in use may lack the processor:
// it came after gfx1102, and so after LLVM 15.
func (t Target) IsRecent() bool {
	const gfx940, gfx1102 = 0x40, 0x47
	p, _ := processorNamed(t.Processor)
	return p.machine == 0 || p.machine > gfx1102 || p.machine == gfx940 || strings.HasPrefix(t.Processor, "gfx115")
}
