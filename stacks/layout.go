package stacks

import (
	"path"
	"strings"
)

// Base is the place that a layout grows from.
type Base string

// The bases of layouts.
const (
	BaseUsr   Base = "usr"
	BaseOpt   Base = "opt"
	BaseConda Base = "conda"
	baseTools Base = "tools"
)

// Layout is a choice of install folders.
type Layout struct {
	Name       string
	Base       Base
	Multiarch  bool
	Nested     bool
	GPUInShare bool
}

// Presets are the layouts that need no block.
var Presets = []*Layout{
	{Name: "debian", Base: BaseUsr, Multiarch: true},
	{Name: "multiarch", Base: BaseUsr, Multiarch: true, GPUInShare: true},
	{Name: "nested", Base: BaseUsr, Nested: true},
	{Name: "opt", Base: BaseOpt},
	{Name: "conda", Base: BaseConda},
}

// toolLayout holds the components that others are built with. Its own prefix
// keeps the build machine's files apart from the target's.
var toolLayout = &Layout{Name: "tool", Base: baseTools}

// ToolPrefix is that layout's prefix.
const ToolPrefix = "/opt/build-tools"

// CondaPrefix stands for the environment's folder in a conda build. An installer
// can only shorten a path inside a binary, so it has conda's usual 255 characters.
var CondaPrefix = ("/opt/conda" + strings.Repeat("_placehold", 25))[:255]

// Dirs are a layout's absolute folders for one arch.
type Dirs struct {
	Prefix, Bin, Lib, Include, Data, GPU string
}

// All lists the folders.
func (d Dirs) All() []string { return []string{d.Prefix, d.Bin, d.Lib, d.Include, d.Data, d.GPU} }

// At returns the folders of a relocatable layout under another prefix.
func (d Dirs) At(prefix string) Dirs {
	move := func(dir string) string { return prefix + strings.TrimPrefix(dir, d.Prefix) }
	return Dirs{prefix, move(d.Bin), move(d.Lib), move(d.Include), move(d.Data), move(d.GPU)}
}

// BundleDir is where a conda environment has the outside libraries that the stack
// carries along. In lib itself they would overwrite conda's own.
func (s *Stack) BundleDir() string { return path.Join("lib", s.Name, "bundled") }

// Dirs returns where a layout puts this stack's files.
func (s *Stack) Dirs(l *Layout, arch Arch) Dirs {
	systemLib := SystemLib(l, arch)
	var prefix string
	switch {
	case l.Base == BaseOpt:
		prefix = "/opt/" + s.Name + "-" + s.Version.String()
	case l.Base == BaseConda:
		prefix = CondaPrefix
	case l.Base == baseTools:
		prefix = ToolPrefix
	case l.Nested:
		prefix = path.Join(systemLib, s.Name)
	default:
		prefix = "/usr"
	}
	d := Dirs{Prefix: prefix, Bin: prefix + "/bin", Lib: prefix + "/lib", Include: prefix + "/include", Data: prefix + "/share"}
	if prefix == "/usr" {
		d.Lib = systemLib
	}
	d.GPU = path.Join(d.Lib, s.Name, "gpu")
	if l.GPUInShare {
		d.GPU = path.Join("/usr/share", s.Name, "gpu")
	}
	return d
}

// SystemLib returns the folder in which the system looks for a layout's libraries,
// CMake packages and pkg-config files.
func SystemLib(l *Layout, arch Arch) string {
	if l.Multiarch {
		return path.Join("/usr/lib", arch.Triplet())
	}
	return "/usr/lib"
}

// Flat reports whether the layout installs straight into the system's folders.
func (l *Layout) Flat() bool { return l.Base == BaseUsr && !l.Nested }
