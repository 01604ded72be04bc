package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/daggerengine"
	"example.org/stackbuild/pipelines/jobs"
	"example.org/stackbuild/pipelines/sandbox"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

type engineName string

const (
	autoEngine    engineName = "auto"
	sandboxEngine engineName = "sandbox"
	daggerEngine  engineName = "dagger"
)

// engineName is still auto only if the choice depends on whether a sandbox starts.
func (o *options) engineName() (engineName, error) {
	name := engineName(strings.ToLower(cmp.Or(o.engine, os.Getenv("STACKBUILD_ENGINE"), string(autoEngine))))
	switch name {
	case autoEngine:
		if daggerengine.Configured() || len(o.daggerHosts) > 0 || runtime.GOOS != "linux" {
			return daggerEngine, nil
		}
	case sandboxEngine, daggerEngine:
	default:
		return "", wrongf("there is no engine %q. %s", name, stacks.Suggest(string(name), []engineName{autoEngine, daggerEngine, sandboxEngine}))
	}
	return name, nil
}

// gpus returns those that tests can use.
func (o *options) gpus() pipelines.GPUs {
	gpus := pipelines.FindGPUs(os.DirFS("/"))
	if name, _ := o.engineName(); name == daggerEngine && gpus.Absent == "" {
		return pipelines.GPUs{Absent: "Dagger cannot pass an AMD GPU in; use --engine sandbox"}
	}
	return gpus
}

func (w *workspace) newRunner(ctx context.Context, machine stacks.Arch) (*step.Runner, error) {
	name, err := w.engineName()
	if err != nil {
		return nil, err
	}
	if name != daggerEngine && string(machine) != runtime.GOARCH {
		return nil, wrongf("the sandbox runs on this machine, which is not %s; drop --build-arch, or use a Dagger engine of that arch", machine)
	}
	if w.jobs < 0 {
		return nil, wrongf("-j %d is not a number of jobs; give 1 or more", w.jobs)
	}
	machines := max(1, len(w.daggerHosts))
	memory := jobs.MachineMemory() * int64(machines)
	if w.memory != "" {
		if memory, err = stacks.ParseSize(w.memory); err != nil {
			return nil, wrongf("--memory: %v", err)
		}
	}
	local := sandbox.Engine{Store: w.store}
	remote := daggerengine.New(ctx, w.store, machine, w.daggerHosts, func(message string) { w.display.Say("%s", message) })
	engine := map[engineName]step.Engine{sandboxEngine: local, daggerEngine: remote}[name]
	if engine == nil {
		engine = &fallback{local, remote, sync.OnceValue(local.Available)}
	}
	return &step.Runner{Store: w.store, Engine: engine, Pool: jobs.NewPool(cmp.Or(w.jobs, runtime.GOMAXPROCS(0)*machines), memory)}, nil
}

// fallback is the sandbox where that works, and else Dagger. It finds out at the first job.
type fallback struct {
	sandbox.Engine
	dagger      step.Engine
	unavailable func() error
}

func (f *fallback) Run(ctx context.Context, job step.Job) (cache.Tree, error) {
	cause := f.unavailable()
	if cause == nil {
		return f.Engine.Run(ctx, job)
	}
	if !hasContainerRuntime(ctx) {
		return nil, cause
	}
	out, err := f.dagger.Run(ctx, job)
	if _, lost := errors.AsType[*daggerengine.LostError](err); lost {
		return nil, errors.Join(cause, err)
	}
	return out, err
}

func (f *fallback) Close() error { return f.dagger.Close() }

// hasContainerRuntime reports whether the SDK could start an engine, before it downloads anything.
func hasContainerRuntime(ctx context.Context) bool {
	return exec.CommandContext(ctx, "docker", "info").Run() == nil || exec.CommandContext(ctx, "podman", "info").Run() == nil
}
