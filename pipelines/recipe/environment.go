package recipe

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/stacks"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

type environment map[string]string

func (e environment) list() []string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		settings = append(settings, name+"="+e[name])
	}
	return settings
}

// baseEnvironment is what every step of a cell gets.
func (t target) baseEnvironment() environment {
	env := environment{
		"PATH": systemPath, "HOME": "/root", "LANG": "C.UTF-8", "TZ": "UTC",
		"SOURCE_DATE_EPOCH": strconv.FormatInt(t.planner.Epoch.Unix(), 10),
		"TAR_OPTIONS":       "--no-same-owner", // A sandbox has only one user.
		"PREFIX":            t.Dirs.Prefix, "BINDIR": t.Dirs.Bin, "LIBDIR": t.Dirs.Lib,
		"INCLUDEDIR": t.Dirs.Include, "DATADIR": t.Dirs.Data, "GPUDIR": t.Dirs.GPU,
		"GPU_TARGETS": strings.Join(stacks.GFXNames(t.GFX), " "),
		"EMULATOR":    "",
	}
	if t.emulator != nil {
		env["EMULATOR"] = emulatorPath
	}
	return env
}

// addCompilers adds the target's compilers and their flags.
func (t target) addCompilers(env environment) {
	env["PATH"] = spec.Wrappers + ":" + env["PATH"]
	maps.Copy(env, t.compilerWrappers())
	for name, tool := range map[string]string{"AR": "ar", "NM": "nm", "RANLIB": "ranlib", "STRIP": "strip", "OBJCOPY": "objcopy", "OBJDUMP": "objdump"} {
		env[name] = t.compilers.Binutils + tool
	}
	env["CC_FOR_BUILD"], env["CXX_FOR_BUILD"] = "/usr/bin/gcc", "/usr/bin/g++"
	env["CMAKE_TOOLCHAIN_FILE"] = cmakeToolchainPath
	env["PKG_CONFIG"] = "/usr/bin/pkg-config"
	env["PKG_CONFIG_LIBDIR"] = path.Join("/usr/lib", t.Machine.Triplet(), "pkgconfig") + ":/usr/lib/pkgconfig:/usr/share/pkgconfig"

	flags := t.compileFlags()
	env["CFLAGS"], env["CXXFLAGS"] = strings.Join(flags, " "), strings.Join(flags, " ")
	// gfortran looks for modules only where -I says, even in the system's folder.
	env["FFLAGS"] = strings.Join(slices.Concat(t.codeFlags(), prefixed("-I", t.dirs(func(d stacks.Dirs) string { return d.Include }))), " ")
	env["LDFLAGS"] = strings.Join(t.linkFlags(), " ")
	if t.Layout.Base == stacks.BaseConda { // The linker takes this when a build forgets $LDFLAGS.
		env["LD_RUN_PATH"] = t.Dirs.Lib + ":" + path.Join(t.Dirs.Prefix, t.planner.Stack.BundleDir())
	}
	if !t.Component.Toolchain.Has(stacks.HIP) {
		return
	}
	env["HIPFLAGS"] = strings.Join(slices.Concat(t.hipFlags(), prefixed("--offload-arch=", stacks.GFXNames(t.GFX))), " ")
	env["ROCM_PATH"], env["HIP_PATH"] = t.Dirs.Prefix, t.hipPath()
	env["HIP_CLANG_PATH"], env["HIP_DEVICE_LIB_PATH"] = llvmDir, t.deviceLibraries()
	env["HIP_PLATFORM"] = "amd"
	if len(t.GFX) > 0 { // Without this, hipcc asks the machine for its GPUs.
		env["HCC_AMDGPU_TARGET"] = strings.Join(stacks.GFXNames(t.GFX), ",")
	}
}

func (t target) buildEnvironment() []string {
	env := t.baseEnvironment()
	var programs []string
	for _, tool := range t.Tools {
		programs = append(programs, tool.Dirs.Bin)
	}
	for _, dep := range t.Deps {
		if (!t.isCross() || dep.Arch == stacks.All) && !dep.Layout.Flat() {
			programs = append(programs, dep.Dirs.Bin)
		}
	}
	env["PATH"] = strings.Join(distinct(append(programs, systemPath)), ":")
	t.addCompilers(env)
	if t.compilesCXXAsHIP() {
		env["CXXFLAGS"] = strings.Join(t.hipFlags(), " ")
	}
	env["DESTDIR"] = spec.Destdir

	// The stack's own folders go first, so that its copy of a library wins over Debian's.
	env["CMAKE_PREFIX_PATH"] = strings.Join(t.dirs(func(d stacks.Dirs) string { return d.Prefix }), ":")
	env["PKG_CONFIG_PATH"] = strings.Join(slices.Concat(
		t.dirs(func(d stacks.Dirs) string { return d.Lib + "/pkgconfig" }),
		t.dirs(func(d stacks.Dirs) string { return d.Data + "/pkgconfig" })), ":")
	maps.Copy(env, t.Env)
	return env.list()
}

// dirs returns one kind of folder for the cell and its dependencies. They differ
// only where a dependency has no arch.
func (t target) dirs(kind func(stacks.Dirs) string) []string {
	dirs := []string{kind(t.Dirs)}
	for _, dep := range t.Deps {
		dirs = append(dirs, kind(dep.Dirs))
	}
	return distinct(dirs)
}

func (t target) codeFlags() []string {
	flags := []string{"-O2", "-g", "-ffile-prefix-map=" + spec.Home + "=."}
	if t.CPU != stacks.Baseline {
		flags = append(flags, "-march="+string(t.CPU))
	}
	return flags
}

func (t target) compileFlags() []string {
	flags := t.codeFlags()
	for _, dir := range t.dirs(func(d stacks.Dirs) string { return d.Include }) {
		if !t.Layout.Flat() {
			flags = append(flags, "-isystem", dir)
		}
	}
	return flags
}

// hipFlags leave out device debug information, which would tie each code object
// to every line of the host's code.
func (t target) hipFlags() []string {
	device := append([]string{"--start-no-unused-arguments", "-Xarch_device", "-g0"}, t.Abilities.deviceFlags()...)
	return slices.Concat(t.compileFlags(), device, []string{"--end-no-unused-arguments"})
}

// compilesCXXAsHIP reports whether the component takes hipcc for its C++, as most of ROCm does.
func (t target) compilesCXXAsHIP() bool {
	compiler := t.Env["CXX"] + strings.Join(t.Option["CMAKE_CXX_COMPILER"].Values, "")
	return t.Component.Toolchain.Has(stacks.HIP) && (strings.Contains(compiler, "hipcc") || strings.Contains(compiler, "clang"))
}

// linkFlags set run paths at link time, since a library with GPU code in it is
// easily damaged by a tool that makes room for one later.
func (t target) linkFlags() []string {
	flags := []string{"-Wl,--build-id", "-Wl,-z,relro"}
	if t.Layout.Flat() && t.Layout.Multiarch {
		return flags
	}
	flags = append(flags, "-L"+t.Dirs.Lib, "-Wl,-rpath-link,"+t.Dirs.Lib)
	if t.Layout.Flat() {
		return flags
	}
	// DT_RPATH also serves the libraries that a file loads, so Debian's HIP finds the stack's runtime.
	flags = append(flags, "-Wl,--disable-new-dtags", "-Wl,-rpath,"+t.Dirs.Lib)
	if t.Layout.Base == stacks.BaseConda {
		flags = append(flags, "-Wl,-rpath,"+path.Join(t.Dirs.Prefix, t.planner.Stack.BundleDir()))
	}
	return flags
}

// provided returns the first of a dependency's folders that holds a file.
func (t target) provided(file string, candidates func(stacks.Dirs) []string) (string, bool) {
	for _, dep := range t.Deps {
		for _, dir := range candidates(dep.Dirs) {
			if _, found := t.Installed[dep].Files.Resolve(path.Join(dir, file)); found {
				return dir, true
			}
		}
	}
	return "", false
}

// hipPath is the stack's own HIP if it builds one, and else Debian's.
func (t target) hipPath() string {
	if dir, found := t.provided("include/hip/hip_runtime.h", func(d stacks.Dirs) []string { return []string{d.Prefix} }); found {
		return dir
	}
	return "/usr"
}

func (t target) deviceLibraries() string {
	places := func(d stacks.Dirs) []string {
		return []string{d.Prefix + "/amdgcn/bitcode", d.Lib + "/amdgcn/bitcode", d.GPU}
	}
	if dir, found := t.provided("ockl.bc", places); found {
		return dir
	}
	return t.compilers.DeviceLibraries
}

func prefixed(prefix string, values []string) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = prefix + value
	}
	return words
}

func distinct(values []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(values, func(value string) bool {
		defer func() { seen[value] = true }()
		return seen[value]
	})
}
