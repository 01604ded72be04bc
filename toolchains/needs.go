package toolchains

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

var (
	// basePackages are Debian's essential ones, less those that only serve to boot or log in.
	basePackages = []string{
		"base-files", "bash", "coreutils", "dash", "debianutils", "diffutils", "dpkg", "findutils",
		"grep", "gzip", "hostname", "libc-bin", "mawk", "perl-base", "sed", "tar", "util-linux",
	}
	buildTools = []string{"cmake", "make", "ninja-build", "patch", "pkgconf"}
)

// The helper is compiled by the same Go whatever a stack's own suite is.
const (
	goSuite   = "trixie"
	goPackage = "golang-1.24-go"
	// GoHome is GOROOT in the root that GoRoot returns.
	GoHome = "/usr/lib/go-1.24"
)

var goRepositories = []stacks.Repository{{Suite: goSuite, Areas: []string{"main"}}}

// wants gives packages that stackbuild asks for the place of the toolchain's block.
func wants(t *stacks.Toolchain, names ...string) []stacks.Word {
	words := make([]stacks.Word, len(names))
	for i, name := range names {
		words[i] = stacks.Word{Text: name, Range: t.Range}
	}
	return words
}

// ifInstallable drops packages that an image may well hold in another form, or do
// without, where there is no repository to add them from.
func ifInstallable(t *stacks.Toolchain, names ...string) []string {
	if len(t.Repositories) == 0 {
		return nil
	}
	return names
}

func base(t *stacks.Toolchain) stacks.Needs {
	return stacks.Needs{Tools: wants(t, ifInstallable(t, basePackages...)...)}
}

// GoRoot returns a root that holds nothing but Go.
func (s *Set) GoRoot() (*Root, error) {
	t := &stacks.Toolchain{Name: "go", Repositories: goRepositories, Range: s.stack.Range}
	return s.chain(t, s.machine, withholdNone, stacks.Needs{Tools: wants(t, goPackage)})
}

// EditingRoot returns a root in which the run paths of finished libraries can be changed.
func (s *Set) EditingRoot(t *stacks.Toolchain) (*Root, error) {
	return s.chain(t, s.machine, withholdNone, base(t), stacks.Needs{Tools: wants(t, "patchelf")})
}

// CompilerRoot returns the lower layers of every build root of a toolchain.
func (s *Set) CompilerRoot(t *stacks.Toolchain) (*Root, error) {
	layers, err := s.compilerNeeds(t, s.machine)
	if err != nil {
		return nil, err
	}
	return s.chain(t, s.machine, withholdDev, layers...)
}

type aimed struct {
	toolchain *stacks.Toolchain
	target    stacks.Arch
}

func (s *Set) compilerNeeds(t *stacks.Toolchain, target stacks.Arch) ([]stacks.Needs, error) {
	return s.needs.Do(aimed{t, target}, func() ([]stacks.Needs, error) { return s.findCompilerNeeds(t, target) })
}

func (s *Set) findCompilerNeeds(t *stacks.Toolchain, target stacks.Arch) ([]stacks.Needs, error) {
	llvm, err := s.llvmVersion(t)
	if err != nil {
		return nil, err
	}
	native := nativeCompilers(t, llvm)
	if t.Has(stacks.SPIRV) {
		// An LLVM that is asked for by name may have the back end instead.
		translator := fmt.Sprint("llvm-spirv-", llvm)
		p, err := s.lookup(t, s.machine, translator)
		if err != nil {
			return nil, err
		} else if p != nil || t.LLVM == 0 || t.SPIRVRoute == stacks.Translator {
			native.Tools = append(native.Tools, wants(t, translator)...)
		}
	}
	return []stacks.Needs{base(t), native, s.crossCompilers(t, llvm, target)}, nil
}

// BuildRoot returns the root that a cell is built in.
func (s *Set) BuildRoot(cell *stacks.Cell) (*Root, error) { return s.buildRoot(cell) }

func (s *Set) buildRoot(cell *stacks.Cell, more ...stacks.Needs) (*Root, error) {
	t := cell.Component.Toolchain
	compilers, err := s.compilerNeeds(t, cell.Machine)
	if err != nil {
		return nil, err
	}
	own := stacks.Needs{Tools: slices.Clip(cell.Needs.Tools), Libraries: slices.Clip(cell.Libraries)}
	if cell.System == stacks.Meson {
		own.Tools = append(own.Tools, wants(t, ifInstallable(t, "meson")...)...)
	}
	// To link against a dependency takes its libraries, and to run a tool takes the tool's.
	for _, dep := range cell.Deps {
		own.Libraries = append(own.Libraries, dep.Libraries...)
	}
	for _, tool := range cell.Tools {
		own.Tools = slices.Concat(own.Tools, tool.Libraries, tool.Component.Toolchain.Needs[s.machine].Libraries)
	}
	layers := slices.Concat(compilers, []stacks.Needs{t.Needs[cell.Machine], own}, more)
	root, err := s.chain(t, cell.Machine, withholdDev, layers...)
	if err != nil {
		return nil, err
	}
	return s.restore(root, debiansOwn(cell))
}

// debiansOwn returns the packages that a component asks for by name, less those
// that one of its dependencies replaces.
func debiansOwn(cell *stacks.Cell) []string {
	var names []string
	for _, want := range slices.Concat(cell.Needs.Tools, cell.Libraries) {
		name, _, _ := strings.Cut(want.Text, " ")
		replaces := func(dep *stacks.Cell) bool { return slices.Contains(stacks.Texts(dep.Component.Replaces), name) }
		if !slices.ContainsFunc(cell.Deps, replaces) {
			names = append(names, name)
		}
	}
	return names
}

// TestRoot returns the root for a test of packages that have these outside
// dependencies. Unless the test compiles, it holds nothing else.
func (s *Set) TestRoot(cell *stacks.Cell, test stacks.Test, depends []stacks.Word) (*Root, error) {
	t := cell.Component.Toolchain
	own := stacks.Needs{Tools: test.Tools, Libraries: slices.Concat(depends, test.Libraries)}
	emulation := s.emulation(t, cell.Machine, cell.CPU)
	if test.Compilers || test.CTest {
		return s.buildRoot(cell, emulation, own)
	}
	if cell.Source.Kind == stacks.FromDebian || len(cell.Source.Patches) > 0 {
		own.Tools = slices.Concat(own.Tools, wants(t, ifInstallable(t, "patch")...))
	}
	return s.chain(t, cell.Machine, withholdAll, base(t), emulation, own)
}

// declaredDepends returns the Debian packages that the description adds to those
// of a cell and its dependencies.
func (s *Set) declaredDepends(cell *stacks.Cell) []stacks.Word {
	var depends []stacks.Word
	for _, c := range append([]*stacks.Cell{cell}, cell.Deps...) {
		for _, role := range stacks.Roles {
			depends = append(depends, c.Component.Packages[role].Depends...)
		}
	}
	return slices.DeleteFunc(depends, func(w stacks.Word) bool { return s.stack.MayOwn(w.Text) })
}

func (s *Set) emulation(t *stacks.Toolchain, target stacks.Arch, level stacks.Level) stacks.Needs {
	if target == s.machine && level == stacks.Baseline {
		return stacks.Needs{}
	}
	return stacks.Needs{Tools: wants(t, "qemu-user"), Libraries: wants(t, "libc6", ldconfigPackage)}
}

func nativeCompilers(t *stacks.Toolchain, llvm int) stacks.Needs {
	names := append([]string{"binutils", "gcc", "libc6-dev"}, ifInstallable(t, buildTools...)...)
	if t.Has(stacks.CXX) || t.Has(stacks.HIP) {
		names = append(names, "g++")
	}
	if t.Has(stacks.Fortran) {
		names = append(names, "gfortran")
	}
	if t.Has(stacks.HIP) {
		names = append(names, "hipcc")
		names = append(names, versioned(llvm, "clang-%d", "clang-tools-%d", "lld-%d", "llvm-%d", "libclang-rt-%d-dev")...)
	}
	if t.Has(stacks.SPIRV) {
		names = append(names, "spirv-tools")
		names = append(names, versioned(llvm, "clang-%d")...)
	}
	return stacks.Needs{Tools: wants(t, names...)}
}

// crossCompilers also brings the target's own runtime libraries. The compilers
// link against copies, but only these say which package a user will need.
func (s *Set) crossCompilers(t *stacks.Toolchain, llvm int, target stacks.Arch) stacks.Needs {
	if target == s.machine {
		return stacks.Needs{}
	}
	suffix := "-" + strings.ReplaceAll(target.Triplet(), "_", "-")
	tools := []string{"gcc" + suffix, "libc6-dev-" + string(target) + "-cross"}
	libraries := []string{"libatomic1", "libgcc-s1", "libgomp1", "libstdc++6"}
	if t.Has(stacks.CXX) || t.Has(stacks.HIP) {
		tools = append(tools, "g++"+suffix)
	}
	if t.Has(stacks.Fortran) {
		tools, libraries = append(tools, "gfortran"+suffix), append(libraries, "libgfortran5")
	}
	if t.Has(stacks.HIP) {
		libraries = append(libraries, "libamdhip64-dev")
		libraries = append(libraries, versioned(llvm, "libclang-rt-%d-dev")...)
	}
	needs := s.emulation(t, target, stacks.Baseline)
	return stacks.Needs{Tools: append(needs.Tools, wants(t, tools...)...), Libraries: append(needs.Libraries, wants(t, libraries...)...)}
}

func versioned(version int, formats ...string) []string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = fmt.Sprintf(format, version)
	}
	return names
}

var clangPackage = regexp.MustCompile(`(?:^|[ ,])clang-(\d+)\b`)

// llvmVersion returns the LLVM that a toolchain names, or else the one that the
// suite's hipcc or clang stands for. It is 0 where no language needs one.
func (s *Set) llvmVersion(t *stacks.Toolchain) (int, error) {
	if t.LLVM != 0 || !t.Has(stacks.HIP) && !t.Has(stacks.SPIRV) {
		return t.LLVM, nil
	}
	name := "clang"
	if t.Has(stacks.HIP) {
		name = "hipcc"
	}
	p, err := s.lookup(t, s.machine, name)
	if err != nil {
		return 0, err
	}
	if p == nil {
		return 0, s.stack.Problem(t.Range, "Unknown package", "Toolchain %q has no package %q for %s. Choose a suite that has it, such as trixie.", t.Name, name, s.machine)
	}
	installed, err := s.imagePackages(t)
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(installed, func(other *debian.Package) bool { return other.SHA256 == p.SHA256 }); i >= 0 {
		p = installed[i] // Only this copy has its dependencies.
	}
	match := clangPackage.FindStringSubmatch(p.Depends)
	if match == nil {
		return 0, s.stack.Problem(t.Range, "Unknown LLVM", "The package %s does not say which clang it uses. Add a line such as: llvm = 19", name)
	}
	return strconv.Atoi(match[1])
}
