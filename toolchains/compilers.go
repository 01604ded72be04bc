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

// emulatedCPUs are qemu's models that have a level's features. It has none for x86-64-v4.
var emulatedCPUs = map[stacks.Level]string{
	"x86-64-v2": "Nehalem", "x86-64-v3": "Haswell-noTSX,-pcid,-x2apic,-tsc-deadline,-invpcid",
	"armv8.1-a": "cortex-a76", "armv8.2-a": "cortex-a76", "armv8.3-a": "neoverse-v1", "armv8.4-a": "neoverse-v1",
	"armv8.5-a": "neoverse-n2", "armv8.6-a": "max", "armv9-a": "neoverse-n2",
}

// Emulator returns the command that runs a target's programs at a CPU level. It is
// empty where they run by themselves, and not ok where nothing can run them.
func (s *Set) Emulator(target stacks.Arch, level stacks.Level) (command []string, ok bool) {
	if target == s.machine && level == stacks.Baseline {
		return nil, true
	}
	cpu, ok := emulatedCPUs[level]
	if level == stacks.Baseline {
		cpu, ok = map[stacks.Arch]string{stacks.AMD64: "qemu64", stacks.ARM64: "cortex-a53"}[target], true
	}
	return []string{"/usr/bin/qemu-" + target.GNU(), "-cpu", cpu}, ok
}
