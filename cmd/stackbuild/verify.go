package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/daggerengine"
	"example.org/stackbuild/pipelines/sandbox"
	"example.org/stackbuild/pipelines/verify"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newVerifyCommand) }

// verification is a call of verify.
type verification struct {
	reference    verify.Reference
	components   []string
	onDisk, json bool
	umask        int
}

func newVerifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify [COMPONENT...]",
		Short: "Rebuild without caches under other conditions, and compare",
		Long: `Verify builds the packages of dist/, or of someone's manifest, again: with no step or
compile cache, from a copy of the stack in another folder, under another umask, time
zone, locale, job count and file order, and on the other engine where there is one.

For a difference it names the package, the file, the ELF section and the GPU target,
with the likely cause, and ends with status 1. It runs no tests and leaves dist/ alone.
The date and the revision come from the manifest; give the --var of its run.`,
		Example: `  stackbuild verify
  stackbuild verify kernels --only arch=arm64
  stackbuild verify --against ../theirs/manifest.json --json`,
	}
	o := addOptions(command)
	var v verification
	flags := command.Flags()
	against := flags.String("against", "", "a manifest, or a dist folder, at this `path` (default: the output folder)")
	flags.BoolVar(&v.onDisk, "on-disk", false, "leave the file order as it is, for a build that does not fit in memory")
	flags.StringVar(&o.secret, "sign-key", "", "a signing key's `file` to keep out of the sources, as run does")
	flags.BoolVar(&v.json, "json", false, "print JSON")
	command.RunE = func(command *cobra.Command, components []string) (err error) {
		if v.reference, err = verify.Open(cmp.Or(*against, o.out)); err != nil {
			return wrongf("%v; build with `stackbuild run` first, or name a manifest with --against", err)
		}
		if v.components = components; v.reference.Whole {
			o.otherOuts = append(o.otherOuts, v.reference.Dir)
		}
		if err := v.changeSurroundings(); err != nil {
			return err
		}
		o.date, o.locked, o.remoteCache, o.remoteWrite = time.Unix(v.reference.Epoch, 0).UTC(), true, "", false
		return o.with(command.Context(), func(w *workspace) error { return v.copyAndRebuild(command.Context(), w) })
	}
	return command
}

// changeSurroundings varies what stackbuild itself runs under. A step's umask and
// environment are fixed, so none of this may reach a package.
func (v *verification) changeSurroundings() error {
	if v.umask = 0o077; syscall.Umask(v.umask) == v.umask {
		v.umask = 0o022
		syscall.Umask(v.umask)
	}
	time.Local = time.FixedZone("FAR", (13*60+45)*60)
	return errors.Join(os.Setenv("TZ", "FAR-13:45"), os.Setenv("LC_ALL", "tr_TR.UTF-8"), os.Unsetenv("STACKBUILD_REMOTE_CACHE"))
}

func (v *verification) copyAndRebuild(ctx context.Context, w *workspace) error {
	if name := w.matrix.Stack.Name; name != v.reference.Stack {
		return wrongf("the manifest is of the stack %q, not %q; name its description with -f", v.reference.Stack, name)
	}
	set, err := w.lock(ctx, toolchains.Frozen)
	if err != nil {
		return err
	}
	p, err := w.newPipeline(ctx, w.matrix, set)
	if err != nil {
		return err
	}
	files, err := p.LocalFiles(ctx)
	if err != nil {
		return err
	}
	scratch, dirErr := w.store.TempDir()
	file, err := filepath.Abs(w.matrix.Stack.File)
	if err := errors.Join(err, dirErr); err != nil {
		return err
	}
	elsewhere := filepath.Join(scratch, "another földer")
	if err := verify.Copy(w.store, files, elsewhere); err != nil {
		return err
	}
	w.display.Close()

	other := *w.options
	other.file, other.engine = filepath.Join(elsewhere, file), cmp.Or(w.engine, string(w.otherEngine()))
	other.jobs = cmp.Or(w.jobs, runtime.GOMAXPROCS(0)*max(1, len(w.daggerHosts))+1)
	return other.with(ctx, v.rebuild)
}

// otherEngine is the one that a run would not use here, if that can be had.
func (w *workspace) otherEngine() engineName {
	usual, _ := w.engineName() // The workspace has been opened with it.
	if usual != daggerEngine && (daggerengine.Configured() || len(w.daggerHosts) > 0) {
		return daggerEngine
	} else if string(w.matrix.Machine) == runtime.GOARCH && (sandbox.Engine{Store: w.store}).Available() == nil {
		return sandboxEngine
	}
	return usual
}

func (v *verification) rebuild(w *workspace) error {
	ctx := w.attempt
	w.runner.Fresh, w.runner.Reorder, w.matrix.Stack.Revision = true, !v.onDisk, v.reference.Revision
	w.display.Say("rebuilding with engine %s, umask %04o and -j %d", w.engine, v.umask, w.jobs)
	p, units, err := w.pipeline(ctx, toolchains.Frozen, v.components)
	if err != nil {
		return err
	}
	outcome := p.Run(ctx, v.listed(units), pipelines.Options{Observer: w.display, KeepGoing: true, SkipTests: true})
	if w.display.Close(); ctx.Err() != nil {
		return ctx.Err()
	} else if err := w.showFailures(outcome, ""); err != nil {
		return err
	}
	result, err := verify.Compare(w.store, v.reference, outcome.Manifest, len(v.components)+len(w.only) > 0)
	switch {
	case err != nil:
		return err
	case result.Identical+len(result.Differences) == 0:
		return wrongf("the manifest has no package of this selection; select others, or none")
	case v.json:
		err = writeJSON(os.Stdout, result)
	default:
		result.Print(os.Stdout)
	}
	if err == nil && len(result.Differences) > 0 {
		return shown{exitFailed}
	}
	return err
}

// listed returns the units that the reference has, or needs for its metapackages.
func (v *verification) listed(units []*stacks.Unit) []*stacks.Unit {
	wanted := map[string]bool{}
	for _, a := range v.reference.Artifacts {
		if wanted[a.Unit] = true; a.Role == stacks.Meta {
			wanted[a.Output+" "+string(a.Arch)], wanted[a.Output+" "+string(stacks.All)] = true, true
		}
	}
	return slices.DeleteFunc(units, func(u *stacks.Unit) bool {
		return !wanted[u.Name()] && (!wanted[u.Output.Name+" "+string(u.Arch)] || !u.Variant.IsDefault())
	})
}
