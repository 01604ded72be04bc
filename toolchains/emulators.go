package toolchains

import "example.org/stackbuild/stacks"

// qemu's models that have a level's features and no higher one's. It has none for the other levels.
var (
	baselineCPUs = map[stacks.Arch]string{stacks.AMD64: "qemu64", stacks.ARM64: "cortex-a53"}
	levelCPUs    = map[stacks.Level]string{
		"x86-64-v2": "Nehalem", "x86-64-v3": "Haswell-noTSX,-pcid,-x2apic,-tsc-deadline,-invpcid",
		"armv8.2-a": "cortex-a76", "armv8.4-a": "neoverse-v1", "armv9-a": "neoverse-n2",
	}
)

// ExactEmulator returns the command that runs programs on a CPU of a level and
// no higher one, even on a machine of the same arch. It is not ok if qemu has none.
func ExactEmulator(target stacks.Arch, level stacks.Level) (command []string, ok bool) {
	cpu := levelCPUs[level]
	if level == stacks.Baseline {
		cpu = baselineCPUs[target]
	}
	return []string{"/usr/bin/qemu-" + target.GNU(), "-cpu", cpu}, cpu != ""
}

// Emulator is ExactEmulator, but empty where programs run by themselves.
func (s *Set) Emulator(target stacks.Arch, level stacks.Level) (command []string, ok bool) {
	if target == s.machine && level == stacks.Baseline {
		return nil, true
	}
	return ExactEmulator(target, level)
}
