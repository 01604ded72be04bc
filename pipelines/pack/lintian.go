package pack

import (
	"path"
	"slices"

	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/pipelines/tune"
	"example.org/stackbuild/stacks"
)

// overrides tells lintian of the findings that follow from how GPU stacks are packaged.
// The file is shared under Multi-Arch: same, so no condition may depend on the arch.
func (d *draft) overrides() []deb.Override {
	var overrides []deb.Override
	add := func(reason string, tags ...string) {
		for _, tag := range tags {
			overrides = append(overrides, deb.Override{Tag: tag, Reason: reason})
		}
	}
	if slices.ContainsFunc(d.files, func(f file) bool { return f.info.Kind == binary.CodeObject }) {
		add("Code objects are ELF files for the GPU, which the runtime loads by their symbols. They are not the host's.",
			"binary-from-other-architecture", "unstripped-binary-or-object", "shared-library-lacks-prerequisites")
	}
	if d.Role != stacks.Debug && slices.ContainsFunc(d.files, func(f file) bool { return len(f.info.Targets()) > 0 }) {
		add("Debian's own ROCm packages list their GPU targets in this field.", "unknown-field X-Rocm-Gpu-Architecture")
	}
	if slices.ContainsFunc(d.files, func(f file) bool { return f.role == stacks.Dev && path.Ext(f.Path) == ".mod" }) {
		add("A dependency on gfortran would ask for this arch's own, and so rule out building with a cross compiler.", "missing-prerequisite-for-gfortran-module")
	}
	if d.Role == stacks.Library && d.Alternative != "" && d.Alternative != d.Package.Package {
		add("It is one of several builds of a library, each of which provides the SONAME's package.", "package-name-doesnt-match-sonames")
	}
	if slices.ContainsFunc(d.files, func(f file) bool { return tune.IsSelector(f.Path) }) {
		add("The selector must start whatever state the libraries are in.", "statically-linked-binary")
	}
	return overrides
}
