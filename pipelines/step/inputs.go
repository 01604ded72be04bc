package step

import (
	"context"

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
		files = append(files, tree...)
	}
	return r.Store.CheckAll(ctx, files)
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
