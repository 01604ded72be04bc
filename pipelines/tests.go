package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/stacks"
)

func packagesOf(packagings ...*packaging) (packages []*pack.Package) {
	for _, p := range packagings {
		packages = append(packages, p.Packages...)
	}
	return packages
}

// needsBundle can be asked once the packaging and those that it uses are done.
func (r *run) needsBundle(p *packaging) bool {
	return p.bundle != nil && r.packer.NeedsBundle(append(packagesOf(p.uses...), p.Packages...))
}

func (r *run) addTest(p *packaging, cell *stacks.Cell, test stacks.Test) {
	output := p.unit.Output
	name := cell.Name() + " " + test.Name
	if slices.ContainsFunc(r.Matrix.Stack.Outputs, func(o *stacks.Output) bool { return o != output && o.Layout == output.Layout }) {
		name += " in " + output.Name
	}
	n := r.add(report.Test, name, append(nodesOf(p.uses), p.node), func(ctx context.Context, n *node) error {
		wanted, available := p.Packages, packagesOf(p.uses...)
		if test.Compilers { // What it compiles may use the dependencies' headers too.
			wanted = slices.Concat(wanted, available)
		}
		if r.needsBundle(p) {
			available = slices.Concat(available, p.bundle.Packages, packagesOf(p.bundle.uses...))
		}
		err := r.runTest(ctx, n, cell, test, r.packer.Install(output, cell, wanted, available))
		if cannot, ok := errors.AsType[*recipe.NotRunnable](err); ok && r.RequireTests {
			return fmt.Errorf("it was not run, which --require-tests forbids: %s", cannot.Reason)
		}
		return err
	})
	// The bundle waits for every build, so only the tests that need it wait for it.
	n.late = func() []*node {
		if r.needsBundle(p) {
			return []*node{p.bundle.node}
		}
		return nil
	}
	n.Target, n.Variant = strings.TrimPrefix(cell.Name(), cell.Component.Name+"/"), cell.Variant.Map()
	p.tests = append(p.tests, n)
}

func (r *run) runTest(ctx context.Context, n *node, cell *stacks.Cell, test stacks.Test, installed recipe.Installation) error {
	b := r.builds[cell]
	s, err := r.planner.Test(cell, test, b.inputs, b.result.Build, installed)
	if err != nil {
		return err
	}
	if test.GPU != "" {
		var processor string
		if processor, err = r.GPUs.choose(cell, test.GPU, r.Matrix.Machine); err != nil {
			return err
		}
		// A pass on one GPU says nothing of another.
		s.Devices, s.Spec.Env = r.GPUs.Devices, append(s.Spec.Env, "TEST_GPU="+processor)
	}
	s.Started = n.started
	result, err := r.runner.Run(ctx, s)
	n.finishWith(result)
	return err
}
