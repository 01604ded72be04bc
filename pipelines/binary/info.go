// Package binary tells what a file is from its content: its kind, its host
// arch, what it needs from the loader, and the GPU code in it.
//
// Sizes and counts in a file are claims. They are checked before they are used,
// and GPU code that cannot be read is an error, never an empty result.
package binary

import (
	"maps"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks/gfx"
)

// Kind is what a file is.
type Kind string

// The kinds of file.
const (
	Other         Kind = ""
	Program       Kind = "program" // Position-independent ones too.
	Library       Kind = "library" // Any shared object, with or without a SONAME.
	Object        Kind = "object"  // Relocatable host code, as ELF or as LLVM bitcode.
	Archive       Kind = "archive"
	Debug         Kind = "debug" // Debug information that was split from its file.
	CodeObject    Kind = "code-object"
	OffloadBundle Kind = "bundle"
	Bitcode       Kind = "bitcode" // For a GPU.
	SPIRV         Kind = "spirv"
)

// Info is what Read finds in a file.
type Info struct {
	Kind Kind `json:"kind,omitempty"`
	// Arch is set for host code: amd64, arm64, or else the ELF machine's name.
	Arch        string   `json:"arch,omitempty"`
	SONAME      string   `json:"soname,omitempty"`
	BuildID     string   `json:"build_id,omitempty"`
	Interpreter string   `json:"interpreter,omitempty"`
	Needed      []string `json:"needed,omitempty"`
	// RunPaths holds DT_RPATH and DT_RUNPATH. Empty entries are kept: to the
	// loader they mean the working folder.
	RunPaths []string `json:"run_paths,omitempty"`
	Imports  []Symbol `json:"imports,omitempty"`
	// VersionNeeds lists symbol versions by library. It includes those that no
	// import uses, such as GLIBC_ABI_DT_RELR.
	VersionNeeds map[string][]string `json:"version_needs,omitempty"`
	Bundles      []Bundle            `json:"bundles,omitempty"`
	Members      []Member            `json:"members,omitempty"`
}

// Symbol is an undefined dynamic symbol. Only a versioned one names its library.
type Symbol struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Library string `json:"library,omitempty"`
	Weak    bool   `json:"weak,omitempty"`
}

// Member is a file in a static archive.
type Member struct {
	Name string `json:"name"`
	Info Info   `json:"info"`
}

// Bundle is the device code of one translation unit. Loose code for a single
// target counts as a bundle of one.
type Bundle struct {
	Codes      []Code `json:"codes,omitempty"`
	Compressed bool   `json:"compressed,omitempty"`
}

// Code is a bundle's entry for one target. Size and Digest are of the uncompressed bytes.
type Code struct {
	Target gfx.Target   `json:"target"`
	Size   int64        `json:"size"`
	Digest cache.Digest `json:"sha256"`
}

// AllBundles returns the bundles of the file and of its members.
func (i Info) AllBundles() []Bundle {
	all := slices.Clone(i.Bundles)
	for _, member := range i.Members {
		all = append(all, member.Info.AllBundles()...)
	}
	return all
}

// Targets returns, sorted, every target that some bundle has code for.
func (i Info) Targets() []gfx.Target {
	return slices.SortedFunc(maps.Keys(i.BytesPerTarget()), gfx.Compare)
}

// BytesPerTarget adds up the uncompressed code of all bundles.
func (i Info) BytesPerTarget() map[gfx.Target]int64 {
	sizes := map[gfx.Target]int64{}
	for _, bundle := range i.AllBundles() {
		for _, code := range bundle.Codes {
			sizes[code.Target] += code.Size
		}
	}
	return sizes
}

// IsLooseDeviceCode reports whether the file is GPU code with no host code around it.
func (i Info) IsLooseDeviceCode() bool {
	return i.Kind == CodeObject || i.Kind == OffloadBundle || i.Kind == Bitcode || i.Kind == SPIRV
}

// DeviceBytes adds up the uncompressed code for all targets.
func (i Info) DeviceBytes() int64 {
	var total int64
	for _, size := range i.BytesPerTarget() {
		total += size
	}
	return total
}
