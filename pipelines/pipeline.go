// Package pipelines runs a matrix: it builds each cell, packages and audits each
// unit, tests the packages, and writes dist. Its subpackages are the stages.
package pipelines

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/pipelines/source"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
	"example.org/stackbuild/toolchains"
)

// Pipeline is a matrix with all that it takes to build it.
type Pipeline struct {
	Matrix *stacks.Matrix
	// Notices say where the pipeline does something else than a reader of the description might think.
	Notices []string

	// description is the absolute path of the stack's file.
	description string
	store       *cache.Store
	toolchains  *toolchains.Set
	sources     *source.Fetcher
	runner      *step.Runner
	planner     *recipe.Planner
	packer      *pack.Packer
	abilities   map[*stacks.Toolchain]recipe.Abilities
}

// New checks what the description asks of its compilers, which it runs to find
// out. The runner gets its Go from the toolchains. A zero epoch means the lock's date.
func New(ctx context.Context, m *stacks.Matrix, set *toolchains.Set, sources *source.Fetcher, runner *step.Runner, epoch time.Time) (*Pipeline, error) {
	goRoot, err := set.GoRoot()
	if err != nil {
		return nil, err
	}
	runner.GoRoot, runner.GoHome, runner.Machine = goRoot.Layers, toolchains.GoHome, m.Machine
	if epoch.IsZero() {
		epoch = set.Lock.Date
	}
	description, err := filepath.Abs(m.Stack.File)
	if err != nil {
		return nil, err
	}
	p := &Pipeline{
		description: description,
		Matrix:      m, Notices: slices.Clone(m.Notices), store: runner.Store, toolchains: set, sources: sources, runner: runner,
		planner:   &recipe.Planner{Stack: m.Stack, Store: runner.Store, Toolchains: set, Epoch: epoch},
		packer:    &pack.Packer{Stack: m.Stack, Store: runner.Store, Toolchains: set, Runner: runner, Epoch: epoch},
		abilities: map[*stacks.Toolchain]recipe.Abilities{},
	}
	return p, p.probe(ctx)
}

func (p *Pipeline) probe(ctx context.Context) error {
	s := p.Matrix.Stack
	problems := s.NewProblems()
	for _, t := range s.Toolchains {
		cells := slices.DeleteFunc(slices.Clone(p.Matrix.Cells), func(c *stacks.Cell) bool { return c.Component.Toolchain != t })
		if len(cells) == 0 || !t.HasBase() {
			continue
		}
		asked := slices.DeleteFunc(slices.Clone(s.Targets.GFX), func(target gfx.Target) bool {
			return !slices.ContainsFunc(cells, func(c *stacks.Cell) bool { return slices.Contains(c.GFX, target) })
		})
		abilities, err := p.planner.Probe(ctx, p.runner, t, asked)
		if err == nil && !abilities.HasBackend() {
			abilities.Second, err = p.planner.ProbeSecond(ctx, p.runner, cells[0])
		}
		if failure, ok := errors.AsType[*step.Failure](err); ok {
			log, _ := p.store.Bytes(failure.Log) // The failure is what matters.
			return fmt.Errorf("the compilers of toolchain %q do not run: %w\n%s", t.Name, err, log)
		} else if err != nil {
			return err
		}
		p.abilities[t] = abilities
		for _, target := range asked {
			if i := slices.IndexFunc(cells, func(c *stacks.Cell) bool { return abilities.Refusal(c, target) != "" }); i >= 0 {
				others := slices.DeleteFunc(slices.Clone(abilities.Processors), func(name string) bool { return name == target.Processor })
				problems.Add(s.Targets.GFXRange[target], "GPU target not supported",
					"clang %s of toolchain %q cannot build for %s (%s). %s For a newer GPU, give the toolchain a newer llvm or suite.",
					abilities.Clang, t.Name, target, abilities.Refusal(cells[i], target), stacks.Suggest(target.Processor, others))
			}
		}
		for _, cell := range cells {
			p.checkRoute(problems, cell, abilities)
		}
	}
	return problems.Err()
}

func (p *Pipeline) checkRoute(problems *stacks.Problems, cell *stacks.Cell, abilities recipe.Abilities) {
	t := cell.Component.Toolchain
	if !t.Has(stacks.SPIRV) || abilities.HasBackend() {
		return
	}
	switch cell.SPIRVRoute {
	case stacks.Backend:
		at := t.Range
		if t.SPIRVRoute != stacks.Backend {
			at = cell.Component.Range
		}
		problems.Add(at, "No SPIR-V back end", `clang %s of toolchain %q was built without it; its targets are: %s. Add a clang that has it to the toolchain's tools, such as trixie's "clang-22", or set spirv_route to "prefer-backend" or "translator".`,
			abilities.Clang, t.Name, strings.Join(abilities.Backends, ", "))
	case stacks.PreferBackend:
		notice := fmt.Sprintf("clang %s of toolchain %q has no SPIR-V back end, so the translator is used instead", abilities.Clang, t.Name)
		if !slices.Contains(p.Notices, notice) {
			p.Notices = append(p.Notices, notice)
		}
	}
}

// pin returns what the lock says of a cell's source.
func (p *Pipeline) pin(cell *stacks.Cell) (pin source.Pin, err error) {
	switch cell.Source.Kind {
	case stacks.FromGit:
		pin.Commit, _ = p.toolchains.Lock.Commit(cell.Source)
	case stacks.FromDebian:
		pin.Repository, err = p.toolchains.DebianRepository(cell.Component.Toolchain)
		pin.Debian, _ = p.toolchains.Lock.DebianSource(pin.Repository.Suite, cell.Source.Location.Text)
	}
	return pin, err
}

// inputs returns what a cell's build starts from, given the results of its dependencies.
func (p *Pipeline) inputs(ctx context.Context, cell *stacks.Cell, installed map[*stacks.Cell]recipe.Installed) (recipe.Inputs, error) {
	pin, err := p.pin(cell)
	if err != nil {
		return recipe.Inputs{}, err
	}
	opened, err := p.sources.Open(ctx, cell.Source, pin)
	return recipe.Inputs{Source: opened, Installed: installed, Abilities: p.abilities[cell.Component.Toolchain]}, err
}
