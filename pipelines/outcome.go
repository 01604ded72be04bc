package pipelines

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/stacks"
)

// Outcome is a finished run. Its manifest has the packages that passed everything.
type Outcome struct {
	report.Run

	store *cache.Store
	// known holds every unit that the description can produce, and tried those
	// that this run has settled: they have passed, or must not be in dist.
	known, tried map[string]bool
	// packed holds the units that have passed.
	packed map[string]pack.Packed
	// halted is set if a mishap has stopped the run, which then changes no package of dist.
	halted bool
	shard  *shard.Record // nil for a whole run
}

func (r *run) outcome() *Outcome {
	s := r.Matrix.Stack
	o := &Outcome{store: r.store, known: r.knownUnits(), tried: map[string]bool{}, packed: map[string]pack.Packed{}}
	o.Run = report.Run{
		Stack: s.Name, Started: r.start, Seconds: time.Since(r.start).Seconds(), Jobs: r.runner.Pool.Size(), Containers: r.runner.Containers(),
		Notices:  append([]string{}, r.Notices...),
		Manifest: manifest.Manifest{Stack: s.Name, Version: s.Version.String(), Revision: s.Revision, Epoch: r.packer.Epoch.Unix(), Roots: r.roots},
	}
	r.failOverlaps()
	verdicts := map[*packaging]report.Status{}
	for _, p := range r.order {
		if !p.wanted {
			continue
		}
		verdict := r.verdict(p, verdicts)
		if o.tried[p.name] = verdict != report.Skipped; verdict == report.Done {
			o.add(p.name, p.Packed)
		}
		for _, warning := range p.Warnings {
			o.Notices = append(o.Notices, p.name+": "+warning)
		}
	}
	for _, n := range r.nodes {
		o.Tasks, o.halted = append(o.Tasks, n.Task), o.halted || n.metMishap() && !r.KeepGoing
	}
	o.Targets = r.targets(o.Manifest)
	return o
}

func (o *Outcome) add(unit string, packed pack.Packed) {
	o.packed[unit] = packed
	for _, pkg := range packed.Packages {
		o.Manifest.Artifacts = append(o.Manifest.Artifacts, pkg.Artifact)
	}
}

func (r *run) knownUnits() map[string]bool {
	known := map[string]bool{}
	s := r.Matrix.Stack
	for _, u := range r.Matrix.Units {
		known[u.Name()] = true
	}
	for _, output := range s.Outputs {
		known[pack.StackUnit(stacks.Mutex, output, stacks.All)] = pack.HasMutexes(s, output)
		for _, arch := range s.Targets.Arch {
			known[pack.StackUnit(stacks.Meta, output, arch)] = true
			known[pack.StackUnit(stacks.Support, output, arch)] = !output.Layout.Flat()
			known[pack.StackUnit(stacks.Bundle, output, arch)] = len(output.Bundle) > 0
		}
	}
	return known
}

// failOverlaps fails both packagings of each pair that cannot be installed together.
func (r *run) failOverlaps() {
	var artifacts []manifest.Artifact
	for _, p := range r.order {
		for _, pkg := range p.Packages {
			artifacts = append(artifacts, pkg.Artifact)
		}
	}
	for _, overlap := range pack.Overlaps(artifacts) {
		for _, unit := range slices.Compact(overlap.Units[:]) {
			n := r.packagings[unit].node
			n.Status, n.Err = report.Failed, errors.Join(n.Err, errors.New(overlap.Message))
			n.Reason = n.Err.Error()
		}
	}
}

// verdict is Done for packages that can be published, Failed for those that must
// not be, and Skipped where the run stopped before it could tell.
func (r *run) verdict(p *packaging, verdicts map[*packaging]report.Status) report.Status {
	if verdict, known := verdicts[p]; known {
		return verdict
	}
	verdicts[p] = report.Done // A bundle and the units that it serves may need each other.
	var statuses []report.Status
	for _, n := range slices.Concat([]*node{p.node}, p.needs, p.tests) {
		if n.metMishap() {
			statuses = append(statuses, report.Skipped)
		} else {
			statuses = append(statuses, n.Status)
		}
	}
	uses := p.uses
	if p.unit == nil && len(p.Packages) > 0 && p.Packages[0].Role == stacks.Bundle {
		uses = slices.DeleteFunc(slices.Clone(uses), func(u *packaging) bool {
			return !slices.ContainsFunc(u.Packages, func(pkg *pack.Package) bool { return slices.Contains(p.Packages[0].Uses, pkg.Slot) })
		})
	} else if r.needsBundle(p) {
		uses = append(slices.Clip(uses), p.bundle)
	}
	for _, used := range uses {
		statuses = append(statuses, r.verdict(used, verdicts))
	}
	for _, worst := range []report.Status{report.Skipped, report.Failed} {
		if slices.Contains(statuses, worst) {
			verdicts[p] = worst
		}
	}
	return verdicts[p]
}

func (r *run) targets(m manifest.Manifest) []report.Target {
	totals := map[string]report.Target{}
	for name, compiles := range r.runner.Compiles() {
		totals[name] = report.Target{Name: name, Compiled: compiles.Compiled, Cached: compiles.Cached, Seconds: compiles.Took.Seconds()}
	}
	for _, artifact := range m.Artifacts {
		for _, file := range artifact.Files {
			for target, size := range file.GPUBytes {
				total := totals[target.String()]
				total.Name, total.Bytes = target.String(), total.Bytes+size
				totals[total.Name] = total
			}
		}
	}
	hostLast := func(t report.Target) string { return map[bool]string{true: "~"}[t.Name == spec.Host] + t.Name }
	return append([]report.Target{}, slices.SortedFunc(maps.Values(totals), func(a, b report.Target) int { return cmp.Compare(hostLast(a), hostLast(b)) })...)
}

// Failed reports whether any task has.
func (o *Outcome) Failed() bool { return len(o.With(report.Failed)) > 0 }

// Publish writes the packages and the report. Packages that the folder has from
// earlier runs stay, unless this one has settled their unit or the description has dropped it.
func (o *Outcome) Publish(ctx context.Context, dir string, signer *dist.Signer) error {
	folder, err := dist.Open(ctx, o.store, dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if o.halted {
		o.Manifest.Artifacts = folder.Previous.Artifacts
	} else if err := o.publishPackages(folder, signer); err != nil {
		return err
	}
	files, err := o.Files(o.store)
	if err != nil {
		return err
	}
	if o.shard != nil {
		files[shard.RecordPath] = dist.Bytes([]byte(asText(o.shard)))
	}
	return folder.Report(files)
}

func (o *Outcome) publishPackages(folder *dist.Folder, signer *dist.Signer) error {
	fresh := map[string]bool{}
	for _, artifact := range o.Manifest.Artifacts {
		fresh[artifact.Path] = true
	}
	for _, old := range folder.Previous.Artifacts {
		if folder.Previous.Stack == o.Stack && o.known[old.Unit] && !o.tried[old.Unit] && !fresh[old.Path] && folder.Holds(old.Path, old.SHA256) {
			o.Manifest.Artifacts = append(o.Manifest.Artifacts, old)
		}
	}
	o.Manifest.AddRoots(folder.Previous.Roots)
	files, err := dist.Contents(o.Manifest, signer, folder)
	if err != nil {
		return err
	}
	return folder.Publish(files)
}
