package stacks

import (
	"time"

	"github.com/hashicorp/hcl/v2"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks/gfx"
)

// Component is what holds for every build of one project.
type Component struct {
	Name        string
	PackageName string
	About
	Toolchain *Toolchain
	DependsOn []*Component
	BuildWith []*Component // built for the build machine and put on PATH
	Arch      []Arch       // just All for a component that has none
	Varies    []string

	ShipsGFX, ShipsSPIRV bool
	ExcludeGFX           []gfx.Target

	Replaces []Word // Debian packages
	Packages map[Role]PackageRule
	Waivers  []Waiver
	Tuning   *Tuning // nil without a tune block
	Range    hcl.Range

	// getsGFX is set where builds are given the gfx list, and so differ with it.
	getsGFX bool
	// usesGFX is set too where only a dependency's builds are.
	usesGFX bool
	// closure is DependsOn with all that those depend on, in build order.
	closure              []*Component
	dependsOn, buildWith []Word
	block                *block
	// recipe is set if it is the same for every target.
	recipe *Recipe
}

// Role is what a file is for, and so which package it goes into.
type Role string

// The roles of installed files.
const (
	Library Role = "library"
	Program Role = "program"
	Dev     Role = "dev"
	GPUData Role = "gpu"
	Doc     Role = "doc"
	Data    Role = "data"
	Debug   Role = "debug"

	// These are of the packages that belong to the stack as a whole.
	Support Role = "support"
	Meta    Role = "meta"
	Bundle  Role = "bundle"
	Mutex   Role = "mutex"
)

// Roles lists the roles that a description can assign, in the order in which their globs are tried.
var Roles = []Role{Library, Program, Dev, GPUData, Doc, Data}

// PackageRule adjusts the package of one role.
type PackageRule struct {
	Name         string
	Files        []string // globs that take this role
	Depends      []Word   // Debian relations
	CondaDepends []string
}

// Audit names a check on finished packages.
type Audit string

// The audits that a description can waive.
const (
	AuditArch       Audit = "arch"
	AuditBuildPath  Audit = "build-path"
	AuditCPULevel   Audit = "cpu-level"
	AuditDeviceCode Audit = "device-code"
	AuditNeeded     Audit = "needed"
	AuditParity     Audit = "parity"
	AuditRunPath    Audit = "run-path"
)

// Waiver lets some files fail an audit.
type Waiver struct {
	Audit Audit    `json:"audit"`
	Files []string `json:"files"`
	// Names are globs for the public names in which variants may differ.
	Names  []string `json:"names,omitempty"`
	Reason string   `json:"reason"`
}

// Recipe is the part of a component that may depend on the target.
type Recipe struct {
	Source Source
	Needs
	Env    map[string]string
	System BuildSystem
	Script string            // of a Script build
	Option map[string]Option // of a CMake or Meson build
	Tests  []Test

	SPIRVRoute Route
	Memory     int64 // bytes that each of its jobs needs; 0 if it does not say
	Timeout    time.Duration
}

// BuildSystem is a way to build.
type BuildSystem string

// The ways to build.
const (
	CMake  BuildSystem = "cmake"
	Meson  BuildSystem = "meson"
	Script BuildSystem = "script"
)

// Option is a CMake or Meson option: a switch, or a list of one or more values.
type Option struct {
	Switch *bool
	Values []string
}

// SourceKind is where a source comes from.
type SourceKind string

// The kinds of source.
const (
	FromPath   SourceKind = "path"
	FromURL    SourceKind = "url"
	FromGit    SourceKind = "git"
	FromDebian SourceKind = "debian"
)

// Source is a component's source tree.
type Source struct {
	Kind     SourceKind
	Location Word // a path on disk, a URL, or a Debian source package's name
	SHA256   cache.Digest
	Ref      string
	// Written is a git source's location as the description has it, which is the
	// same from any working folder.
	Written string

	// DebianPatches selects from the package's series, unless AllDebianPatches is set.
	DebianPatches    []Word
	AllDebianPatches bool
	Patches          []Word // paths on disk
	// Unfiltered takes a folder without regard to .gitignore.
	Unfiltered bool
	Subdir     Word
}

// Test is a check of a built component.
type Test struct {
	Name string
	Needs
	// Run is a script for the installed package, unless CTest is set: then the
	// build tree's own suite runs, with CTestArgs.
	Run       string
	CTest     bool
	CTestArgs []string
	Compilers bool
	GPU       string // a processor, AnyGPU, or nothing
	Timeout   time.Duration
}

// AnyGPU is the need of a test that runs on any GPU that its package was built for.
const AnyGPU = "any"
