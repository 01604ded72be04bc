package cpu

// The words are CPUID 1 ECX with 80000001 ECX above it, CPUID 7 EBX, and XCR0,
// which says what registers the kernel saves.
var ladder = []step{
	// SSE3, SSSE3, CMPXCHG16B, SSE4.1, SSE4.2, POPCNT, LAHF
	{"x86-64-v2", "", [3]uint64{bits(0, 9, 13, 19, 20, 23, 32)}},
	// FMA, MOVBE, OSXSAVE, AVX, F16C, LZCNT; BMI1, AVX2, BMI2
	{"x86-64-v3", "x86-64-v2", [3]uint64{bits(12, 22, 27, 28, 29, 37), bits(3, 5, 8), bits(1, 2)}},
	// AVX-512 F, DQ, CD, BW, VL
	{"x86-64-v4", "x86-64-v3", [3]uint64{0, bits(16, 17, 28, 30, 31), bits(5, 6, 7)}},
}

func cpuid(leaf uint32) (a, b, c uint32)
func xcr0() uint32

func features() (words [3]uint64) {
	_, _, basic := cpuid(1)
	_, _, extended := cpuid(0x80000001)
	words[0] = uint64(basic) | uint64(extended)<<32
	if last, _, _ := cpuid(0); last >= 7 {
		_, more, _ := cpuid(7)
		words[1] = uint64(more)
	}
	if osxsave := bits(27); words[0]&osxsave != 0 {
		words[2] = uint64(xcr0())
	}
	return words
}
