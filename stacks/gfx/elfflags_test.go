package gfx

import "testing"

func TestFromELFFlags(t *testing.T) {
	for _, c := range []struct {
		flags      uint32
		abiVersion byte
		want       string
	}{
		{0x52f, 2, "gfx906"},
		{0x63f, 3, "gfx90a:xnack-"},
		{0xb4c, 3, "gfx942:sramecc-:xnack+"},
		{0xd3f, 2, "gfx90a:sramecc+"},
		{0x01000054, 4, "gfx11-generic"},
		{0x22f, 1, "gfx906:sramecc+:xnack-"},
		{0x12c, 0, "gfx900:xnack+"},
		{0x036, 1, "gfx1030"},
		{0x001, 0, "gfx-unknown-0x00:xnack+"},
		{0x000, 3, "gfx-unknown-0x00"},
		{0x2fe, 4, "gfx-unknown-0xfe:xnack-"},
	} {
		if got := FromELFFlags(c.flags, c.abiVersion); got.String() != c.want {
			t.Errorf("flags %#x of ABI %d: got %v, want %s", c.flags, c.abiVersion, got, c.want)
		}
	}
}

func TestEveryProcessorHasItsOwnMachineValue(t *testing.T) {
	for _, p := range processors {
		if got := FromELFFlags(uint32(p.machine), ABIVersionV4); p.machine != 0 && got.Processor != p.name {
			t.Errorf("%s is read back as %s", p.name, got)
		}
		if _, known := processorNamed(p.generic); p.generic != "" && !known {
			t.Errorf("%s names the unknown generic target %s", p.name, p.generic)
		}
	}
}
