package toolchains

import (
	"fmt"
	"path"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// Compilers are a toolchain's real programs for one target, each with the
// arguments that aim it there. A language that the toolchain lacks has none.
type Compilers struct {
	C, CXX, Fortran []string
	Clang, ClangXX  []string // for HIP
	Translator      string   // from LLVM IR to SPIR-V
	// Binutils goes before ar, strip and their like.
	Binutils string
	// LLVM is the folder of LLVM's programs, and DeviceLibraries that of the GPU bitcode.
	LLVM, DeviceLibraries string
	// ClangVersions are the suffixes that clang is called by: its own, and the one that hipcc expects.
	ClangVersions []string
	// ID identifies the layers that hold all of these.
	ID cache.Digest
}

// Compilers returns what compiles for a target in the toolchain's build roots.
func (s *Set) Compilers(t *stacks.Toolchain, target stacks.Arch) (Compilers, error) {
	llvm, err := s.llvmVersion(t)
	if err != nil {
		return Compilers{}, err
	}
	layers, err := s.compilerNeeds(t, target)
	if err != nil {
		return Compilers{}, err
	}
	root, err := s.chain(t, target, withholdDev, layers...)
	if err != nil {
		return Compilers{}, err
	}
	prefix := "/usr/bin/" + target.Triplet() + "-"
	c := Compilers{C: []string{prefix + "gcc"}, Binutils: prefix, ID: root.ID()}
	if t.Has(stacks.CXX) || t.Has(stacks.HIP) {
		c.CXX = []string{prefix + "g++"}
	}
	if t.Has(stacks.Fortran) {
		c.Fortran = []string{prefix + "gfortran"}
	}
	if llvm != 0 {
		c.LLVM = fmt.Sprintf("/usr/lib/llvm-%d/bin", llvm)
	}
	if t.Has(stacks.SPIRV) {
		c.Translator = fmt.Sprintf("/usr/bin/llvm-spirv-%d", llvm)
	}
	if !t.Has(stacks.HIP) {
		return c, nil
	}
	c.Clang = []string{c.LLVM + "/clang", "--target=" + target.Triplet()}
	c.ClangXX = []string{c.LLVM + "/clang++", "--target=" + target.Triplet()}
	c.ClangVersions = []string{fmt.Sprint(llvm)}
	// Debian names the device libraries after the LLVM that they lie in, which
	// need not be the one that compiles.
	const libraries = "rocm-device-libs-"
	c.DeviceLibraries = path.Join("/usr/lib", s.machine.Triplet(), "amdgcn/bitcode")
	if p, found := root.find(func(name string) bool { return strings.HasPrefix(name, libraries) }); found {
		c.DeviceLibraries = fmt.Sprintf("/usr/lib/llvm-%[1]s/lib/clang/%[1]s/amdgcn/bitcode", p.Name[len(libraries):])
		c.ClangVersions = append(c.ClangVersions, p.Name[len(libraries):])
	}
	return c, nil
}
