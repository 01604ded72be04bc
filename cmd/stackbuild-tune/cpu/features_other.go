//go:build !amd64

package cpu

import (
	"encoding/binary"
	"os"
	"runtime"
)

// The words are Linux's HWCAP and HWCAP2 for arm64.
var ladder = []step{
	{"armv8.1-a", "", [3]uint64{bits(7, 8, 12)}},                // crc32, atomics, asimdrdm
	{"armv8.2-a", "armv8.1-a", [3]uint64{bits(16)}},             // dcpop
	{"armv8.3-a", "armv8.2-a", [3]uint64{bits(13, 14, 15)}},     // jscvt, fcma, lrcpc
	{"armv8.4-a", "armv8.3-a", [3]uint64{bits(20, 26, 27)}},     // asimddp, ilrcpc, flagm
	{"armv8.5-a", "armv8.4-a", [3]uint64{bits(29), bits(7, 8)}}, // sb; flagm2, frint
	{"armv8.6-a", "armv8.5-a", [3]uint64{0, bits(13, 14)}},      // i8mm, bf16
	{"armv9-a", "armv8.5-a", [3]uint64{bits(22), bits(1)}},      // sve; sve2
}

func features() (words [3]uint64) {
	const hwcap, hwcap2 = 16, 26
	vector, _ := os.ReadFile("/proc/self/auxv") // Without it, only the baseline is safe.
	for ; len(vector) >= 16 && runtime.GOARCH == "arm64"; vector = vector[16:] {
		switch value := binary.LittleEndian.Uint64(vector[8:]); binary.LittleEndian.Uint64(vector) {
		case hwcap:
			words[0] = value
		case hwcap2:
			words[1] = value
		}
	}
	return words
}
