package recipe

import (
	"fmt"
	"path"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// Installation is a cell's packages and all that they need, as a user would have them.
type Installation struct {
	Packages []step.Input
	// System are the Debian packages that they depend on.
	System []stacks.Word
	// Programs are the absolute paths of the compiled programs on PATH.
	Programs []string
	// Prefix is where a relocatable stack is installed, and Scripts what its user sources.
	Prefix  string
	Scripts []string
}

// NotRunnable is a test that this machine cannot run.
type NotRunnable struct{ Reason string }

func (e *NotRunnable) Error() string { return e.Reason }

const shimDir = spec.Home + "/shims"

// Test returns the step that runs a test. A CTest suite runs in the tree that the
// build kept; any other test gets the installation.
func (p *Planner) Test(cell *stacks.Cell, test stacks.Test, in Inputs, built cache.Tree, installed Installation) (step.Step, error) {
	t, runs, err := p.target(cell, in, cell.CPU)
	if err != nil {
		return step.Step{}, err
	}
	if !runs {
		return step.Step{}, &NotRunnable{fmt.Sprintf("qemu cannot emulate %s", cell.CPU)}
	}
	s := step.Step{Timeout: test.Timeout, Spec: spec.Spec{Ldconfig: t.ldconfig()}}
	if test.CTest {
		installed = Installation{}
		err = t.suite(&s, test, built)
	} else {
		err = t.script(&s, test, installed)
	}
	if err != nil {
		return step.Step{}, err
	}
	root, err := p.Toolchains.TestRoot(cell, test, installed.System)
	if err != nil {
		return step.Step{}, err
	}
	s.Layers = root.Layers
	return s, nil
}

func (t target) suite(s *step.Step, test stacks.Test, built cache.Tree) error {
	if t.CPU != stacks.Baseline && !t.isCross() {
		return &NotRunnable{"CTest cannot put a native build's programs on an emulated " + string(t.CPU)}
	}
	inputs, err := t.buildInputs()
	s.Inputs = append(inputs, step.Input{Label: "build tree", At: keptBuild, Tree: built.Ref()})
	s.Spec.Env = t.buildEnvironment()
	s.Spec.Setup = append(t.setup(), spec.Command{Dir: "/", Argv: []string{"cp", "-a", keptBuild + "/.", spec.Build}})
	s.Spec.Commands = []spec.Command{{Dir: spec.Build, Argv: append([]string{"ctest", "--output-on-failure", "--no-tests=error"}, test.CTestArgs...)}}
	return err
}

const keptBuild = spec.Home + "/kept"

func (t target) script(s *step.Step, test stacks.Test, installed Installation) error {
	if installed.Prefix != "" {
		t.Cell = relocated(t.Cell, installed.Prefix)
	}
	env := t.baseEnvironment()
	inputs, err := t.buildInputs()
	if err != nil {
		return err
	}
	// Of what the build had, a test gets the source with its patches.
	sources := slices.DeleteFunc(inputs, func(in step.Input) bool { return in.At != spec.Source && in.At != spec.Patches })
	s.Inputs, s.Spec.Setup = slices.Concat(installed.Packages, sources), t.setup()
	f := newFiles()
	t.addEmulator(f)
	if test.Compilers {
		t.Installed = nil // The dependencies' build trees are not in this root.
		t.addCompilers(env)
		wrappers, err := t.wrappers()
		if err != nil {
			return err
		}
		s.Inputs = append(s.Inputs, wrappers)
	}

	prelude := ""
	if installed.Prefix != "" {
		env["CONDA_PREFIX"], env["PATH"] = installed.Prefix, t.Dirs.Bin+":"+env["PATH"]
	}
	for _, script := range installed.Scripts {
		prelude += ". " + spec.Quote(script) + "; "
	}
	// With these ahead on PATH, programs run by name without binfmt on the machine.
	for _, program := range installed.Programs {
		if t.emulator != nil {
			f.addCommand(path.Join(shimDir, path.Base(program)), slices.Concat(t.emulator, []string{"-0", path.Base(program), program})...)
		}
	}
	if t.emulator != nil {
		prelude += "PATH=" + shimDir + ":$PATH; "
	}
	shims, err := t.planner.input("emulation", f)
	s.Inputs = append(s.Inputs, shims)
	s.Spec.Env = env.list()
	// The prelude shares the first line, so the shell's line numbers are the script's.
	s.Spec.Commands = []spec.Command{{Dir: t.sourceDir(), Argv: []string{"sh", "-ec", prelude + test.Run, "test"}}}
	return err
}

// relocated returns a cell as if it, and its dependencies, had been built for another prefix.
func relocated(cell *stacks.Cell, prefix string) *stacks.Cell {
	moved := *cell
	moved.Dirs, moved.Deps = cell.Dirs.At(prefix), nil
	return &moved
}
