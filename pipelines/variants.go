package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/audit"
	"example.org/stackbuild/pipelines/isa"
	"example.org/stackbuild/pipelines/pack"
	"example.org/stackbuild/pipelines/parity"
	"example.org/stackbuild/pipelines/tune"
	"example.org/stackbuild/stacks"
)

// The audits in this file need what a package no longer shows: the level that each
// file was built for, and the files of another variant.

// fromFiles returns what read finds in a build's files, which it reads only once.
func fromFiles[T any](r *run, cell *stacks.Cell, question string, read func(cache.Tree) (T, error)) (T, error) {
	installed := r.builds[cell].installed
	key := cache.NewKey("findings").Add(question, installed.Ref.ID.String(), cell.Dirs.Lib)
	if found, ok := cache.Recall[T](r.store, key); ok && !r.runner.Fresh {
		return found, nil
	}
	found, err := read(installed.Files)
	if err != nil || r.runner.Fresh {
		return found, err
	}
	return found, cache.Remember(r.store, key, found)
}

func (r *run) auditLevels(cells []*stacks.Cell) error {
	var findings audit.Findings
	for _, cell := range cells {
		uses, err := fromFiles(r, cell, "instructions "+isa.Revision, r.instructions)
		if err != nil {
			return err
		}
		for _, file := range r.builds[cell].installed.Files {
			level := cell.CPU
			if dir := path.Dir(file.Path); path.Base(path.Dir(dir)) == "glibc-hwcaps" {
				level = stacks.Level(path.Base(dir)) // The build has left the choice to the loader itself.
			}
			if i := slices.IndexFunc(uses[file.Path], func(use isa.Use) bool { return !use.RunsOn(level) }); i >= 0 {
				use := uses[file.Path][i]
				findings.Add(stacks.AuditCPULevel, stacks.Shown(file.Path),
					`has %s instructions (first at %s), which a %s CPU lacks, and never asks what its CPU can do. `+
						`Take -march and -m flags out of the build; for a faster one, set cpu in targets and varies = ["cpu"].`,
					use.Name, strings.TrimSpace(fmt.Sprintf("%s %#x", use.Member, use.Address)), level)
			}
		}
	}
	return findings.Unwaived(cells[0].Component)
}

func (r *run) instructions(files cache.Tree) (map[string][]isa.Use, error) {
	uses := map[string][]isa.Use{}
	for _, entry := range files.Filter(func(e cache.Entry) bool { return e.Kind == cache.File }) {
		file, err := os.Open(r.store.Path(entry.Blob))
		if err != nil {
			return nil, err
		}
		found, err := isa.Unguarded(file, entry.Size)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", stacks.Shown(entry.Path), err)
		}
		if len(found) > 0 {
			uses[entry.Path] = found
		}
	}
	return uses, nil
}

// family is what the variants of a unit have in common.
type family struct {
	component *stacks.Component
	output    *stacks.Output
	arch      stacks.Arch
}

// peerOf returns the build whose interface a unit must match: that of the first
// variant in this run, which may be its own.
func (r *run) peerOf(u *stacks.Unit) *stacks.Cell {
	of := family{u.Component, u.Output, u.Arch}
	r.peers[of] = cmp.Or(r.peers[of], u.Cells[0])
	return r.peers[of]
}

func (r *run) auditParity(peer, cell *stacks.Cell) error {
	// The peer is no need of the task, so that one variant's failure leaves the others to be tested.
	if <-r.builds[peer].done; peer == cell || !r.builds[peer].succeeded() {
		return nil
	}
	var interfaces [2]parity.Interface
	for i, cell := range []*stacks.Cell{peer, cell} {
		names, err := fromFiles(r, cell, "interface "+parity.Revision, func(files cache.Tree) ([]parity.Name, error) {
			return parity.Read(r.store, files, cell.Dirs.Lib)
		})
		if err != nil {
			return err
		}
		interfaces[i] = parity.Interface{Variant: strings.Join(cell.Variant.Values(), "/"), Names: names}
	}
	return parity.Compare(interfaces[0], interfaces[1], cell.Component.Waivers)
}

// shipped returns the builds that go into a unit's packages. Those of a tuned
// component hold all its candidates, and leave the choice of a level to the selector.
func (r *run) shipped(ctx context.Context, u *stacks.Unit, candidates []stacks.Candidate) ([]pack.Built, error) {
	var builds []pack.Built
	for _, cell := range u.Cells {
		b := r.builds[cell]
		built := pack.Built{Cell: cell, Files: b.result.Files, Debug: b.result.Debug, Source: b.inputs.Source, SPIRV: spirvOf(cell, b.inputs.Abilities)}
		if u.Component.Tuning != nil {
			if cell.CPU != stacks.Baseline {
				continue
			}
			var own []tune.Built
			for _, candidate := range candidates {
				if result := r.builds[candidate.Cell].result; candidate.Group == cell.Group {
					own = append(own, tune.Built{Candidate: candidate, Files: result.Files, Debug: result.Debug})
				}
			}
			var err error
			if built.Files, built.Debug, err = tune.Assemble(ctx, r.runner, r.Matrix.Stack, own); err != nil {
				return nil, err
			}
		}
		builds = append(builds, built)
	}
	return builds, nil
}
