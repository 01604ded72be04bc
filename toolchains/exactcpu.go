package toolchains

import (
	"slices"

	"example.org/stackbuild/stacks"
)

// overshot are the levels for which qemu's nearest model is a CPU of a higher one.
var overshot = []stacks.Level{"armv8.1-a", "armv8.3-a", "armv8.5-a", "armv8.6-a"}

// ExactEmulator returns the command that runs programs on a CPU of a level and
// no higher one, even on a machine of the same arch. It is not ok if qemu has none.
func ExactEmulator(target stacks.Arch, level stacks.Level) (command []string, ok bool) {
	var noMachine Set
	command, ok = noMachine.Emulator(target, level)
	return command, ok && !slices.Contains(overshot, level)
}
