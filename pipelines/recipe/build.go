// Package recipe turns a cell of the matrix into steps: its build and its tests.
package recipe

import (
	"debug/elf"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/jobs"
	"example.org/stackbuild/pipelines/source"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// Planner makes the steps of one stack.
type Planner struct {
	Stack      *stacks.Stack
	Store      *cache.Store
	Toolchains *toolchains.Set
	Epoch      time.Time

	wrappers cache.Once[string, cache.Ref]
}

// Inputs are what a cell's build starts from.
type Inputs struct {
	Source source.Source
	// Installed holds the files of the cell's Deps and Tools.
	Installed map[*stacks.Cell]Installed
	Abilities Abilities
}

// Installed is the output of a build.
type Installed struct {
	Files cache.Tree
	Ref   cache.Ref
}

// target is a cell with what follows from its toolchain and dependencies.
type target struct {
	*stacks.Cell
	Inputs
	planner   *Planner
	compilers toolchains.Compilers
	emulator  []string
}

// target aims at the CPU that a test of this level runs on.
func (p *Planner) target(cell *stacks.Cell, in Inputs, level stacks.Level) (t target, runs bool, err error) {
	t = target{Cell: cell, Inputs: in, planner: p}
	t.emulator, runs = p.Toolchains.Emulator(cell.Machine, level)
	// On the real CPU the loader would take a higher level's library. A GPU is out of qemu's reach.
	if slices.Contains(cell.Component.Varies, "cpu") && !slices.ContainsFunc(cell.Tests, func(test stacks.Test) bool { return test.GPU != "" && level == stacks.Baseline }) {
		t.emulator, runs = toolchains.ExactEmulator(cell.Machine, level)
	}
	t.compilers, err = p.Toolchains.Compilers(cell.Component.Toolchain, cell.Machine)
	if second := in.Abilities.SecondFor(cell.SPIRVRoute); second != nil {
		t.compilers.LLVM = second.Dir
	}
	return t, runs, err
}

func (t target) isCross() bool { return t.Machine != t.planner.Toolchains.Machine() }

// Build returns the step that compiles and installs a cell.
func (p *Planner) Build(cell *stacks.Cell, in Inputs) (step.Step, error) {
	t, _, err := p.target(cell, in, stacks.Baseline)
	if err != nil {
		return step.Step{}, err
	}
	t.emulator, _ = p.Toolchains.Emulator(cell.Machine, stacks.Baseline) // A native build needs none.
	root, err := p.Toolchains.BuildRoot(cell)
	if err != nil {
		return step.Step{}, err
	}
	inputs, err := t.buildInputs()
	if err != nil {
		return step.Step{}, err
	}
	s := step.Step{
		Name: "build " + cell.Name(), Layers: root.Layers, Inputs: inputs, Socket: true,
		Need: jobs.Need{Memory: cell.Memory}, Timeout: cell.Timeout,
		Spec: spec.Spec{
			Env: t.buildEnvironment(), Ldconfig: t.ldconfig(), Setup: t.setup(), Commands: t.commands(),
			KeepBuild: slices.ContainsFunc(cell.Tests, func(test stacks.Test) bool { return test.CTest }),
			Launcher:  t.launcher(root, inputs),
			Finish:    &spec.Finish{Machine: uint16(elfMachines[cell.Machine]), Binutils: t.compilers.Binutils},
		},
	}
	if cell.Layout.Base == stacks.BaseConda {
		s.Spec.Finish.Relocate = cell.Dirs.Prefix
	}
	if cell.Component.Toolchain.Has(stacks.SPIRV) {
		s.Spec.Finish.ValidateSPIRV = "spirv-val"
	}
	return s, nil
}

var elfMachines = map[stacks.Arch]elf.Machine{stacks.AMD64: elf.EM_X86_64, stacks.ARM64: elf.EM_AARCH64}

func (t target) buildInputs() ([]step.Input, error) {
	var inputs []step.Input
	for _, dep := range slices.Concat(t.Tools, t.Deps) {
		inputs = append(inputs, step.Input{Label: "dependency " + dep.Component.Name, At: "/", Tree: t.Installed[dep].Ref})
	}
	inputs = append(inputs, step.Input{Label: "source", At: spec.Source, Tree: t.Inputs.Source.Tree})
	if len(t.Inputs.Source.Patches) > 0 {
		var patches cache.Tree
		for i, patch := range t.Inputs.Source.Patches {
			patches = append(patches, cache.Entry{Path: patchName(i, patch), Blob: patch.Blob})
		}
		inputs = append(inputs, step.Input{Label: "patches", At: spec.Patches, Tree: patches.Ref()})
	}
	wrappers, err := t.wrappers()
	return append(inputs, wrappers), err
}

func patchName(i int, patch source.Patch) string { return fmt.Sprintf("%04d-%s", i+1, patch.Name) }

func (t target) sourceDir() string { return path.Join(spec.Source, t.Inputs.Source.Subdir) }

const applyPatch = "patch -p1 --force --no-backup-if-mismatch --input"

func (t target) setup() []spec.Command {
	dirs := []string{"mkdir", "-p"}
	for _, dir := range t.Dirs.All() {
		dirs = append(dirs, spec.Destdir+dir)
	}
	commands := []spec.Command{{Dir: "/", Argv: dirs}}
	if t.Cell.Source.Kind == stacks.FromDebian {
		series := `while read -r name; do echo "Applying $name"; ` + applyPatch + ` "debian/patches/$name"; done <` + source.SeriesPath
		commands = append(commands, spec.Command{Dir: spec.Source, Argv: []string{"sh", "-ec", series}})
	}
	for i, patch := range t.Inputs.Source.Patches {
		argv := []string{"sh", "-ec", `echo "Applying $1"; ` + applyPatch + ` "$2"`, "patch", patch.Name, path.Join(spec.Patches, patchName(i, patch))}
		commands = append(commands, spec.Command{Dir: spec.Source, Argv: argv})
	}
	return commands
}

func (t target) commands() []spec.Command {
	switch t.System {
	case stacks.CMake:
		return t.cmake()
	case stacks.Meson:
		return t.meson()
	default:
		return []spec.Command{{Dir: t.sourceDir(), Argv: []string{"sh", "-ec", t.Script, "script"}}}
	}
}

func (t target) ldconfig() []string {
	command := []string{t.planner.Toolchains.Ldconfig(t.Machine), "-X"}
	if t.isCross() {
		return slices.Concat(t.emulator, command)
	}
	return command
}

// partOfCompiler matches a dependency's files that would change how the toolchain's compilers work.
var partOfCompiler = regexp.MustCompile(`^usr/(lib(exec)?/(gcc|llvm-)|bin/.*(gcc|g\+\+|clang|\bas$)|lib/.*lib(LLVM|clang))`)

func (t target) launcher(root *toolchains.Root, inputs []step.Input) *spec.Launcher {
	surroundings := cache.NewKey("surroundings").Add("root", root.ID().String())
	for _, input := range inputs {
		if input.At != spec.Source && input.At != spec.Patches {
			surroundings.Add(input.At, input.Tree.ID.String())
		}
	}
	compilers := cache.NewKey("compilers").Add("root", t.compilers.ID.String())
	if t.Abilities.SecondFor(t.SPIRVRoute) != nil { // It lies above the compilers' layers.
		compilers.Add("tools", root.ID().String())
	}
	headers := cache.NewKey("headers").Add("root", root.ID().String())
	for _, dep := range slices.Concat(t.Tools, t.Deps) {
		files := t.Installed[dep].Files
		names := make([]string, len(files))
		for i, file := range files {
			if names[i] = file.Path; strings.HasPrefix(file.Path, "usr/") && !strings.HasPrefix(file.Path, "usr/include/") && partOfCompiler.MatchString(file.Path) {
				compilers.Add(file.Path, file.Digest.String(), file.Target)
			}
		}
		headers.Add("dependency", cache.Sum([]byte(strings.Join(names, "\x00"))).String())
	}
	return &spec.Launcher{Component: t.Component.Name, Compilers: compilers.ID().String(), Headers: headers.ID().String(), Surroundings: surroundings.ID().String()}
}
