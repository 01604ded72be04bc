package pipelines

import (
	"context"
	"slices"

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
	var plan []Planned
	cached := map[*stacks.Cell]bool{}
	for _, cell := range r.cells {
		planned := Planned{
			Name: cell.Name(), Component: cell.Component.Name, Arch: cell.Arch, Layout: cell.Layout.Name, CPU: cell.CPU.String(), Variant: cell.Variant.Map(),
			GFX: stacks.GFXNames(cell.GFX), Needs: []string{}, Tests: []string{}, Cell: cell,
			Seconds: p.estimate(cell).Seconds(), Guessed: p.history(cell).Took == 0,
		}
		ready := true
		for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
			planned.Needs, ready = append(planned.Needs, dep.Name()), ready && cached[dep]
		}
		for _, test := range cell.Tests {
			planned.Tests = append(planned.Tests, test.Name)
		}
		if ready {
			s, err := r.buildStep(ctx, cell)
			if err != nil {
				return nil, err
			}
			var result step.Result
			if result, planned.Cached = p.runner.Cached(s); planned.Cached && planned.Guessed {
				planned.Seconds, planned.Guessed = result.Took.Seconds(), false // Another folder or machine has built it.
			}
			planned.step, cached[cell] = &s, planned.Cached
			r.builds[cell].installed = recipe.Installed{Files: result.Files, Ref: result.Files.Ref()}
		}
		plan = append(plan, planned)
	}
	return plan, nil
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
