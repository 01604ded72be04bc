package debian

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// tierOf reads packages written as "NAME[=VERSION][; Field: value]…".
func tierOf(lines ...string) []*Package {
	var tier []*Package
	for _, line := range lines {
		head, fields, _ := strings.Cut(line, "; ")
		name, version, found := strings.Cut(head, "=")
		if !found {
			version = "1"
		}
		text := fmt.Sprintf("Version: %s\n%s%s", version, packageStanza(name, "amd64", someFile), strings.ReplaceAll(fields, "; ", "\n"))
		for s := range stanzas(text) {
			tier = append(tier, new(must(parsePackage(s))))
		}
	}
	return tier
}

func TestResolve(t *testing.T) {
	for name, c := range map[string]struct {
		packages    []string
		wants, want string // or the error's text
	}{
		"a cycle, and nothing essential": {[]string{"a; Depends: b", "b; Pre-Depends: a", "c; Essential: yes"}, "a", "a b"},
		"the first alternative":          {[]string{"a; Depends: gone | c | b", "b", "c"}, "a", "a c"},
		"a wanted alternative":           {[]string{"a; Depends: b | c", "b", "c"}, "a,c", "a c"},
		"an alternative needed anyway":   {[]string{"a; Depends: b | c, d", "b", "c", "d; Depends: c"}, "a", "a c d"},
		"a version rules one out":        {[]string{"a; Depends: b (>> 1) | c (<<1:0)", "b", "c=9"}, "a", "a c"},
		"a broken alternative":           {[]string{"a; Depends: b | c", "b; Depends: d, gone", "c", "d"}, "a", "a c"},
		"a conflict found late":          {[]string{"a; Depends: b | c, v", "b", "c", "d; Provides: v; Breaks: b"}, "a", "a c d"},
		"the real package first":         {[]string{"a; Depends: b", "b", "c; Provides: b; Priority: required"}, "a", "a b"},
		"a wanted provider":              {[]string{"a; Depends: b", "b", "c; Provides: b"}, "a,c", "a c"},
		"a want is never replaced":       {[]string{"a; Provides: b", "b"}, "a,b", "a b"},
		"providers by priority":          {[]string{"gawk; Provides: awk; Priority: optional", "mawk; Provides: awk; Priority: required"}, "awk", "mawk"},
		"versioned Provides":             {[]string{"a=5; Provides: v", "b=5; Provides: v (= 1)", "c; Provides: v (= 2)"}, "v (>= 2)", "c"},
		"arch qualifiers":                {[]string{"a; Depends: b:any (>= 1), c:native, d:i386 | e:amd64; Conflicts: b:i386", "b", "c", "d", "e"}, "a", "a b c e"},
		"a conflict with itself":         {[]string{"a; Provides: v; Conflicts: v"}, "a", "a"},
		"an old version is broken":       {[]string{"a; Breaks: b (<< 1)", "b"}, "a,b", "a b"},
		"no wants":                       {[]string{"a"}, "", ""},

		"a conflict":       {[]string{"a; Depends: b", "b; Conflicts: v", "c; Provides: v"}, "a,c", "b 1 (for a) conflicts with c 1"},
		"a missing need":   {[]string{"a; Depends: b", "b; Depends: c | d"}, "a", "b 1 (for a) needs c | d, but no package provides that"},
		"too old":          {[]string{"a"}, "a (>= 2)", "a (>= 2) is wanted, but there is only a 1"},
		"a malformed want": {[]string{"a"}, "a >= 2", `"a >= 2" is not a package name or a relation such as "cmake (>= 3.25)"`},
		"unknown wants":    {[]string{"cmake"}, "zlib,cmak", "there is no package \"cmak\"; did you mean \"cmake\"?\nthere is no package \"zlib\""},
	} {
		packages, err := NewUniverse(tierOf(c.packages...)).Resolve(strings.Split(c.wants, ",")...)
		var words []string
		for _, p := range packages {
			words = append(words, p.Name)
		}
		if err != nil {
			words = append(words, err.Error())
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestUnknownWantKeepsItsType(t *testing.T) {
	_, err := NewUniverse().Resolve("cmake (>= 3)")
	if unknown, ok := errors.AsType[*UnknownError](err); !ok || unknown.Name != "cmake" {
		t.Errorf("got %v", err)
	}
}

func TestEarlierTierThenHighestVersion(t *testing.T) {
	u := NewUniverse(tierOf("a=1"), tierOf("a=2; Provides: v", "b=1.9", "b=1.10", "b=1.10~rc1"))
	if got := versions(must(u.Resolve("a", "b"))); !slices.Equal(got, []string{"a=1", "b=1.10"}) {
		t.Errorf("got %v", got)
	}
	_, err := u.Resolve("v")
	wantError(t, err, `no package "v"`)
}

func TestAFailureSkipsUnrelatedChoices(t *testing.T) {
	packages, wants := []string{"y; Depends: gone", "z; Depends: gone"}, []string{"y | z"}
	for i := range 60 {
		packages = append(packages, fmt.Sprint("a", i), fmt.Sprint("b", i))
		wants = append(wants, fmt.Sprintf("a%d | b%d", i, i))
	}
	_, err := NewUniverse(tierOf(packages...)).Resolve(wants...)
	wantError(t, err, "y 1 needs gone")
}

func TestAHopelessSearchEnds(t *testing.T) {
	const seats = 12
	var packages, guests []string
	for guest := range seats + 1 {
		guests = append(guests, fmt.Sprint("guest", guest))
		for seat := range seats {
			packages = append(packages, fmt.Sprintf("g%ds%d; Provides: guest%[1]d, seat%[2]d; Conflicts: seat%[2]d", guest, seat))
		}
	}
	_, err := NewUniverse(tierOf(packages...)).Resolve(guests...)
	wantError(t, err, "too many ways")
}
