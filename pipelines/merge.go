package pipelines

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/stacks"
)

// Unowned returns the units that no shard has made: the metapackages whose parts
// were spread over several.
func Unowned(shards []shard.Record) []string {
	return slices.DeleteFunc(slices.Clone(shards[0].Whole), func(unit string) bool {
		return slices.ContainsFunc(shards, func(r shard.Record) bool { _, made := r.Packed[unit]; return made })
	})
}

// MismatchError is shards that do not make up the run that they are merged for.
type MismatchError struct{ error }

// Merge joins all the shards of a run, and brings their files into the store.
// If there are Unowned units, Complete must follow.
func Merge(ctx context.Context, store *cache.Store, shards []shard.Record) (*Outcome, error) {
	o := &Outcome{store: store, packed: map[string]pack.Packed{}}
	from := map[string]string{}
	for _, record := range shards {
		m, err := manifest.Read(record.Dir)
		if err != nil {
			return nil, MismatchError{err}
		}
		// Its folder may also hold what earlier runs have left.
		m.Artifacts = slices.DeleteFunc(m.Artifacts, func(a manifest.Artifact) bool { _, own := record.Packed[a.Unit]; return !own })
		if err := importFiles(ctx, store, record, m); err != nil {
			return nil, err
		}
		m.Artifacts = o.Manifest.Artifacts // The rest of it is the same in all shards.
		m.AddRoots(o.Manifest.Roots)
		o.Manifest = m
		for unit, packed := range record.Packed {
			if known, twice := o.packed[unit]; !twice {
				from[unit] = record.Dir
				o.add(unit, packed)
			} else if asText(known.Packages) != asText(packed.Packages) {
				return nil, MismatchError{fmt.Errorf("%s and %s hold different packages for %s; run all shards with the same stackbuild", from[unit], record.Dir, unit)}
			}
		}
		if err := o.addReport(record.Dir); err != nil {
			return nil, err
		}
	}
	// No shard has seen the packages of the others.
	var overlaps []error
	for _, overlap := range pack.Overlaps(o.Manifest.Artifacts) {
		overlaps = append(overlaps, errors.New(overlap.Message))
	}
	return o, errors.Join(overlaps...)
}

func importFiles(ctx context.Context, store *cache.Store, record shard.Record, m manifest.Manifest) error {
	for _, artifact := range m.Artifacts {
		if err := ctx.Err(); err != nil {
			return err
		}
		path := filepath.Join(record.Dir, artifact.Path)
		if found, err := importFile(store, path); err != nil {
			return MismatchError{fmt.Errorf("%w; copy shard %s again, whole", err, record.Part)}
		} else if found.Digest != artifact.SHA256 {
			return MismatchError{fmt.Errorf("%s is not the file that shard %s wrote; copy that again", path, record.Part)}
		}
	}
	return nil
}

// importFile ignores the mode, which CI services do not keep.
func importFile(store *cache.Store, path string) (cache.Blob, error) {
	file, err := os.Open(path)
	if err != nil {
		return cache.Blob{}, err
	}
	defer file.Close()
	return store.Add(file, false)
}

// addReport lists a task that several shards have needed once, as one that did the work.
func (o *Outcome) addReport(dir string) error {
	path := filepath.Join(dir, dist.ReportDir, "report.json")
	var part report.Run
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &part)
	}
	if err != nil {
		return MismatchError{fmt.Errorf("the report of %s: %w; copy that shard again, whole", dir, err)}
	}
	if o.Started.IsZero() || part.Started.Before(o.Started) {
		o.Started = part.Started
	}
	o.Stack, o.Seconds, o.Jobs, o.Containers = part.Stack, max(o.Seconds, part.Seconds), o.Jobs+part.Jobs, o.Containers+part.Containers
	o.Notices = append(append([]string{}, o.Notices...), slices.DeleteFunc(part.Notices, func(notice string) bool { return slices.Contains(o.Notices, notice) })...)

	listed := map[string]int{}
	for i, task := range o.Tasks {
		listed[task.Name] = i
	}
	for _, task := range part.Tasks {
		var log cache.Blob
		if filepath.IsLocal(task.LogPath) {
			log, _ = importFile(o.store, filepath.Join(dir, task.LogPath)) // The packages are good without it.
		}
		task.LogPath = ""
		task.SetLog(log)
		if i, twice := listed[task.Name]; !twice {
			o.Tasks = append(o.Tasks, task)
		} else if task.Status == report.Done {
			o.Tasks[i] = task
		}
	}
	for _, target := range part.Targets {
		i := slices.IndexFunc(o.Targets, func(t report.Target) bool { return t.Name == target.Name })
		if i < 0 {
			o.Targets = append(o.Targets, target)
			continue
		}
		total := &o.Targets[i]
		total.Compiled, total.Cached = total.Compiled+target.Compiled, total.Cached+target.Cached
		total.Seconds, total.Bytes = total.Seconds+target.Seconds, total.Bytes+target.Bytes
	}
	return nil
}

// Complete adds the Unowned units to merged shards. It builds nothing.
func (p *Pipeline) Complete(ctx context.Context, units []*stacks.Unit, shards []shard.Record, merged *Outcome) error {
	r := p.newRun(units, Options{SkipTests: true})
	inputs, err := r.shardInputs(ctx)
	if err != nil {
		return err
	}
	if differences := inputs.Differences(shards[0].Inputs); differences != "" {
		return MismatchError{fmt.Errorf("the shards are from different inputs than this folder: they differ in %s; merge them on their commit, with their --var, --only and --component", differences)}
	}
	for unit, packed := range merged.packed {
		if made := r.packagings[unit]; made != nil {
			made.Packed = packed
		}
	}
	for _, unit := range Unowned(shards) {
		meta := r.packagings[unit]
		if meta == nil || meta.unit != nil {
			return MismatchError{fmt.Errorf("no shard has made %s; run all shards with the same stackbuild", unit)}
		}
		meta.started = func() {}
		if err := meta.work(ctx, meta.node); err != nil {
			return err
		}
		meta.Status = report.Done
		merged.Tasks = append(merged.Tasks, meta.Task)
		merged.add(unit, meta.Packed)
	}
	return nil
}
