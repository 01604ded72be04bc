package pipelines

import (
	"context"
	"slices"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// history is what the last build of a cell was made from, and what it took. It
// only orders and explains work, and never decides a result.
type history struct {
	Last, BeforeLast snapshot
	Took             time.Duration
	PeakMemory       int64
}

// snapshot is a build's inputs.
type snapshot struct {
	Lines []string
	// Trees has the listing of each input, by its label.
	Trees map[string]cache.Digest
}

func (p *Pipeline) historyKey(cell *stacks.Cell) *cache.Key {
	return cache.NewKey("history").Add("description", p.description).Add("cell", cell.Name())
}

func (p *Pipeline) history(cell *stacks.Cell) history {
	h, _ := cache.Recall[history](p.store, p.historyKey(cell))
	return h
}

func (p *Pipeline) snapshot(ctx context.Context, s step.Step) (snapshot, error) {
	taken := snapshot{Lines: p.runner.Key(s).Lines(), Trees: map[string]cache.Digest{}}
	for _, input := range s.Inputs {
		tree, err := input.Tree.Load(ctx)
		if err != nil {
			return taken, err
		}
		if taken.Trees[input.Label], err = p.store.SaveTree(tree); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

func (p *Pipeline) record(ctx context.Context, cell *stacks.Cell, s step.Step, result step.Result) error {
	if p.runner.Fresh || result.Cached {
		return nil
	}
	now, err := p.snapshot(ctx, s)
	if err != nil {
		return err
	}
	old := p.history(cell)
	// A build whose compiles were cached says little of what the next will need.
	return cache.Remember(p.store, p.historyKey(cell), history{now, old.Last, result.Took, max(result.PeakMemory, old.PeakMemory*9/10)})
}

// estimate returns how long a cell took, or else a guess.
func (p *Pipeline) estimate(cell *stacks.Cell) (seconds float64, guessed bool) {
	if took := p.history(cell).Took; took > 0 {
		return took.Seconds(), false
	}
	return float64(shard.Guess(cell)), true
}

// longestPaths returns, for each cell, the seconds from its start to the end of all that waits for it.
func (r *run) longestPaths() map[*stacks.Cell]float64 {
	lengths := map[*stacks.Cell]float64{}
	for _, cell := range slices.Backward(r.cells) {
		seconds, _ := r.estimate(cell)
		lengths[cell] += seconds
		for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
			lengths[dep] = max(lengths[dep], lengths[cell])
		}
	}
	return lengths
}
