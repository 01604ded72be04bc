package binary

import (
	"debug/elf"
	"flag"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.org/stackbuild/stacks/gfx"
)

func TestLooseDeviceCode(t *testing.T) {
	v3, v2 := codeObject(0x22f, 1, ""), codeObject(0, 0, "")
	generic, future := codeObject(flagsOf["gfx11-generic"], 4, ""), codeObject(0xfe, 4, "")
	checkReadable(t, map[string]readable{
		"code object":     {gfx906, single(CodeObject, "gfx906", gfx906)},
		"SPIR-V":          {spirvModule, Info{Kind: SPIRV}},
		"bundle":          {twoTargets, Info{Kind: OffloadBundle, Bundles: []Bundle{{Codes: twoCodes}}}},
		"compressed":      {compressedBundle(3, methodZstd, twoTargets), Info{Kind: OffloadBundle, Bundles: []Bundle{{twoCodes, true}}}},
		"host code alone": {bundleOf(hostID, []byte("host")), Info{Kind: OffloadBundle, Bundles: []Bundle{{}}}},

		"no environment":    {bundleOf("hip-amdgcn-amd-amdhsa-gfx11-generic", generic), single(OffloadBundle, "gfx11-generic", generic)},
		"named environment": {bundleOf("hip-amdgcn-amd-amdhsa-unknown-gfx906", gfx906), single(OffloadBundle, "gfx906", gfx906)},
		"no target in ID":   {bundleOf("openmp-amdgcn-amd-amdhsa", gfx906), single(OffloadBundle, "gfx906", gfx906)},
		"code object v3":    {bundleOf(hipID+"gfx906", v3), single(OffloadBundle, "gfx906", v3)},
		"code object v2":    {bundleOf(hipID+"gfx803", v2), single(OffloadBundle, "gfx803", v2)},
		"future processor":  {bundleOf(hipID+"gfx9999", future), single(OffloadBundle, "gfx9999", future)},
		"SPIR-V entry":      {bundleOf("hip-spirv64-amd-amdhsa--amdgcnspirv", spirvModule), single(OffloadBundle, "amdgcnspirv", spirvModule)},
	})
}

func TestAnEntryMustHoldWhatItsLabelSays(t *testing.T) {
	xnackOn := codeObject(flagsOf["gfx90a:xnack+"], 2, "")
	checkUnreadable(t, map[string]unreadable{
		"processor":     {bundleOf(hipID+"gfx1100", gfx906), "it is labelled gfx1100 but holds code for gfx906"},
		"feature":       {bundleOf(hipID+"gfx90a:xnack-", xnackOn), "it is labelled gfx90a:xnack- but holds code for gfx90a:xnack+"},
		"any":           {bundleOf(hipID+"gfx90a", xnackOn), "it is labelled gfx90a but holds code for gfx90a:xnack+"},
		"unknown label": {bundleOf(hipID+"gfx9999", gfx906), "it is labelled gfx9999 but holds code for gfx906"},
		"unknown code":  {bundleOf(hipID+"gfx906", codeObject(0xfe, 4, "")), "holds code for gfx-unknown-0xfe"},
		"SPIR-V":        {bundleOf(hipID+"gfx906", spirvModule), "it is labelled gfx906 but holds SPIR-V"},
		"empty":         {bundleOf(hipID+"gfx906", nil), "it is not an AMDGPU code object, GPU bitcode or SPIR-V"},
		"host code":     {bundleOf(hipID+"gfx906", hostObject(elf.EM_X86_64)), "it is not an AMDGPU code object, GPU bitcode or SPIR-V"},
		"no triple":     {bundleOf("gfx906", gfx906), "its ID lacks an offload kind or a triple"},
		"no processor":  {bundleOf("hip-spirv64-amd-amdhsa", spirvModule), "neither its ID nor its code names a processor"},
	})
}

func TestDamagedBundles(t *testing.T) {
	const count, offset, size, idLength = 24, 32, 40, 48
	one, huge := bundleOf(hipID+"gfx906", gfx906), encode(uint64(math.MaxUint64))
	packed := compressedBundle(3, methodZstd, one)
	checkUnreadable(t, map[string]unreadable{
		"count":     {patched(one, count, huge), "it claims 18446744073709551615 entries"},
		"size":      {patched(one, size, huge), "claims 18446744073709551615 bytes at offset 87, but there are only 220 in all"},
		"ID length": {patched(one, idLength, huge), "an entry claims an ID of 18446744073709551615 bytes"},
		"overlap":   {patched(one, offset, []byte{8}), "overlaps what comes before it"},
		"junk":      {fatObject(one, []byte(strings.Repeat("junk", 9))), `section ".hip_fatbin": bundle 2 at offset 220: this is not the start of an offload bundle`},
		"zeros":     {fatObject(make([]byte, 99)), "it holds only zeros instead of device code"},

		"version":          {patched(packed, 4, []byte{4}), "version 4 of the compressed format is not known"},
		"method":           {patched(packed, 6, []byte{2}), "compression method 2 is not known"},
		"total size":       {patched(packed, 8, encode(uint64(0))), "are left"},
		"huge plain size":  {patched(packed, 16, huge), "it claims to unpack to 18446744073709551615 bytes"},
		"wrong plain size": {patched(packed, 16, encode(uint64(1<<40))), "it does not unpack to the 1099511627776 bytes that it claims"},
		"checksum":         {patched(packed, 24, huge), "its content does not match its checksum"},
	})
}

func TestSectionsOfDeviceCode(t *testing.T) {
	text := part{".text", []byte{0xc3}}
	ir := bitcodeOf(amdgcn, "", attributes("gfx906", ""))
	checkReadable(t, map[string]readable{
		"relocatable device code": {
			hostObject(elf.EM_AARCH64, text, part{bundleMagic + "hip-amdgcn-amd-amdhsa--gfx906", ir}, part{bundleMagic + hostID, []byte{0}}),
			Info{Kind: Object, Arch: "arm64", Bundles: []Bundle{{Codes: []Code{codeOf("gfx906", ir)}}}},
		},
		"another machine": {hostObject(elf.EM_RISCV, text), Info{Kind: Object, Arch: "EM_RISCV"}},
	})
	checkUnreadable(t, map[string]unreadable{
		"removed":    {hostObject(elf.EM_X86_64, text, part{fatbinSection, nil}), "its device code was removed"},
		"new driver": {hostObject(elf.EM_X86_64, part{newDriverSection, []byte{1}}), "compile with --no-offload-new-driver"},
	})
}

func drawBundle(t *rapid.T) ([]byte, Bundle) {
	// A reader that scans would take these for the start of a bundle. The long
	// run makes zstd write several blocks, of more than one type.
	bodies := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{string(twoTargets), "CCOB\x02\x00", strings.Repeat("x", 300<<10)}))
	targets := rapid.SampledFrom(slices.Sorted(maps.Keys(flagsOf)))
	entries := []part{{hostID, nil}}
	var want Bundle
	for _, target := range rapid.SliceOfNDistinct(targets, 1, 3, rapid.ID).Draw(t, "targets") {
		code := codeObject(flagsOf[target], gfx.ABIVersionV4, bodies.Draw(t, "body"))
		entries, want.Codes = append(entries, part{hipID + target, code}), append(want.Codes, codeOf(target, code))
	}
	data := plainBundle(1<<rapid.IntRange(0, 12).Draw(t, "alignment"), entries...)
	if version := rapid.Uint16Range(0, 3).Draw(t, "compression version"); version > 0 {
		data, want.Compressed = compressedBundle(version, rapid.Uint16Range(0, 1).Draw(t, "method"), data), true
	}
	return data, want
}

func TestEveryBundleOfASectionIsRead(t *testing.T) {
	seedRapid(t)
	rapid.Check(t, func(t *rapid.T) {
		var section []byte
		var want []Bundle
		lastStart, lastLength := 0, 0
		for range rapid.IntRange(1, 4).Draw(t, "bundles") {
			data, bundle := drawBundle(t)
			lastStart, lastLength = len(section), len(data)
			section = slices.Concat(section, data, make([]byte, rapid.IntRange(0, 5000).Draw(t, "padding")))
			want = append(want, bundle)
		}
		if got, err := readBytes(fatObject(section)); err != nil || !reflect.DeepEqual(got.Bundles, want) {
			t.Fatalf("got %+v, %v\nwant %+v", got.Bundles, err, want)
		}
		cut := lastStart + rapid.IntRange(1, lastLength-1).Draw(t, "cut")
		if got, err := readBytes(fatObject(section[:cut])); err == nil {
			t.Fatalf("a section that was cut short gave %+v", got)
		}
	})
}

// seedRapid makes every run draw the same cases, unless -rapid.seed is given.
func seedRapid(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
}
