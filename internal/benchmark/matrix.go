//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// library is a CMake project that every tool builds for the whole matrix.
type library struct {
	name string
	// fetch is a script that puts the source into the working folder, inside the peers' root.
	fetch   string
	options map[string]string
	// hipcc is set if the project takes that for its C++ compiler.
	hipcc bool
	// shipsGFX is false for a header library, whose device code is in its examples.
	shipsGFX bool
	// edited is the HIP file that gets a host-only edit.
	edited string
	// check is a program that uses the installed library, and link what it needs for that.
	check, link string
}

var rocmOptions = map[string]string{"BUILD_FILE_REORG_BACKWARD_COMPATIBILITY": "OFF", "ROCM_SYMLINK_LIBS": "OFF", "BUILD_HIPRAND": "OFF", "BUILD_EXAMPLE": "ON"}

var libraries = []library{
	{
		name: "demo", shipsGFX: true, edited: "kernels/kernels.hip", link: "-lorbit-kernels",
		fetch: `cp -r "$REPOSITORY/stacks/demo/runtime" "$REPOSITORY/stacks/demo/kernels" . && cp "$WORK/scripts/demo.cmake" CMakeLists.txt`,
		check: "#include <orbit/kernels.h>\nint main() { return orbit_gpu_count() < 0; }\n",
	},
	{
		name: "rocprim", fetch: "fetch_source rocprim", options: rocmOptions, hipcc: true, edited: "example/example_temporary_storage.cpp",
		check: "#include <rocprim/rocprim_version.hpp>\nint main() { return ROCPRIM_VERSION == 0; }\n",
	},
	{
		name: "rocrand", fetch: "fetch_source rocrand", options: rocmOptions, hipcc: true, shipsGFX: true, edited: "library/src/rocrand.cpp", link: "-lrocrand",
		check: "#define __HIP_PLATFORM_AMD__\n#include <rocrand/rocrand.h>\nint main() { int v; return rocrand_get_version(&v); }\n",
	},
}

const (
	fourTargets = "gfx906;gfx90a:xnack-;gfx1030;gfx1100"
	fiveTargets = fourTargets + ";gfx942"
)

const matrixStack = `
stack "bench" {
  version    = "1.0"
  maintainer = "Team <team@example.org>"
  license    = "MIT"
}
variable "gfx" {}
targets {
  arch = ["amd64", "arm64"]
  cpu  = ["x86-64-v2", "x86-64-v3"]
  gfx  = var.gfx
}
toolchain "main" {
  debian    = "trixie"
  languages = ["c", "cxx", "hip"]
  tools     = ["rocm-cmake"]
}
component "library" {
  summary = "Library"
  source { path = "src" }
  varies      = ["cpu"]
  device_code = ["gfx"]
  %s
  test "check" {
    run = "$CXX $CXXFLAGS check.cpp $LDFLAGS %s && $EMULATOR ./a.out"
  }
}
output "deb" {}
output "conda" { providers = { "libamdhip64.so.5" = "hip-runtime-amd" } }
`

func (l library) description() string {
	var settings strings.Builder
	if l.hipcc {
		settings.WriteString(`env = { CXX = "hipcc" }` + "\n")
	}
	if !l.shipsGFX {
		settings.WriteString("waive \"device-code\" {\nfiles = [\"**\"]\nreason = \"Only its examples have any.\"\n}\n")
	}
	settings.WriteString("cmake {\noptions = {\n")
	for name, value := range l.options {
		fmt.Fprintf(&settings, "%s = %q\n", name, value)
	}
	return fmt.Sprintf(matrixStack, settings.String()+"}\n}", l.link)
}

func (b *bench) matrix(l library) {
	const cold, fifth, edit, layout = ", cold matrix", ", a fifth gfx", ", host-only edit", ", one more layout"
	wanted := false
	for _, scenario := range []string{cold, fifth, edit, layout} {
		wanted = wanted || b.wanted(l.name+scenario, ours, peerA, peerB)
	}
	if !wanted {
		return
	}
	b.peerRoot()
	dir := b.path(l.name)
	check(os.RemoveAll(dir))
	write(filepath.Join(dir, "stack.hcl"), l.description())
	write(filepath.Join(dir, "src", "check.cpp"), l.check)
	b.inPeerRoot(filepath.Join(dir, "src"), "REPOSITORY="+b.repository, "bash", "-ec", `. "$WORK/scripts/common.sh"; `+l.fetch)

	var options []string
	for name, value := range l.options {
		options = append(options, "-D"+name+"="+value)
	}
	settings := func(targets string) []string {
		return []string{"TARGETS=" + targets, "OPTIONS=" + strings.Join(options, " "), "LINK=" + l.link, fmt.Sprint("USE_HIPCC=", l.hipcc)}
	}
	stackbuild := func(targets string) contender {
		return contender{ours, func() cost { return b.stackbuild(dir, "run", "--var", "gfx="+targets) }}
	}
	scripted := func(targets string) contender {
		return contender{peerB, func() cost {
			return b.inPeerRoot(dir, append(settings(targets), "bash", b.path("scripts", "peer-b.sh"))...)
		}}
	}

	b.warmToolchain()
	write(filepath.Join(dir, "stack.lock.hcl"), string(must(os.ReadFile(b.path("warm", "stack.lock.hcl")))))
	ourCold := b.compare(l.name+cold, stackbuild(fourTargets), scripted(fourTargets))

	appendLine(filepath.Join(dir, "src", l.edited), "int host_only_edit(int x) { return x + 1; }")
	b.compare(l.name+edit, stackbuild(fourTargets), scripted(fourTargets))
	b.compare(l.name+fifth, stackbuild(fiveTargets), scripted(fiveTargets))

	write(filepath.Join(dir, "stack.hcl"), l.description()+"output \"opt\" {\nformat = \"deb\"\nlayout = \"opt\"\n}\n")
	b.compare(l.name+layout, stackbuild(fiveTargets))
	b.printCompiles(l.name+layout, dir)

	// Peer A keeps nothing between runs and takes longest, so it comes last.
	b.measure(l.name+cold, ourCold, contender{peerA, func() cost {
		return b.run(dir, append(settings(fourTargets), "bash", b.path("scripts", "peer-a.sh"))...)
	}})
}

// warmToolchain leaves the cache with the matrix's roots, and no result of any step or compile.
func (b *bench) warmToolchain() {
	dir := b.path("warm")
	write(filepath.Join(dir, "stack.hcl"), library{}.description())
	write(filepath.Join(dir, "src", "check.cpp"), "int main() {}\n")
	write(filepath.Join(dir, "src", "CMakeLists.txt"), "cmake_minimum_required(VERSION 3.20)\nproject(warm NONE)\ninstall(FILES check.cpp TYPE DATA)\n")
	b.stackbuild(dir, "run", "--var", "gfx="+fourTargets)
	b.dropResults()
}
