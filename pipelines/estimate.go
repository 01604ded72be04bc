package pipelines

import (
	"cmp"
	"slices"

	"example.org/stackbuild/pipelines/shard"
)

// Estimate is how long the builds of a plan take, in seconds, if a machine does one
// at a time at the recorded speed. Packaging, tests and transfers come on top.
type Estimate struct {
	Machines int `json:"machines"`
	// Work is the time on one machine, and Chain that on any number.
	Work  float64 `json:"work_seconds"`
	Chain float64 `json:"longest_chain_seconds"`
	// Engines is for one run on that many Dagger engines.
	Engines float64 `json:"engines_seconds"`
	// Shards is for that many shards, of which each builds all that it needs.
	Shards float64 `json:"shards_seconds"`
}

// EstimateTimes plays a plan through on a machine for each share. Cached builds take no time.
func EstimateTimes(plan []Planned, shares []shard.Share) Estimate {
	e := Estimate{Machines: len(shares)}
	// As in a run, the build with the longest chain behind it goes first.
	chains := map[string]float64{}
	for _, build := range slices.Backward(plan) {
		chains[build.Name] += build.due()
		for _, need := range build.Needs {
			chains[need] = max(chains[need], chains[build.Name])
		}
		e.Work, e.Chain = e.Work+build.due(), max(e.Chain, chains[build.Name])
	}
	waiting := slices.DeleteFunc(slices.Clone(plan), func(build Planned) bool { return build.Cached })
	slices.SortStableFunc(waiting, func(a, b Planned) int { return cmp.Compare(chains[b.Name], chains[a.Name]) })
	e.Engines = simulate(waiting, e.Machines)
	for _, share := range shares {
		_, seconds := Due(plan, share)
		e.Shards = max(e.Shards, seconds)
	}
	return e
}

func (p Planned) due() float64 {
	if p.Cached {
		return 0
	}
	return p.Seconds
}

// Due returns the builds of a share that are not cached, and their time.
func Due(plan []Planned, share shard.Share) (builds int, seconds float64) {
	for _, build := range plan {
		if share.Cells[build.Cell] && !build.Cached {
			builds, seconds = builds+1, seconds+build.Seconds
		}
	}
	return builds, seconds
}

// simulate gives each free machine the first build that is ready, and returns when the last ends.
func simulate(waiting []Planned, machines int) (now float64) {
	type running struct {
		name string
		end  float64
	}
	var busy []running
	unfinished := map[string]bool{}
	for _, build := range waiting {
		unfinished[build.Name] = true
	}
	for len(unfinished) > 0 {
		waiting = slices.DeleteFunc(waiting, func(build Planned) bool {
			starts := len(busy) < machines && !slices.ContainsFunc(build.Needs, func(need string) bool { return unfinished[need] })
			if starts {
				busy = append(busy, running{build.Name, now + build.Seconds})
			}
			return starts
		})
		slices.SortStableFunc(busy, func(a, b running) int { return cmp.Compare(a.end, b.end) })
		delete(unfinished, busy[0].name)
		now, busy = busy[0].end, busy[1:]
	}
	return now
}
