package pipelines

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// Options adjust a run.
type Options struct {
	Observer  Observer
	KeepGoing bool
	// RequireTests makes a test that cannot run here a failure.
	RequireTests bool
	// SkipTests is for runs whose packages are only looked at, never published.
	SkipTests bool
	GPUs      GPUs
}

// run is the graph of one run, with the result of each of its tasks.
type run struct {
	*Pipeline
	Options
	graph

	builds     map[*stacks.Cell]*build
	cells      []*stacks.Cell        // of those builds, each after its dependencies
	packagings map[string]*packaging // by unit name
	order      []*packaging
	peers      map[family]*stacks.Cell
	urgencies  func() map[*stacks.Cell]float64

	rootsLock sync.Mutex
	roots     map[cache.Digest]manifest.Root
}

type build struct {
	*node
	inputs    recipe.Inputs
	result    step.Result
	installed recipe.Installed
}

type packaging struct {
	*node
	name string
	unit *stacks.Unit // nil for packages of the whole stack
	pack.Packed
	tests []*node
	// uses are the packagings without which its packages cannot be installed.
	uses []*packaging
	// bundle is one more of those, if its packages turn out to need it.
	bundle *packaging
	// wanted is false if it was only made for another's sake, and is not tested or published.
	wanted bool
}

// Run builds, packages and tests some units, which must include those that they
// depend on. What failed is in the outcome.
func (p *Pipeline) Run(ctx context.Context, units []*stacks.Unit, options Options) *Outcome {
	r := p.newRun(units, options)
	r.run(ctx)
	return r.outcome()
}

func (p *Pipeline) newRun(units []*stacks.Unit, options Options) *run {
	r := &run{
		Pipeline: p, Options: options, observer: options.Observer, keepGoing: options.KeepGoing, start: time.Now(),
		builds: map[*stacks.Cell]*build{}, packagings: map[string]*packaging{},
		peers: map[family]*stacks.Cell{}, roots: map[cache.Digest]manifest.Root{},
	}
	r.urgencies = sync.OnceValue(r.longestPaths)
	for _, u := range units {
		r.addUnit(u).wanted = true
	}
	for _, u := range units {
		r.addStackWide(u)
	}
	for _, u := range units {
		for _, cell := range u.Cells {
			for _, test := range cell.Tests {
				if !options.SkipTests {
					r.addTest(r.packagings[u.Name()], cell, test)
				}
			}
		}
	}
	return r
}

func (r *run) addBuild(cell *stacks.Cell) *build {
	if b := r.builds[cell]; b != nil {
		return b
	}
	b := &build{}
	var needs []*node
	for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
		needs = append(needs, r.addBuild(dep).node)
	}
	b.node = r.add(report.Build, cell.Name(), needs, func(ctx context.Context, n *node) (err error) {
		s, err := r.buildStep(ctx, cell)
		if err != nil {
			return err
		}
		var cached bool
		if b.result, cached = r.runner.Cached(s); !cached {
			s.Started, s.Need.Urgency = n.started, r.urgencies()[cell]
			if s.Need.Memory == 0 {
				s.Need.Memory = r.history(cell).PeakMemory
			}
			if b.result, err = r.runner.Run(ctx, s); err != nil {
				return err
			}
			err = r.record(ctx, cell, s, b.result)
		}
		n.finishWith(b.result)
		b.installed = recipe.Installed{Files: b.result.Files, Ref: b.result.Files.Ref()}
		return err
	})
	b.Variant, r.builds[cell] = cell.Variant.Map(), b
	r.cells = append(r.cells, cell)
	return b
}

// buildStep needs the builds that the cell depends on to be done.
func (r *run) buildStep(ctx context.Context, cell *stacks.Cell) (s step.Step, err error) {
	installed := map[*stacks.Cell]recipe.Installed{}
	for _, dep := range slices.Concat(cell.Deps, cell.Tools) {
		installed[dep] = r.builds[dep].installed
	}
	b := r.builds[cell]
	if b.inputs, err = r.inputs(ctx, cell, installed); err != nil {
		return s, err
	}
	return r.planner.Build(cell, b.inputs)
}

func (n *node) finishWith(result step.Result) {
	if n.SetLog(result.Log); result.Cached {
		n.Status = report.Cached
	}
}

func (r *run) addPackaging(name string, needs []*node, work func(context.Context) (pack.Packed, error)) *packaging {
	p := &packaging{name: name}
	p.node = r.add(report.Package, name, needs, func(ctx context.Context, n *node) (err error) {
		if p.Packed, err = work(pack.WhenStarted(ctx, n.started)); err != nil {
			return err
		} else if p.Cached {
			n.Status = report.Cached
		}
		return r.trace(p)
	})
	r.packagings[name], r.order = p, append(r.order, p)
	return p
}

func (r *run) addUnit(u *stacks.Unit) *packaging {
	if p := r.packagings[u.Name()]; p != nil {
		return p
	}
	candidates := r.Matrix.Candidates(u)
	cells := slices.Clone(u.Cells)
	for _, candidate := range candidates {
		cells = append(cells, candidate.Cell)
	}
	peer := r.peerOf(u)
	var needs []*node
	for _, cell := range cells {
		if b := r.addBuild(cell); !slices.Contains(needs, b.node) {
			needs = append(needs, b.node)
		}
	}
	deps := r.addUnits(u.Deps)
	p := r.addPackaging(u.Name(), append(needs, nodesOf(deps)...), func(ctx context.Context) (pack.Packed, error) {
		if err := errors.Join(r.auditLevels(cells), r.auditParity(peer, u.Cells[0])); err != nil {
			return pack.Packed{}, err
		}
		builds, err := r.shipped(ctx, u, candidates)
		if err != nil {
			return pack.Packed{}, err
		}
		return r.packer.Unit(ctx, u, builds, dependencies(deps))
	})
	p.unit, p.uses, p.Variant = u, deps, u.Variant.Map()
	return p
}

func (r *run) addUnits(units []*stacks.Unit) []*packaging {
	packagings := make([]*packaging, len(units))
	for i, u := range units {
		packagings[i] = r.addUnit(u)
	}
	return packagings
}

func nodesOf(packagings []*packaging) []*node {
	nodes := make([]*node, len(packagings))
	for i, p := range packagings {
		nodes[i] = p.node
	}
	return nodes
}

func dependencies(packagings []*packaging) []pack.Dependency {
	deps := make([]pack.Dependency, len(packagings))
	for i, p := range packagings {
		deps[i] = pack.Dependency{Unit: p.unit, Packed: p.Packed}
	}
	return deps
}

func spirvOf(cell *stacks.Cell, abilities recipe.Abilities) *manifest.SPIRV {
	if !cell.Component.Toolchain.Has(stacks.SPIRV) {
		return nil
	}
	made := &manifest.SPIRV{Route: abilities.Route(cell.SPIRVRoute), Clang: abilities.Clang}
	if made.Route == stacks.Translator {
		made.Translator = abilities.Translator
	} else if abilities.Second != nil {
		made.Clang = abilities.Second.Version
	}
	return made
}
