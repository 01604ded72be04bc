package binary

import (
	"debug/elf"
	"slices"
	"testing"
)

func TestArchives(t *testing.T) {
	fat, foreign := fatObject(twoTargets), hostObject(elf.EM_AARCH64)
	fatInfo := Info{Kind: Object, Arch: "amd64", Bundles: []Bundle{{Codes: twoCodes}}}
	holding := func(members ...Member) Info { return Info{Kind: Archive, Members: members} }
	checkReadable(t, map[string]readable{
		"empty": {archiveOf(), holding()},
		"GNU": {
			archiveOf(part{"/", make([]byte, 4)}, part{"//", []byte("unused/\na-rather-long-name.o/\n")},
				part{"odd.txt/", []byte("odd")}, part{"/8", fat}, part{"arm.o/", foreign}),
			holding(Member{Name: "odd.txt"}, Member{"a-rather-long-name.o", fatInfo}, Member{"arm.o", Info{Kind: Object, Arch: "arm64"}}),
		},
		"BSD":    {archiveOf(part{"__.SYMDEF", nil}, part{"#1/8", slices.Concat([]byte("fat.o\x00\x00\x00"), fat)}), holding(Member{"fat.o", fatInfo})},
		"nested": {archiveOf(part{"in.a/", archiveOf(part{"fat.o/", fat})}), holding(Member{"in.a", holding(Member{"fat.o", fatInfo})})},
	})
	deep := archiveOf()
	for range maxArchiveDepth {
		deep = archiveOf(part{"in.a/", deep})
	}
	one := archiveOf(part{"a.txt/", []byte("text")})
	checkUnreadable(t, map[string]unreadable{
		"deep":      {deep, "archives are nested more than 8 deep"},
		"cut":       {one[:len(one)-1], "it claims 4 bytes at offset 68, but there are only 71 in all"},
		"size":      {patched(one, 56, []byte("-60")), "archive member at offset 8: its header is damaged"},
		"long name": {archiveOf(part{"/99", nil}), "it is not in the table of long names"},
		"BSD name":  {archiveOf(part{"#1/99", nil}), "its length is impossible"},
		"member":    {archiveOf(part{"k.co/", gfx906[:40]}), `member "k.co": code object: the data ends early`},
		"thin":      {[]byte(thinArchiveMagic), "make it without ar's T option"},
	})
}

func TestTotalsIncludeMembers(t *testing.T) {
	info := must(readBytes(archiveOf(part{"fat.o/", fatObject(twoTargets)}, part{"k.co/", gfx906})))
	if got, want := info.DeviceBytes(), int64(2*len(gfx906)+len(gfx1100)); got != want {
		t.Errorf("got %d bytes of device code, want %d", got, want)
	}
	if got := info.Targets(); len(got) != 2 || got[0] != twoCodes[1].Target || got[1] != twoCodes[0].Target {
		t.Errorf("got the targets %v", got)
	}
}
