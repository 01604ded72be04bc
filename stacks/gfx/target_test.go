package gfx

import (
	"regexp"
	"slices"
	"testing"
)

func mustParse(t *testing.T, text string) Target {
	t.Helper()
	target, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// everyTarget returns all that a code object can name, and some that only a bundle can.
func everyTarget() map[Target]bool {
	all := map[Target]bool{{Processor: "amdgcnspirv"}: true, {Processor: "sm_80"}: true, {Processor: "sm-80"}: true}
	for flags := range uint32(0x1000) {
		for abiVersion := range byte(ABIVersionV4 + 1) {
			all[FromELFFlags(flags, abiVersion)] = true
		}
	}
	return all
}

func TestTextRoundTrips(t *testing.T) {
	for target := range everyTarget() {
		text, err := target.MarshalText()
		if err != nil {
			t.Fatal(err)
		}
		var back Target
		if err := back.UnmarshalText(text); err != nil || back != target {
			t.Fatalf("%s came back as %v, %v", text, back, err)
		}
		if target.Known() && mustParse(t, string(text)) != target {
			t.Fatalf("Parse changed %s", text)
		}
	}
}

func TestSlugsAreLegalAndDistinct(t *testing.T) {
	if got := mustParse(t, "gfx9-4-generic:xnack-:sramecc+").Slug(); got != "gfx9.4.generic.srameccon.xnackoff" {
		t.Errorf("got %s", got)
	}
	legal := regexp.MustCompile(`^[a-z][a-z0-9.]*[a-z0-9]$`)
	owners := map[string]Target{}
	for target := range everyTarget() {
		slug := target.Slug()
		if other, taken := owners[slug]; taken || !legal.MatchString(slug) {
			t.Fatalf("the slug %q of %v is illegal or belongs to %v", slug, target, other)
		}
		owners[slug] = target
	}
}

func TestCompareSortsAsStrings(t *testing.T) {
	want := []Target{
		mustParse(t, "gfx1100"), mustParse(t, "gfx90a"), mustParse(t, "gfx90a:xnack+"), mustParse(t, "gfx90a:xnack-"),
	}
	got := []Target{want[3], want[1], want[0], want[2]}
	if slices.SortFunc(got, Compare); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestClash(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"gfx90a", "gfx90a:xnack-"}:                 true,
		{"gfx90a:xnack+", "gfx90a:sramecc+:xnack-"}: true,
		{"gfx90a:xnack+", "gfx90a:xnack-"}:          false,
		{"gfx90a", "gfx90a"}:                        false,
		{"gfx906", "gfx90a:xnack-"}:                 false,
	} {
		a, b := mustParse(t, pair[0]), mustParse(t, pair[1])
		if Clash(a, b) != want || Clash(b, a) != want {
			t.Errorf("Clash(%v, %v) should be %v both ways", a, b, want)
		}
	}
}

func TestRunsOn(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"gfx90a:xnack-", "gfx90a"}:  true,
		{"gfx11-generic", "gfx1151"}: true,
		{"gfx9-generic", "gfx906"}:   true,
		{"gfx9-generic", "gfx908"}:   false,
		{"gfx9-generic", "gfx90a"}:   false,
		{"gfx11-generic", "gfx1170"}: false,
		{"gfx1100", "gfx1101"}:       false,
		{"gfx1100", "gfx11-generic"}: false,
		{"amdgcnspirv", "gfx1100"}:   false,
	} {
		if got := mustParse(t, pair[0]).RunsOn(pair[1]); got != want {
			t.Errorf("%s on %s: got %v", pair[0], pair[1], got)
		}
	}
}
