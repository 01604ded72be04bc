package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/stacks"
)

// withJobs runs a command with -j, whose value is no part of a step's key.
func withJobs(argv ...string) spec.Command {
	return spec.Command{Dir: spec.Build, Argv: []string{"sh", "-ec", "exec " + spec.Quote(argv...) + ` -j "$JOBS"`}}
}

func (t target) relative(dir string) string { return strings.TrimPrefix(dir, t.Dirs.Prefix+"/") }

func (t target) cmake() []spec.Command {
	options := map[string]string{
		"CMAKE_BUILD_TYPE":          "Release",
		"CMAKE_INSTALL_PREFIX":      t.Dirs.Prefix,
		"CMAKE_INSTALL_BINDIR":      t.relative(t.Dirs.Bin),
		"CMAKE_INSTALL_LIBDIR":      t.relative(t.Dirs.Lib),
		"CMAKE_INSTALL_INCLUDEDIR":  t.relative(t.Dirs.Include),
		"CMAKE_INSTALL_DATAROOTDIR": t.relative(t.Dirs.Data),
		"CMAKE_INSTALL_GPUDIR":      t.relative(t.Dirs.GPU),

		"CMAKE_EXPORT_NO_PACKAGE_REGISTRY": "ON",
		"FETCHCONTENT_FULLY_DISCONNECTED":  "ON",
	}
	if t.Layout.Flat() { // Libraries are where the loader looks, whatever the project asks for.
		options["CMAKE_SKIP_INSTALL_RPATH"] = "ON"
	}
	if t.Component.Toolchain.Has(stacks.HIP) {
		options["ROCM_PATH"] = t.Dirs.Prefix
		// CMake adds the targets itself, from the list below.
		if _, own := t.Env["HIPFLAGS"]; !own {
			options["CMAKE_HIP_FLAGS"] = strings.Join(t.hipFlags(), " ")
		}
	}
	if len(t.GFX) > 0 {
		for _, name := range []string{"CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS", "AMDGPU_TARGETS"} {
			options[name] = strings.Join(stacks.GFXNames(t.GFX), ";")
		}
	}
	configure := []string{spec.Helper, "configure", "cmake", "-S", t.sourceDir(), "-B", spec.Build, "-G", "Ninja", "--no-warn-unused-cli"}
	return []spec.Command{
		{Dir: spec.Build, Argv: append(configure, t.definitions(options, "ON", "OFF", ";")...)},
		withJobs("cmake", "--build", "."),
		{Dir: spec.Build, Argv: []string{"cmake", "--install", "."}},
	}
}

// definitions returns -D arguments for the defaults and, over them, the component's options.
func (t target) definitions(options map[string]string, on, off, separator string) []string {
	for name, option := range t.Option {
		untyped, _, _ := strings.Cut(name, ":")
		delete(options, untyped)
		switch {
		case option.Switch == nil:
			options[name] = strings.Join(option.Values, separator)
		case *option.Switch:
			options[name] = on
		default:
			options[name] = off
		}
	}
	var args []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		args = append(args, "-D"+name+"="+options[name])
	}
	return args
}

// cmakeToolchain also serves scripts and tests that call CMake themselves.
func (t target) cmakeToolchain() string {
	var text strings.Builder
	set := func(name, value string) { fmt.Fprintf(&text, "set(%s %s)\n", name, value) }
	if t.isCross() {
		set("CMAKE_SYSTEM_NAME", "Linux")
		set("CMAKE_SYSTEM_PROCESSOR", t.Machine.GNU())
		set("CMAKE_CROSSCOMPILING_EMULATOR", emulatorPath)
	}
	set("CMAKE_LIBRARY_ARCHITECTURE", t.Machine.Triplet())
	if t.compilers.Clang != nil && t.hipPath() == "/usr" {
		set("CMAKE_HIP_COMPILER_ROCM_ROOT", "/usr")
		set("CMAKE_HIP_COMPILER_ROCM_LIB", "/usr/lib/"+t.Machine.Triplet())
	}
	return text.String()
}
