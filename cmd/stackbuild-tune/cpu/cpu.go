// Package cpu tells what this machine's processor can run, and how large its caches are.
package cpu

// step is a level, with the feature bits that it adds to the one below in each of three words.
type step struct {
	level string
	below string
	bits  [3]uint64
}

func bits(positions ...int) (mask uint64) {
	for _, position := range positions {
		mask |= 1 << position
	}
	return mask
}

// Levels returns the CPU levels that this process can run, from "baseline" up. It asks
// the processor rather than /proc/cpuinfo, which describes the host under an emulator.
func Levels() []string {
	features, has, levels := features(), map[string]bool{"": true}, []string{"baseline"}
	for _, s := range ladder {
		has[s.level] = has[s.below]
		for i, mask := range s.bits {
			has[s.level] = has[s.level] && features[i]&mask == mask
		}
		if has[s.level] {
			levels = append(levels, s.level)
		}
	}
	return levels
}
