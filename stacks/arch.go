package stacks

import "slices"

// Arch is a host architecture, by its Debian name.
type Arch string

// All marks what is built once and serves every arch.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
	All   Arch = "all"
)

var archNames = vocabulary[Arch]{
	what:    "arch",
	values:  []Arch{AMD64, ARM64},
	aliases: map[string]Arch{"x86-64": AMD64, "x64": AMD64, "aarch64": ARM64},
}

// ParseArch accepts the usual spellings of an arch.
func ParseArch(text string) (Arch, error) { return archNames.parse(text) }

// GNU returns the name that compilers, qemu and uname use.
func (a Arch) GNU() string {
	return map[Arch]string{AMD64: "x86_64", ARM64: "aarch64"}[a]
}

// Triplet returns the multi-arch folder name, which All does not have.
func (a Arch) Triplet() string {
	if a == All {
		return ""
	}
	return a.GNU() + "-linux-gnu"
}

// Level is a CPU level, spelled as -march takes it. The zero value is any arch's baseline.
type Level string

// Baseline runs on every CPU of an arch.
const Baseline Level = ""

var (
	x86Levels = []Level{"x86-64-v2", "x86-64-v3", "x86-64-v4"}
	armLevels = []Level{"armv8.1-a", "armv8.2-a", "armv8.3-a", "armv8.4-a", "armv8.5-a", "armv8.6-a", "armv9-a"}

	levelNames = vocabulary[Level]{
		what:    "CPU level",
		values:  slices.Concat(x86Levels, armLevels),
		aliases: map[string]Level{"baseline": Baseline, "x86-64": Baseline, "x86-64-v1": Baseline, "armv8-a": Baseline},
	}
)

// Arch returns the arch that a level above the baseline belongs to.
func (l Level) Arch() Arch {
	if l.X86() != 0 {
		return AMD64
	}
	return ARM64
}

// X86 returns N for x86-64-vN, and 0 for any other level.
func (l Level) X86() int {
	if i := slices.Index(x86Levels, l); i >= 0 {
		return i + 2
	}
	return 0
}

func (l Level) String() string {
	if l == Baseline {
		return "baseline"
	}
	return string(l)
}
