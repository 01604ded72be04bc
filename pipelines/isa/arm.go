package isa

import "encoding/binary"

var (
	lse      = &Extension{"LSE atomics", "armv8.1-a"}
	crc      = &Extension{"CRC32", "armv8.1-a"}
	rdm      = &Extension{"RDM", "armv8.1-a"}
	rcpc     = &Extension{"RCpc", "armv8.3-a"}
	fcma     = &Extension{"FCMA", "armv8.3-a"}
	jscvt    = &Extension{"JSCVT", "armv8.3-a"}
	pauth    = &Extension{"PAuth", "armv8.3-a"}
	dotProd  = &Extension{"DotProd", "armv8.4-a"}
	rcpc2    = &Extension{"RCpc2", "armv8.4-a"}
	frint    = &Extension{"FRINTTS", "armv8.5-a"}
	bfloat16 = &Extension{"BF16", "armv8.6-a"}
	i8mm     = &Extension{"I8MM", "armv8.6-a"}
	sve      = &Extension{"SVE", "armv9-a"}
)

// armEncodings has what compilers emit for each level. The first match counts.
var armEncodings = []struct {
	mask, bits uint32
	extension  *Extension
}{
	{0xfffff000, 0xd5380000, asksCPU},  // mrs from an ID register
	{0x3ffffc00, 0x38bfc000, rcpc},     // ldapr
	{0x3f200c00, 0x38200000, lse},      // ldadd, swp and their like
	{0x3fa07c00, 0x08a07c00, lse},      // cas
	{0xbfa07c00, 0x08207c00, lse},      // casp
	{0x7fe0e000, 0x1ac04000, crc},      // crc32, crc32c
	{0xbf20f400, 0x2e008400, rdm},      // sqrdmlah, sqrdmlsh
	{0xbf20e400, 0x2e00c400, fcma},     // fcmla
	{0xbf20ec00, 0x2e00e400, fcma},     // fcadd
	{0xfffffc00, 0x1e7e0000, jscvt},    // fjcvtzs
	{0xfffffbff, 0xd65f0bff, pauth},    // retaa, retab
	{0x9fe0fc00, 0x0e809400, dotProd},  // sdot, udot
	{0x9fc0f400, 0x0f80e000, dotProd},  // the same, by element
	{0x3f200c00, 0x19000000, rcpc2},    // ldapur, stlur
	{0xffbe7c00, 0x1e284000, frint},    // frint32z to frint64x
	{0xbfe0fc00, 0x2e40fc00, bfloat16}, // bfdot
	{0xffe0fc00, 0x6e40ec00, bfloat16}, // bfmmla
	{0xfffffc00, 0x1e634000, bfloat16}, // bfcvt
	{0xdfe0fc00, 0x4e80a400, i8mm},     // smmla, ummla
	{0xbfe0fc00, 0x0e809c00, i8mm},     // usdot
	{0x1e000000, 0x04000000, sve},
}

func decodeArm(code []byte) (int, *Extension) {
	const length = 4
	if len(code) >= length {
		word := binary.LittleEndian.Uint32(code)
		for _, encoding := range armEncodings {
			if word&encoding.mask == encoding.bits {
				return length, encoding.extension
			}
		}
	}
	return length, nil
}
