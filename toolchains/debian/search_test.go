package debian

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so it can override these.
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.checks", "3000"))
	os.Exit(m.Run())
}

var (
	realNames = strings.Fields("a b c d e f g h")
	anyName   = rapid.SampledFrom(append(strings.Fields("v w"), realNames...))
)

func relations(constraints ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		return anyName.Draw(t, "name") + rapid.SampledFrom(append([]string{"", "", ""}, constraints...)).Draw(t, "constraint")
	})
}

func joined(item *rapid.Generator[string], least, most int, separator string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(item, least, most), func(all []string) string { return strings.Join(all, separator) })
}

func drawProblem(t *rapid.T) (packages []*Package, wants []string) {
	constrained := relations(" (>= 2)", " (<< 2)")
	for _, name := range realNames {
		packages = append(packages, &Package{
			Name:      name,
			Version:   rapid.SampledFrom([]string{"1", "2"}).Draw(t, "version"),
			Priority:  rapid.SampledFrom([]string{"optional", "required"}).Draw(t, "priority"),
			Depends:   joined(joined(constrained, 1, 3, " | "), 0, 3, ", ").Draw(t, "depends"),
			Provides:  joined(relations(" (= 1)", " (= 2)"), 0, 2, ", ").Draw(t, "provides"),
			Conflicts: joined(constrained, 0, 1, ", ").Draw(t, "conflicts"),
		})
	}
	return packages, rapid.SliceOfN(constrained, 1, 3).Draw(t, "wants")
}

func TestAnswerIsTheSameInAnyOrderAndAnySubset(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packages, wants := drawProblem(t)
		want, wantErr := NewUniverse(packages).Resolve(wants...)
		subset := slices.DeleteFunc(rapid.Permutation(packages).Draw(t, "order"), func(p *Package) bool {
			return !slices.Contains(want, p) && rapid.Bool().Draw(t, "drop")
		})
		got, err := NewUniverse(subset).Resolve(rapid.Permutation(wants).Draw(t, "order of wants")...)
		if !slices.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %v (%v), want %v (%v)", versions(got), err, versions(want), wantErr)
		}
	})
}

func TestAnswerIsConsistentAndFoundIfThereIsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packages, wants := drawProblem(t)
		answer, err := NewUniverse(packages).Resolve(wants...)
		if err == nil {
			if !consistent(answer, wants) {
				t.Fatalf("%v is not consistent", versions(answer))
			}
			return
		}
		for members := range 1 << len(packages) {
			var set []*Package
			for i, p := range packages {
				if members>>i&1 == 1 {
					set = append(set, p)
				}
			}
			if consistent(set, wants) {
				t.Fatalf("got %v, though %v would do", err, versions(set))
			}
		}
	})
}

func consistent(set []*Package, wants []string) bool {
	u := NewUniverse(set)
	metByOtherThan := func(excluded *Package, text string) bool {
		return slices.ContainsFunc(slices.Collect(u.satisfiers(text)), func(p *Package) bool { return p != excluded })
	}
	needs := slices.Clone(wants)
	for _, p := range set {
		if metByOtherThan(p, strings.ReplaceAll(p.Conflicts, ",", "|")) {
			return false
		}
		needs = slices.AppendSeq(needs, items(p.Depends, ","))
	}
	return !slices.ContainsFunc(needs, func(text string) bool { return !metByOtherThan(nil, text) })
}
