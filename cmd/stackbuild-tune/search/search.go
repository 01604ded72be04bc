// Package search finds a fast candidate while timing few of them.
package search

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"example.org/stackbuild/cmd/stackbuild-tune/plan"
)

// Search is one search. Its candidates are those that the CPU can run.
type Search struct {
	Candidates []plan.Candidate
	Default    string
	Caches     map[int]int64
	// Limit is how many candidates may be timed.
	Limit int
	// Measure returns a candidate's seconds, or +Inf if it must not be used.
	Measure func(plan.Candidate) float64

	seconds map[string]float64
}

// Share returns the limit for a grid: a quarter, unless the grid is too small to search.
func Share(candidates int) int { return max(candidates/4, min(candidates, 8)) }

// The closest contenders are timed again, since one timing may be off by more than they differ.
const finalists, finalRounds = 3, 3

// Run returns the best seconds of each candidate that was tried before the context ended.
func (s Search) Run(ctx context.Context) map[string]float64 {
	s.seconds = map[string]float64{}
	for timed := 0; timed < s.Limit && ctx.Err() == nil; {
		c, found := s.next()
		if !found {
			break
		}
		if s.seconds[c.Name] = s.Measure(c); !math.IsInf(s.seconds[c.Name], 1) {
			timed++
		}
	}
	leaders := Ranked(s.seconds)
	leaders = leaders[:min(finalists, len(leaders))]
	for range finalRounds {
		for _, c := range s.Candidates {
			if !slices.Contains(leaders, c.Name) || math.IsInf(s.seconds[c.Name], 1) || ctx.Err() != nil {
				continue
			}
			if again := s.Measure(c); ctx.Err() == nil && (again < s.seconds[c.Name] || math.IsInf(again, 1)) {
				s.seconds[c.Name] = again
			}
		}
	}
	return s.seconds
}

// Ranked returns the candidates that may be used, the fastest first.
func Ranked(seconds map[string]float64) []string {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(seconds)), func(name string) bool { return math.IsInf(seconds[name], 1) })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(seconds[a], seconds[b]) })
	return names
}

// next starts with the guess and the default, and then takes the most promising candidate.
func (s Search) next() (plan.Candidate, bool) {
	var untried, tried []plan.Candidate
	for _, c := range s.Candidates {
		if seconds, known := s.seconds[c.Name]; !known && c.Name == s.Default && len(s.seconds) > 0 {
			return c, true
		} else if !known {
			untried = append(untried, c)
		} else if !math.IsInf(seconds, 1) {
			tried = append(tried, c)
		}
	}
	if len(untried) == 0 {
		return plan.Candidate{}, false
	}
	if len(tried) == 0 {
		start := s.Candidates[max(0, slices.IndexFunc(s.Candidates, func(c plan.Candidate) bool { return c.Name == s.Default }))]
		return slices.MinFunc(untried, func(a, b plan.Candidate) int {
			return cmp.Or(b.Place[0]-a.Place[0], cmp.Compare(s.misfit(a), s.misfit(b)), distance(a, start)-distance(b, start))
		}), true
	}
	slices.SortStableFunc(tried, func(a, b plan.Candidate) int { return cmp.Compare(s.seconds[a.Name], s.seconds[b.Name]) })
	return slices.MinFunc(untried, func(a, b plan.Candidate) int {
		return cmp.Or(cmp.Compare(s.expected(a, tried), s.expected(b, tried)), distance(a, tried[0])-distance(b, tried[0]), cmp.Compare(s.misfit(a), s.misfit(b)))
	}), true
}

// misfit is how far the working sets are from half of each cache, which leaves room for other data.
func (s Search) misfit(c plan.Candidate) (sum float64) {
	for _, level := range slices.Sorted(maps.Keys(c.WorkingSet)) {
		if size := s.Caches[level]; size > 0 {
			sum += math.Abs(math.Log2(2 * float64(c.WorkingSet[level]) / float64(size)))
		}
	}
	return sum
}

func distance(a, b plan.Candidate) (steps int) {
	for axis := range a.Place {
		steps += max(a.Place[axis]-b.Place[axis], b.Place[axis]-a.Place[axis])
	}
	return steps
}

// What expected charges for each parameter that differs from the best's, and credits
// for a value that is yet to be tried. The first keeps a change to one parameter, so that
// its effect shows; the second goes through all values before it combines any.
const changeCost, noveltyCredit = 0.02, 0.01

// expected guesses how much slower than the best a candidate is, as a logarithm: each of
// its values costs what the fastest with that value lost. The tried ones come fastest first.
func (s Search) expected(c plan.Candidate, tried []plan.Candidate) (loss float64) {
	best := tried[0]
	for axis, value := range c.Place {
		if value == best.Place[axis] {
			continue
		}
		loss += changeCost
		if i := slices.IndexFunc(tried, func(t plan.Candidate) bool { return t.Place[axis] == value }); i >= 0 {
			loss += math.Log(s.seconds[tried[i].Name] / s.seconds[best.Name])
		} else {
			loss -= noveltyCredit
		}
	}
	return loss
}
