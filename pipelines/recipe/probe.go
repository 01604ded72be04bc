package recipe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
	"example.org/stackbuild/toolchains"
)

// Abilities are what a toolchain's LLVM turned out to do. They come from trying,
// never from its version, since a distribution may have left any part out.
type Abilities struct {
	// Clang and Translator are versions.
	Clang, Translator string
	// Backends are the targets that LLVM was built with.
	Backends []string
	// Processors are the GPUs that it knows; refused says why it cannot build for a requested one.
	Processors []string
	refused    map[gfx.Target]string
	// bare are the refused targets that only lack device libraries.
	bare []gfx.Target
	// Second is a further clang, which writes the SPIR-V that the first cannot.
	Second *SecondClang
	// needsV6 is set if a requested target only exists in code object version 6.
	needsV6 bool
}

// SecondClang is one from a toolchain's tools. Debian builds no translator for the
// newest LLVM and no back end into the older ones, so both routes take two.
type SecondClang struct{ Version, Dir string }

const spirvBackend = "spirv64"

// HasBackend reports whether an LLVM can write SPIR-V by itself.
func (a Abilities) HasBackend() bool {
	return a.Second != nil || slices.Contains(a.Backends, spirvBackend)
}

// Route returns the route that a build takes when it asks for one.
func (a Abilities) Route(asked stacks.Route) stacks.Route {
	if asked == stacks.Backend || asked == stacks.PreferBackend && a.HasBackend() {
		return stacks.Backend
	}
	return stacks.Translator
}

// Refusal says why a cell cannot be built for a target, if it cannot. The toolchain's
// device libraries do not matter to one that does without, or may get them from a dependency.
func (a Abilities) Refusal(cell *stacks.Cell, target gfx.Target) string {
	independent := len(cell.Deps) > 0 || strings.Contains(fmt.Sprint(cell.Script, cell.Env, cell.Option), "-nogpulib")
	if !slices.Contains(cell.GFX, target) || independent && slices.Contains(a.bare, target) {
		return ""
	}
	return a.refused[target]
}

const codeObjectV6 = "-mcode-object-version=6"

func (a Abilities) deviceFlags() []string {
	if a.needsV6 {
		return []string{codeObjectV6}
	}
	return nil
}

const describeLLVM = `cd "$DESTDIR"
"$1" -dumpversion >clang
"$1" -print-targets | awk '$2 == "-" { print $1 }' >backends
"$1" --target=amdgcn-amd-amdhsa -nogpulib -print-supported-cpus 2>&1 | awk '$1 ~ /^gfx/ { print $1 }' >processors
if [ -n "$2" ]; then "$2" --version | awk '/LLVM version/ { print $NF }' >translator; fi`

// tryTarget leaves "v6" if that is needed, "refused" unless a command works, and
// "bare" if one does without the device libraries.
const tryTarget = `cd "$DESTDIR"
echo '__attribute__((global)) void kernel() {}' >/tmp/probe.hip
try() { "$@" -nogpuinc --cuda-device-only -c /tmp/probe.hip -o /tmp/probe.out; }
either() { try "$@" 2>/tmp/refusal || { try "$@" ` + codeObjectV6 + ` && echo >v6; }; }
either "$@" && exit
grep -m1 error: /tmp/refusal >refused || echo failed >refused
if either "$@" -nogpulib; then echo >bare; fi`

// Probe finds out what a toolchain can do for some GPU targets.
func (p *Planner) Probe(ctx context.Context, runner *step.Runner, t *stacks.Toolchain, targets []gfx.Target) (Abilities, error) {
	compilers, err := p.Toolchains.Compilers(t, p.Toolchains.Machine())
	if err != nil || compilers.LLVM == "" || !t.Has(stacks.HIP) && !t.Has(stacks.SPIRV) {
		return Abilities{}, err
	}
	root, err := p.Toolchains.CompilerRoot(t)
	if err != nil {
		return Abilities{}, err
	}
	if !t.Has(stacks.HIP) {
		targets = nil
	}
	answers := make([]map[string]string, len(targets)+1)
	group, ctx := errgroup.WithContext(ctx)
	ask := func(i int, script string, args ...string) {
		group.Go(func() (err error) {
			answers[i], err = p.ask(ctx, runner, root, script, args...)
			return err
		})
	}
	ask(len(targets), describeLLVM, compilers.LLVM+"/clang", compilers.Translator)
	for i, target := range targets {
		ask(i, tryTarget, compilers.LLVM+"/clang", "--rocm-path=/usr", "--hip-device-lib-path="+compilers.DeviceLibraries, "--offload-arch="+target.String())
	}
	if err := group.Wait(); err != nil {
		return Abilities{}, err
	}

	llvm := answers[len(targets)]
	a := Abilities{
		Clang: strings.TrimSpace(llvm["clang"]), Translator: strings.TrimSpace(llvm["translator"]),
		Backends: strings.Fields(llvm["backends"]), Processors: strings.Fields(llvm["processors"]), refused: map[gfx.Target]string{},
	}
	for i, target := range targets {
		if refusal := answers[i]["refused"]; refusal != "" {
			a.refused[target] = strings.TrimSpace(refusal)
		}
		if answers[i]["bare"] != "" {
			a.bare = append(a.bare, target)
		}
		a.needsV6 = a.needsV6 || answers[i]["v6"] != ""
	}
	return a, nil
}

// ask returns the files that a script writes.
func (p *Planner) ask(ctx context.Context, runner *step.Runner, root *toolchains.Root, script string, args ...string) (map[string]string, error) {
	result, err := runner.Run(ctx, step.Step{Layers: root.Layers, Spec: spec.Spec{
		Env:      environment{"PATH": systemPath, "HOME": "/root", "DESTDIR": spec.Destdir}.list(),
		Commands: []spec.Command{{Dir: "/", Argv: append([]string{"sh", "-ec", script, "probe"}, args...)}},
	}})
	answers := map[string]string{}
	for _, file := range result.Files {
		text, err := p.Store.Bytes(file.Blob)
		if err != nil {
			return nil, err
		}
		answers[file.Path] = string(text)
	}
	return answers, err
}

var clangPackage = regexp.MustCompile(`^clang-(\d+)\b`)

// ProbeSecond returns the first clang in the tools of a cell's toolchain that has the
// SPIR-V back end, or nil. HIP's tools must all be of one LLVM, so it has none.
func (p *Planner) ProbeSecond(ctx context.Context, runner *step.Runner, cell *stacks.Cell) (*SecondClang, error) {
	t := cell.Component.Toolchain
	for _, tool := range t.Needs[cell.Machine].Tools {
		match := clangPackage.FindStringSubmatch(tool.Text)
		if match == nil || t.Has(stacks.HIP) || !t.Has(stacks.SPIRV) {
			continue
		}
		root, err := p.Toolchains.BuildRoot(cell)
		if err != nil {
			return nil, err
		}
		dir := "/usr/lib/llvm-" + match[1] + "/bin"
		llvm, err := p.ask(ctx, runner, root, describeLLVM, dir+"/clang", "")
		if err != nil || slices.Contains(strings.Fields(llvm["backends"]), spirvBackend) {
			return &SecondClang{strings.TrimSpace(llvm["clang"]), dir}, err
		}
	}
	return nil, nil
}

// SecondFor returns the second clang if a build that asks for a route uses it.
func (a Abilities) SecondFor(asked stacks.Route) *SecondClang {
	if a.Route(asked) == stacks.Backend {
		return a.Second
	}
	return nil
}
