package search

import (
	"context"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"example.org/stackbuild/cmd/stackbuild-tune/plan"
)

// grid has 4 by 4 by 4 candidates, whose working set doubles along the second axis.
func grid() (candidates []plan.Candidate) {
	for i := range 64 {
		place := []int{0, i / 16, i / 4 % 4, i % 4}
		candidates = append(candidates, plan.Candidate{Name: fmt.Sprint(i), Place: place, WorkingSet: map[int]int64{1: 4096 << place[1]}})
	}
	return candidates
}

func TestFindsTheBestOfIndependentParameters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		factors := rapid.SliceOfN(rapid.Float64Range(1, 2), 12, 12).Draw(t, "factors")
		cost := func(c plan.Candidate) float64 {
			return factors[c.Place[1]] * factors[4+c.Place[2]] * factors[8+c.Place[3]]
		}
		best := math.Inf(1)
		for _, c := range grid() {
			best = min(best, cost(c))
		}
		seconds := Search{Candidates: grid(), Default: "21", Limit: Share(64), Measure: cost}.Run(context.Background())
		if found := seconds[Ranked(seconds)[0]]; found > 1.05*best || len(seconds) > 16 {
			t.Fatalf("found %g with %d timed; the best is %g", found, len(seconds), best)
		}
	})
}

func TestStartsFromTheCacheSize(t *testing.T) {
	for size, want := range map[int64]string{16 << 10: "21", 64 << 10: "53"} {
		s := Search{Candidates: grid(), Default: "5", Caches: map[int]int64{1: size}, Limit: 1, Measure: func(plan.Candidate) float64 { return 1 }}
		if got := Ranked(s.Run(context.Background())); len(got) != 1 || got[0] != want {
			t.Errorf("with %d bytes it starts at %v, want %s", size, got, want)
		}
	}
}

func TestOneFailureRulesACandidateOut(t *testing.T) {
	runs := 0
	flaky := func(c plan.Candidate) float64 {
		if c.Name != "1" {
			return 2
		} else if runs++; runs == 2 {
			return math.Inf(1)
		}
		return 1
	}
	seconds := Search{Candidates: grid()[:4], Default: "0", Limit: 4, Measure: flaky}.Run(context.Background())
	if got := fmt.Sprint(Ranked(seconds)); got != "[0 2 3]" {
		t.Errorf("the ranking is %s", got)
	}
}
