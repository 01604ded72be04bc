package recipe

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// Abilities are what a toolchain's LLVM turned out to do. They come from trying,
// never from its version, since a distribution may have left any part out.
type Abilities struct {
	// Clang and Translator are versions.
	Clang, Translator string
	// Backends are the targets that LLVM was built with.
	Backends []string
	// Processors are the GPUs that it knows; Refused says why it cannot build for a requested one.
	Processors []string
	Refused    map[gfx.Target]string
	// needsV6 is set if a requested target only exists in code object version 6.
	needsV6 bool
}

// HasBackend reports whether LLVM can write SPIR-V by itself.
func (a Abilities) HasBackend() bool { return slices.Contains(a.Backends, "spirv64") }

// Route returns the route that a build takes when it asks for one.
func (a Abilities) Route(asked stacks.Route) stacks.Route {
	if asked == stacks.Backend || asked == stacks.PreferBackend && a.HasBackend() {
		return stacks.Backend
	}
	return stacks.Translator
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

// tryTarget leaves "v6" or "refused" unless the plain command works.
const tryTarget = `cd "$DESTDIR"
echo '__attribute__((global)) void kernel() {}' >/tmp/probe.hip
try() { "$@" -nogpuinc --cuda-device-only -c /tmp/probe.hip -o /tmp/probe.out; }
if try "$@" 2>/tmp/refusal; then :; elif try "$@" ` + codeObjectV6 + `; then echo >v6; else grep -m1 error: /tmp/refusal >refused || echo failed >refused; fi`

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
		group.Go(func() error {
			result, err := runner.Run(ctx, step.Step{Layers: root.Layers, Spec: spec.Spec{
				Env:      environment{"PATH": systemPath, "HOME": "/root", "DESTDIR": spec.Destdir}.list(),
				Commands: []spec.Command{{Dir: "/", Argv: append([]string{"sh", "-ec", script, "probe"}, args...)}},
			}})
			answers[i] = map[string]string{}
			for _, file := range result.Files {
				text, err := p.Store.Bytes(file.Blob)
				if err != nil {
					return err
				}
				answers[i][file.Path] = string(text)
			}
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
		Backends: strings.Fields(llvm["backends"]), Processors: strings.Fields(llvm["processors"]), Refused: map[gfx.Target]string{},
	}
	for i, target := range targets {
		if refusal := answers[i]["refused"]; refusal != "" {
			a.Refused[target] = strings.TrimSpace(refusal)
		}
		a.needsV6 = a.needsV6 || answers[i]["v6"] != ""
	}
	return a, nil
}
