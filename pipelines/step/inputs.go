package step

import (
	"context"
	"fmt"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// checkInputs hashes what a job is given, since engines take it from the store by
// links. A root is too large for that, and is known by its files' sizes and times.
func (r *Runner) checkInputs(ctx context.Context, job Job) error {
	files := cache.Tree{{Blob: *job.Helper}}
	for _, input := range job.Inputs {
		tree, err := input.Tree.Load(ctx)
		if err != nil {
			return err
		}
		if name := reservedPath(tree); name != "" && input.At == "/" {
			return fmt.Errorf("%s installs /%s, which belongs to the container; install below $PREFIX instead", input.Label, name)
		}
		files = append(files, tree...)
	}
	return r.Store.CheckAll(ctx, files)
}

// reservedPath returns a path of a tree that would meet what an engine mounts. Dagger's
// runtime fills /dev before it enters the root, so a link there leads onto its machine.
func reservedPath(tree cache.Tree) string {
	for _, dir := range []string{"dev", "proc", "sys", spec.Home[1:]} {
		if below := tree.Below(dir); len(below) > 0 {
			return below[0].Path
		}
	}
	for _, name := range []string{"dev", "proc", "sys", spec.Home[1:], "etc", "etc/hosts", "etc/resolv.conf", "tmp"} {
		if entry, found := tree.Lookup(name); found && entry.Kind == cache.Symlink {
			return name
		}
	}
	return ""
}

// reorder moves the source aside, for the helper to copy to its usual place.
func (job *Job) reorder() {
	job.InMemory = []string{spec.Source, spec.Build, "/tmp"}
	for i, input := range job.Inputs {
		if input.At == spec.Source {
			job.Inputs[i].At = spec.SourceToReorder
		}
	}
}
