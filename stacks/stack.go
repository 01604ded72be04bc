// Package stacks is the description language: it turns stack.hcl into a
// validated Stack, and a Stack into the matrix of builds that it asks for.
package stacks

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"example.org/stackbuild/stacks/gfx"
)

// Stack is a whole description.
type Stack struct {
	Name string
	About
	Revision   int
	Maintainer string

	Targets    Targets
	Variants   []Variant
	Toolchains []*Toolchain
	Components []*Component // each after all that it depends on
	Layouts    []*Layout    // the presets too
	Outputs    []*Output

	// File is the main file's path. The lock lives beside it.
	File  string
	Range hcl.Range
	// Files are the paths of the main file and those that it includes.
	Files []string

	problems *Problems
}

// About is what a stack says of itself, and each component inherits unless it says otherwise.
type About struct {
	Version      Version
	Summary      string
	Description  string
	License      string
	LicenseFiles []Word // for a stack, paths on disk; for a component, globs in its source
	Copyright    string
	Homepage     string
}

// Word is a piece of the description with its place, for errors that are found later.
type Word struct {
	Text  string
	Range hcl.Range
}

// Texts drops the places.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// Targets are the machines that a stack is built for.
type Targets struct {
	Arch  []Arch
	CPU   []Level      // beside each arch's baseline
	GFX   []gfx.Target // sorted
	SPIRV bool

	GFXRange map[gfx.Target]hcl.Range
}

// Variant is an axis of the stack's own. Its first value is the default.
type Variant struct {
	Name   string
	Values []string
}

// Language selects compilers.
type Language string

// The languages that a toolchain can bring.
const (
	C       Language = "c"
	CXX     Language = "cxx"
	HIP     Language = "hip"
	Fortran Language = "fortran"
	SPIRV   Language = "spirv"
)

// Toolchain says where the packages of a build root come from, and which they are.
type Toolchain struct {
	Name         string
	Image        Word // REPOSITORY@sha256:…, or empty
	Repositories []Repository
	Languages    []Language
	LLVM         int // 0 leaves the choice to the distribution
	Needs        map[Arch]Needs
	SPIRVRoute   Route
	Range        hcl.Range
}

// Route is a way from LLVM IR to SPIR-V.
type Route string

// The routes. A build that prefers the back end takes one of the other two.
const (
	Translator    Route = "translator"
	Backend       Route = "backend"
	PreferBackend Route = "prefer-backend"
)

// LockPath returns where the stack's lock is kept: NAME.lock.hcl beside NAME.hcl.
func (s *Stack) LockPath() string {
	return strings.TrimSuffix(s.File, filepath.Ext(s.File)) + ".lock.hcl"
}

// Has reports whether the toolchain brings a language's compiler.
func (t *Toolchain) Has(language Language) bool { return slices.Contains(t.Languages, language) }

// HasBase is false only in a description with a fault.
func (t *Toolchain) HasBase() bool { return t.Image.Text != "" || len(t.Repositories) > 0 }

// ImageDigest identifies the image, whichever registry serves it.
func (t *Toolchain) ImageDigest() string {
	_, digest, _ := strings.Cut(t.Image.Text, "@")
	return digest
}

// Repository is an apt archive. Debian's own has no name, URL or key.
type Repository struct {
	Name, URL, Suite string
	Areas            []string
	KeyFile          Word
}

// Needs are Debian packages: tools run on the build machine, libraries are for the target.
type Needs struct {
	Tools, Libraries []Word
}

// Format is a kind of package.
type Format string

// The package formats.
const (
	Deb   Format = "deb"
	Conda Format = "conda"
)

// Output is one folder of dist/.
type Output struct {
	Name   string
	Format Format
	Layout *Layout
	// Groups has one unnamed group in a fat output, and one for each package in a split one.
	Groups []*GPUGroup

	Bundle    []Word            // SONAMEs that a conda output carries along
	Providers map[string]string // SONAME to conda dependency
}

// GPUGroup is a set of targets that are built, and shipped, together.
type GPUGroup struct {
	Name string
	GFX  []gfx.Target
}

// MayOwn reports whether a Debian relation could name one of the stack's own
// packages. Their full names are only known once they are built.
func (s *Stack) MayOwn(relation string) bool {
	name, _, _ := strings.Cut(relation, " ")
	return slices.ContainsFunc(s.Components, func(c *Component) bool {
		for _, rule := range c.Packages {
			if rule.Name == name {
				return true
			}
		}
		suffix, found := strings.CutPrefix(name, c.PackageName)
		return found && slices.Contains([]string{"", "-dev", "-doc", "-gpu", "-data"}, suffix)
	})
}
