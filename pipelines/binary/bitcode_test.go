package binary

import (
	"strings"
	"testing"
)

const amdgcn = "amdgcn-amd-amdhsa"

// bitWriter holds one bit in each element.
type bitWriter []byte

func (w *bitWriter) fixed(value, width int) {
	for i := range width {
		*w = append(*w, byte(value>>i&1))
	}
}

func (w *bitWriter) variable(value, width int) {
	more := 1 << (width - 1)
	for ; value >= more; value /= more {
		w.fixed(value%more+more, width)
	}
	w.fixed(value, width)
}

func (w *bitWriter) record(code int, operands string) {
	w.fixed(plainRecord, 3)
	w.variable(code, 6)
	w.variable(len(operands), 6)
	for _, operand := range []byte(operands) {
		w.variable(int(operand), 6)
	}
}

func (w *bitWriter) block(outerWidth, id int, content bitWriter) {
	content.fixed(endBlock, 3)
	content.fixed(0, -len(content)&31)
	w.fixed(enterBlock, outerWidth)
	w.variable(id, 8)
	w.variable(3, 4)
	w.fixed(0, -len(*w)&31)
	w.fixed(len(content)/32, 32)
	*w = append(*w, content...)
}

func attributes(processor, features string) string {
	return "\x01\x00\x00\x12\x04target-cpu\x00" + processor + "\x00\x04target-features\x00" + features + "\x00"
}

func bitcodeOf(triple, section string, groups ...string) []byte {
	const identificationBlock, typesBlock, groupRecord = 13, 17, 3
	var file, module, table, filler bitWriter
	filler.record(1, "ignored")
	for _, group := range groups {
		table.record(groupRecord, group)
	}
	module.block(3, typesBlock, filler)
	module.block(3, attributeGroupsBlock, table)
	module.record(tripleRecord, triple)
	module.record(sectionNameRecord, section)
	file.block(topLevelWidth, identificationBlock, filler)
	file.block(topLevelWidth, moduleBlock, module)
	data := make([]byte, len(file)/8)
	for i, bit := range file {
		data[i/8] |= bit << (i % 8)
	}
	return append([]byte(bitcodeMagic), data...)
}

func TestBitcode(t *testing.T) {
	plain := bitcodeOf(amdgcn, "", attributes("", "+dpp"), attributes("gfx1100", "+wavefrontsize32"))
	featured := bitcodeOf(amdgcn, "", attributes("gfx90a", "+dpp,+sramecc,-xnack"))
	library := bitcodeOf(amdgcn, "")
	checkReadable(t, map[string]readable{
		"processor":      {plain, single(Bitcode, "gfx1100", plain)},
		"features":       {featured, single(Bitcode, "gfx90a:sramecc+:xnack-", featured)},
		"device library": {library, Info{Kind: Bitcode}},
		"no functions":   {bundleOf(hipID+"gfx906", library), single(OffloadBundle, "gfx906", library)},
		"another GPU":    {bitcodeOf("nvptx64-nvidia-cuda", "", attributes("sm_80", "")), Info{Kind: Bitcode}},
		"amd64 LTO":      {bitcodeOf("x86_64-pc-linux-gnu", ".init", attributes("x86-64", "")), Info{Kind: Object, Arch: "amd64"}},
		"arm64 LTO":      {bitcodeOf("aarch64-unknown-linux-gnu", ""), Info{Kind: Object, Arch: "arm64"}},
	})
	checkUnreadable(t, map[string]unreadable{
		"cut":         {plain[:len(plain)-4], "LLVM bitcode: the data ends early"},
		"no module":   {[]byte(bitcodeMagic + strings.Repeat("\x00", 8)), "it holds no module"},
		"mixed":       {bitcodeOf(amdgcn, "", attributes("gfx906", ""), attributes("gfx908", "")), `it mixes code for "gfx906" and "gfx908"`},
		"mislabelled": {bundleOf(hipID+"gfx906", plain), "it is labelled gfx906 but holds code for gfx1100"},
		"fat LTO":     {bitcodeOf("x86_64-pc-linux-gnu", fatbinSection), "compile HIP files without -flto"},
	})
}
