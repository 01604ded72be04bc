package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

const (
	emulatorPath       = spec.Wrappers + "/emulator"
	llvmDir            = spec.Home + "/llvm/bin"
	translatorDir      = spec.Home + "/spirv"
	cmakeToolchainPath = spec.Home + "/toolchain.cmake"
	mesonCrossPath     = spec.Home + "/cross.ini"
)

// llvmTools are what builds look for beside clang.
var llvmTools = []string{
	"clang-offload-bundler", "ld.lld", "lld", "llc", "llvm-ar", "llvm-as", "llvm-dis", "llvm-link", "llvm-mc", "llvm-nm",
	"llvm-objcopy", "llvm-objdump", "llvm-ranlib", "llvm-readelf", "llvm-readobj", "llvm-strip", "opt",
}

// compilerWrappers returns the programs for CC and its like. They carry the
// triplet, by which CMake finds the binutils, and leave plain gcc to mean the
// build machine's.
func (t target) compilerWrappers() map[string]string {
	prefix := spec.Wrappers + "/" + t.Machine.Triplet() + "-"
	wrappers := map[string]string{"CC": prefix + "gcc"}
	if t.compilers.CXX != nil {
		wrappers["CXX"] = prefix + "g++"
	}
	if t.compilers.Fortran != nil {
		wrappers["FC"] = prefix + "gfortran"
	}
	if t.compilers.Clang != nil {
		wrappers["HIPCXX"] = llvmDir + "/clang++"
	}
	if t.compilers.Translator != "" {
		wrappers["SPIRV_CC"] = spec.Wrappers + "/spirv-cc"
	}
	return wrappers
}

// files are small files of a step, by absolute path.
type files struct{ scripts, texts, links map[string]string }

func newFiles() files { return files{map[string]string{}, map[string]string{}, map[string]string{}} }

func (f files) addCommand(path string, argv ...string) {
	f.scripts[path] = "#!/bin/sh\nexec " + spec.Quote(argv...) + ` "$@"` + "\n"
}

// wrappers returns the input that aims compilers and build systems at the target.
func (t target) wrappers() (step.Input, error) {
	f := newFiles()
	names := t.compilerWrappers()
	launch := []string{spec.Helper, "compile"}
	for name, compiler := range map[string][]string{"CC": t.compilers.C, "CXX": t.compilers.CXX, "FC": t.compilers.Fortran} {
		if compiler != nil {
			f.addCommand(names[name], slices.Concat(launch, compiler)...)
		}
	}
	if t.compilers.Clang != nil {
		hip := []string{"--start-no-unused-arguments", "--rocm-path=/usr", "--hip-path=" + t.hipPath(), "--hip-device-lib-path=" + t.deviceLibraries(), "--end-no-unused-arguments"}
		for _, suffix := range append(prefixed("-", t.compilers.ClangVersions), "") {
			f.addCommand(llvmDir+"/clang"+suffix, slices.Concat(launch, t.compilers.Clang, hip)...)
			f.addCommand(llvmDir+"/clang++"+suffix, slices.Concat(launch, t.compilers.ClangXX, hip)...)
		}
		for _, tool := range llvmTools {
			f.links[llvmDir+"/"+tool] = t.compilers.LLVM + "/" + tool
		}
	}
	if t.compilers.Translator != "" {
		f.addCommand(names["SPIRV_CC"], slices.Concat(launch, spirvCommand(t.compilers.LLVM, t.Abilities.Route(t.SPIRVRoute)))...)
		f.links[translatorDir+"/llvm-spirv"] = t.compilers.Translator
	}
	t.addEmulator(f)
	f.texts[cmakeToolchainPath] = t.cmakeToolchain()
	if t.isCross() {
		f.texts[mesonCrossPath] = t.mesonCrossFile()
	}
	return t.planner.input("compilers", f)
}

func spirvCommand(llvm string, route stacks.Route) []string {
	emitter := "-fno-integrated-objemitter"
	if route == stacks.Backend {
		emitter = "-fintegrated-objemitter"
	}
	return []string{llvm + "/clang", "--target=spirv64", "--start-no-unused-arguments", emitter, "-B" + translatorDir, "--end-no-unused-arguments", "-c"}
}

func (t target) addEmulator(f files) {
	if t.emulator != nil {
		f.addCommand(emulatorPath, t.emulator...)
	}
}

// input stores files once, however many steps have the same ones.
func (p *Planner) input(label string, f files) (step.Input, error) {
	ref, err := p.wrappers.Do(fmt.Sprint(f), func() (cache.Ref, error) {
		var entries []cache.Entry
		for _, path := range slices.Concat(slices.Collect(maps.Keys(f.scripts)), slices.Collect(maps.Keys(f.texts))) {
			entry, err := p.Store.TextFile(path, f.scripts[path]+f.texts[path], f.scripts[path] != "")
			if err != nil {
				return cache.Ref{}, err
			}
			entries = append(entries, entry)
		}
		for path, target := range f.links {
			entries = append(entries, cache.Entry{Path: path, Kind: cache.Symlink, Target: target})
		}
		for i := range entries {
			entries[i].Path = strings.TrimPrefix(entries[i].Path, spec.Home+"/")
		}
		tree, err := cache.NewTree(entries)
		return tree.Ref(), err
	})
	return step.Input{Label: label, At: spec.Home, Tree: ref}, err
}
