package recipe

import (
	"fmt"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

func (t target) meson() []spec.Command {
	options := map[string]string{
		"buildtype": "plain", "wrap_mode": "nodownload", "prefix": t.Dirs.Prefix, "bindir": t.relative(t.Dirs.Bin),
		"libdir": t.relative(t.Dirs.Lib), "includedir": t.relative(t.Dirs.Include), "datadir": t.relative(t.Dirs.Data),
	}
	setup := append([]string{"meson", "setup", spec.Build, t.sourceDir()}, t.definitions(options, "true", "false", ",")...)
	if t.isCross() {
		setup = append(setup, "--cross-file", mesonCrossPath)
	}
	return []spec.Command{
		{Dir: spec.Build, Argv: setup},
		withJobs("ninja"),
		{Dir: spec.Build, Argv: []string{"meson", "install", "--no-rebuild"}},
	}
}

// mesonCrossFile leaves compilers and flags to the environment.
func (t target) mesonCrossFile() string {
	return fmt.Sprintf(`[binaries]
exe_wrapper = '%s'
cmake = 'cmake'

[host_machine]
system = 'linux'
cpu_family = '%[2]s'
cpu = '%[2]s'
endian = 'little'
`, emulatorPath, t.Machine.GNU())
}
