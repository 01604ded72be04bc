package pipelines

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/stacks"
)

// RunShard is Run for one part of the units. Its outcome publishes what Merge needs.
func (p *Pipeline) RunShard(ctx context.Context, units []*stacks.Unit, part shard.Part, options Options) (*Outcome, error) {
	whole := p.newRun(units, Options{SkipTests: true})
	inputs, err := whole.shardInputs(ctx)
	if err != nil {
		return nil, err
	}
	outcome := p.Run(ctx, shard.Split(p.Matrix, units, part.Count)[part.Index-1].Units, options)
	outcome.shard = &shard.Record{Part: part, Inputs: inputs, Whole: whole.wantedNames(), Packed: outcome.packed}
	for _, task := range outcome.With(report.Failed) {
		outcome.shard.Failed = append(outcome.shard.Failed, task.Name)
	}
	return outcome, nil
}

func (r *run) wantedNames() (names []string) {
	for _, p := range r.order {
		if p.wanted {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return names
}

// shardInputs describes a run that has not started. Its steps are keyed as if every
// dependency had installed nothing, which takes no build and is the same on each runner.
func (r *run) shardInputs(ctx context.Context) (shard.Inputs, error) {
	s := r.Matrix.Stack
	keys := map[string]*cache.Key{}
	key := func(name string) *cache.Key {
		if keys[name] == nil {
			keys[name] = cache.NewKey("shard")
		}
		return keys[name]
	}
	key("the selection").Add("units", r.wantedNames()...)
	key("the date").Add("epoch", r.packer.Epoch.UTC().String())
	key("the stack block").Add("stack", s.Name, s.Maintainer, asText(s.Revision), aboutText(s.About))
	for _, path := range slices.Concat(s.Files, stacks.Texts(s.LicenseFiles)) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		key("the description or its licence").Add("file", cache.Sum(text).String())
	}
	for _, output := range s.Outputs {
		key("output "+output.Name).Add("format", string(output.Format), asText(output.Layout), asText(output.Groups), asText(output.Providers)).
			Add("bundle", stacks.Texts(output.Bundle)...)
	}
	for _, cell := range r.Matrix.Cells {
		if r.builds[cell] == nil {
			continue
		}
		build, err := r.buildStep(ctx, cell)
		if err != nil {
			return nil, err
		}
		key("component "+cell.Component.Name).Add("build", cell.Name(), r.runner.Key(build).ID().String(), cell.Component.PackageName, aboutText(cell.Component.About))
	}
	inputs := shard.Inputs{}
	for name, key := range keys {
		inputs[name] = key.ID()
	}
	return inputs, nil
}

func aboutText(about stacks.About) string {
	about.LicenseFiles = nil // Their places differ from runner to runner.
	return about.Version.String() + asText(about)
}

func asText[T any](value T) string {
	text, _ := json.Marshal(value) // Descriptions hold nothing that could fail.
	return string(text)
}
