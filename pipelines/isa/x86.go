package isa

import "strings"

var (
	sse3    = &Extension{"SSE3", "x86-64-v2"}
	sse4    = &Extension{"SSSE3 or SSE4", "x86-64-v2"}
	popcnt  = &Extension{"POPCNT", "x86-64-v2"}
	cx16    = &Extension{"CMPXCHG16B", "x86-64-v2"}
	avx     = &Extension{"AVX, FMA or BMI", "x86-64-v3"}
	lzcnt   = &Extension{"LZCNT", "x86-64-v3"}
	movbe   = &Extension{"MOVBE", "x86-64-v3"}
	avx512  = &Extension{"AVX-512", "x86-64-v4"}
	special = &Extension{"AES, SHA, CLMUL, GFNI or ADX", Beyond}
)

// The opcode maps give what follows each opcode, sixteen to a row:
//
//	.  nothing            p  it is a prefix      m  a ModRM operand
//	b  one byte           w  two bytes           e  three bytes
//	d  four bytes         z  two or four bytes   v  two, four or eight bytes
//	B  m, then b          Z  m, then z           a  an address
//	t  B for test, or m   T  Z for test, or m
const (
	oneByteMap = "" +
		"mmmmbz..mmmmbz.." + "mmmmbz..mmmmbz.." + "mmmmbzp.mmmmbzp." + "mmmmbzp.mmmmbzp." +
		"pppppppppppppppp" + "................" + "...mppppzZbB...." + "bbbbbbbbbbbbbbbb" +
		"BZBBmmmmmmmmmmmm" + "................" + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw...BZe.w..b.." + "mmmm....mmmmmmmm" + "bbbbbbbbdd.b...." + "p.pp..tT......mm"
	twoByteMap = "" +
		"mmmm.........m.B" + "mmmmmmmmmmmmmmmm" + "mmmm....mmmmmmmm" + "................" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mm..mmmm" +
		"dddddddddddddddd" + "mmmmmmmmmmmmmmmm" + "...mBm.....mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

// The escapes 0F, 0F 38 and 0F 3A, by the numbers that VEX and EVEX give them.
const (
	map0F = 1 + iota
	map0F38
	map0F3A
)

// x86Instruction is as much of one as its length and extension depend on.
type x86Instruction struct {
	short, shortAddress, wide bool // the prefixes 66, 67 and REX.W
	repeat                    byte // the prefix F2 or F3
	space, opcode, modRM      byte
}

const maxX86Length = 15

func decodeX86(code []byte) (length int, extension *Extension) {
	var window [2 * maxX86Length]byte // Padded, so that no read runs past the end.
	copy(window[:], code)
	var in x86Instruction
	for ; oneByteMap[window[length]] == 'p' && length < maxX86Length; length++ {
		prefix := window[length]
		in.short, in.shortAddress, in.wide = in.short || prefix == 0x66, in.shortAddress || prefix == 0x67, prefix&0xf8 == 0x48
		if prefix == 0xf2 || prefix == 0xf3 {
			in.repeat = prefix
		}
	}
	switch first, second := window[length], window[length+1]; {
	case first == 0xc5:
		length, in.space, extension = length+2, map0F, avx
	case first == 0xc4:
		length, in.space, extension = length+3, second&0x1f, avx
	case first == 0x62:
		length, in.space, extension = length+4, second&7, avx512
	case first == 0x0f && second == 0x38:
		length, in.space = length+2, map0F38
	case first == 0x0f && second == 0x3a:
		length, in.space = length+2, map0F3A
	case first == 0x0f:
		length, in.space = length+1, map0F
	}
	in.opcode, in.modRM = window[length], window[length+1]
	if extension == nil {
		extension = in.legacyExtension()
	}
	return length + 1 + in.operandLength(window[length+2]), extension
}

func (in x86Instruction) register() byte { return in.modRM >> 3 & 7 }

func (in x86Instruction) operandLength(sib byte) int {
	shape := byte('m')
	switch in.space {
	case 0:
		shape = oneByteMap[in.opcode]
	case map0F:
		shape = twoByteMap[in.opcode]
	case map0F3A:
		shape = 'B'
	}
	length := 0
	if strings.IndexByte("mBZtT", shape) >= 0 {
		length = in.modRMLength(sib)
	}
	switch isTest := in.register() < 2; {
	case shape == 'b', shape == 'B', shape == 't' && isTest:
		return length + 1
	case shape == 'e':
		return 3
	case shape == 'a' && !in.shortAddress, shape == 'v' && in.wide:
		return 8
	case shape == 'd', shape == 'a':
		return 4
	case shape == 'w':
		return 2
	case shape == 'z', shape == 'Z', shape == 'v', shape == 'T' && isTest:
		if in.short && !in.wide {
			return length + 2
		}
		return length + 4
	}
	return length
}

func (in x86Instruction) modRMLength(sib byte) int {
	mode, base, length := in.modRM>>6, in.modRM&7, 1
	if mode != 3 && base == 4 {
		base, length = sib&7, 2
	}
	switch {
	case mode == 1:
		return length + 1
	case mode == 2, mode == 0 && base == 5:
		return length + 4
	}
	return length
}

// legacyExtension leaves out TZCNT and the CET markers, which older CPUs run as something harmless.
func (in x86Instruction) legacyExtension() *Extension {
	op := in.opcode
	switch in.space {
	case 0:
		if (op == 0xdb || op == 0xdd || op == 0xdf) && in.register() == 1 && in.modRM < 0xc0 { // fisttp
			return sse3
		}
	case map0F:
		switch {
		case op == 0xa2:
			return asksCPU
		case op == 0xb8:
			return popcnt
		case op == 0xbd && in.repeat == 0xf3:
			return lzcnt
		case op == 0xc7 && in.wide && in.register() == 1:
			return cx16
		case op == 0x7c, op == 0x7d, op == 0xd0, op == 0xf0, (op == 0x12 || op == 0x16) && in.repeat != 0:
			return sse3
		}
	case map0F38:
		switch isSwap := op == 0xf0 || op == 0xf1; {
		case op <= 0x41, isSwap && in.repeat == 0xf2: // The latter is crc32.
			return sse4
		case isSwap:
			return movbe
		}
		return special
	case map0F3A:
		if op <= 0x63 && op != 0x44 {
			return sse4
		}
		return special
	}
	return nil
}
