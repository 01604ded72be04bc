package pipelines

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// Planned is a build that a run would need.
type Planned struct {
	Name      string            `json:"name"`
	Component string            `json:"component"`
	Arch      stacks.Arch       `json:"arch"`
	Layout    string            `json:"layout"`
	CPU       string            `json:"cpu"`
	Variant   map[string]string `json:"variant"`
	GFX       []string          `json:"gfx"`
	Needs     []string          `json:"needs"`
	Tests     []string          `json:"tests"`
	Cached    bool              `json:"cached"`
	// Seconds is what it took the last time, or else a guess.
	Seconds float64 `json:"seconds"`
	Guessed bool    `json:"guessed"`

	Cell *stacks.Cell `json:"-"`
	// step is known only if all that it needs is cached.
	step *step.Step
}

// Plan returns the builds of some units, each after those that it needs, and runs none.
func (p *Pipeline) Plan(ctx context.Context, units []*stacks.Unit) ([]Planned, error) {
	r := p.newRun(units, Options{SkipTests: true})
	plan, planned := make([]Planned, len(r.cells)), map[*stacks.Cell]*Planned{}
	for i, cell := range r.cells {
		planned[cell] = &plan[i]
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU()) // Cells start in order, so none waits for one that cannot start.
	for _, cell := range r.cells {
		group.Go(func() error {
			defer close(r.builds[cell].done)
			return r.plan(ctx, cell, planned)
		})
	}
	return plan, group.Wait()
}

// plan fills in a cell's entry, once those of its needs are done.
func (r *run) plan(ctx context.Context, cell *stacks.Cell, all map[*stacks.Cell]*Planned) error {
	planned := all[cell]
	*planned = Planned{
		Name: cell.Name(), Component: cell.Component.Name, Arch: cell.Arch, Layout: cell.Layout.Name, CPU: cell.CPU.String(), Variant: cell.Variant.Map(),
		GFX: stacks.GFXNames(cell.GFX), Needs: []string{}, Tests: []string{}, Cell: cell,
	}
	planned.Seconds, planned.Guessed = r.estimate(cell)
	for _, test := range cell.Tests {
		planned.Tests = append(planned.Tests, test.Name)
	}
	ready := true
	for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
		<-r.builds[dep].done
		planned.Needs, ready = append(planned.Needs, dep.Name()), ready && all[dep].Cached
	}
	if !ready {
		return nil
	}
	s, err := r.buildStep(ctx, cell)
	if err != nil {
		return err
	}
	var result step.Result
	if result, planned.Cached = r.runner.Cached(s); planned.Cached && planned.Guessed {
		planned.Seconds, planned.Guessed = result.Took.Seconds(), false // Another folder or machine has built it.
	}
	planned.step = &s
	r.builds[cell].installed = recipe.Installed{Files: result.Files, Ref: result.Files.Ref()}
	return nil
}

// Shell builds what a cell needs, and opens a shell in the cell's own build step.
func (p *Pipeline) Shell(ctx context.Context, cell *stacks.Cell, when string, options Options, ready func()) (*Outcome, error) {
	r := p.newRun(nil, options)
	for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
		r.addBuild(dep)
	}
	r.run(ctx)
	if outcome := r.outcome(); outcome.Failed() || ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	r.addBuild(cell)
	s, err := r.buildStep(ctx, cell)
	if err != nil {
		return nil, err
	}
	s.Started = ready
	return nil, p.runner.Shell(ctx, s, when)
}
