// Package pack turns installed trees into packages. It decides which file goes
// into which package and what each depends on, has the package written, reads it
// back and audits what it finds.
package pack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/self"
	"example.org/stackbuild/pipelines/audit"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/jobs"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/pipelines/source"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains"
)

// Packer packages the units of one stack.
type Packer struct {
	Stack      *stacks.Stack
	Store      *cache.Store
	Toolchains *toolchains.Set
	Runner     *step.Runner
	Epoch      time.Time

	infos cache.Once[cache.Digest, binary.Info]
}

// Built is a finished build.
type Built struct {
	Cell         *stacks.Cell
	Files, Debug cache.Tree
	Source       source.Source
	SPIRV        *manifest.SPIRV
}

// Packed is the packages of a unit.
type Packed struct {
	Packages []*Package
	Warnings []string
	Cached   bool `json:"-"`
}

// Package is a finished package, with what other packages and tests must know of it.
type Package struct {
	manifest.Artifact
	Blob cache.Blob
	// Slot is what dependents ask for; several packages may be able to fill it.
	Slot string
	// Uses are the slots of the stack that it depends on, and System the Debian packages.
	Uses, System []string
	// Installed is the digest of its files as a test finds them.
	Installed cache.Digest
}

func encode[T any](value T) string {
	text, _ := json.Marshal(value) // Descriptions hold nothing that could fail.
	return string(text)
}

// key starts the key of anything that is packaged for an output.
func (p *Packer) key(output *stacks.Output, name string) (*cache.Key, error) {
	rules, err := self.ID()
	if err != nil {
		return nil, err
	}
	s := p.Stack
	about := s.About
	about.LicenseFiles = nil
	key := cache.NewKey("packed").Add("stackbuild", rules).Add("unit", name).Add("time", p.Epoch.UTC().String()).
		Add("stack", s.Name, s.Maintainer, fmt.Sprint(s.Revision), encode(about), encode(s.Variants), encode(s.Targets.CPU), encode(s.Targets.GFX)).
		Add("output", string(output.Format), encode(output.Layout), encode(output.Groups), encode(output.Providers)).
		Add("bundle", stacks.Texts(output.Bundle)...)
	licences, err := p.stackLicences()
	return key.Add("licences", licences.Digest().String()), err
}

// remembered returns what produce has returned for this key before, if its packages are still there.
func (p *Packer) remembered(key *cache.Key, produce func() (Packed, error)) (Packed, error) {
	if !p.Runner.Fresh {
		packed, ok := cache.Recall[Packed](p.Store, key)
		if ok && !slices.ContainsFunc(packed.Packages, func(pkg *Package) bool { return !p.Store.Has(pkg.Blob) }) {
			packed.Cached = true
			return packed, nil
		}
	}
	packed, err := produce()
	if err != nil || p.Runner.Fresh {
		return packed, err
	}
	return packed, cache.Remember(p.Store, key, packed)
}

type startedKey struct{}

// WhenStarted returns a context under which packaging calls started as it leaves the queue.
func WhenStarted(ctx context.Context, started func()) context.Context {
	return context.WithValue(ctx, startedKey{}, started)
}

// inSlot runs work under the same -j as the steps. It is short, and tests wait for it.
func (p *Packer) inSlot(ctx context.Context, work func() error) error {
	lease, err := p.Runner.Pool.Start(ctx, jobs.Need{Urgency: 1e9})
	if err != nil {
		return err
	}
	defer lease.End()
	if started, ok := ctx.Value(startedKey{}).(func()); ok {
		started()
	}
	return work()
}

// Dependency is a packaged unit that another depends on.
type Dependency struct {
	Unit *stacks.Unit
	Packed
}

// Unit packages a unit's builds, which are in the order of its cells.
func (p *Packer) Unit(ctx context.Context, u *stacks.Unit, builds []Built, deps []Dependency) (Packed, error) {
	catalogue, err := p.Toolchains.Catalogue(u.Component.Toolchain, u.Cells[0].Machine)
	if err != nil {
		return Packed{}, err
	}
	key, err := p.key(u.Output, u.Name())
	if err != nil {
		return Packed{}, err
	}
	describeUnit(key.Add("debian", catalogue.ID.String()), u, builds, deps)
	return p.remembered(key, func() (packed Packed, err error) {
		job := &unitJob{Packer: p, Unit: u, builds: builds, deps: deps}
		if job.debian, err = catalogue.Load(); err != nil {
			return packed, step.Mishap{Cause: err}
		}
		if job.source, err = builds[0].Source.Tree.Load(ctx); err != nil {
			return packed, step.Mishap{Cause: err}
		}
		err = p.inSlot(ctx, func() (err error) {
			packed, err = job.run(ctx)
			return err
		})
		return packed, err
	})
}

func describeUnit(key *cache.Key, u *stacks.Unit, builds []Built, deps []Dependency) {
	c := u.Component
	about := c.About
	about.LicenseFiles = nil
	key.Add("component", c.PackageName, encode(about), encode(c.Waivers), fmt.Sprint(c.ShipsGFX, c.ShipsSPIRV)).
		Add("licence files", stacks.Texts(c.LicenseFiles)...).Add("replaces", stacks.Texts(c.Replaces)...)
	for _, role := range stacks.Roles {
		rule := c.Packages[role]
		key.Add(string(role), rule.Name, encode(rule.Files), encode(stacks.Texts(rule.Depends)), encode(rule.CondaDepends))
	}
	for _, b := range builds {
		key.Add("build", b.Cell.Name(), encode(b.Cell.GFX), b.Files.Digest().String(), b.Debug.Digest().String(), b.Source.Tree.ID.String(), encode(b.SPIRV))
	}
	// What a dependency's files hold does not matter here, only their names.
	for _, dep := range deps {
		key.Add("dependency", dep.Unit.Name(), fmt.Sprint(slices.Contains(c.DependsOn, dep.Unit.Component)))
		for _, pkg := range dep.Packages {
			var names strings.Builder
			for _, file := range pkg.Files {
				if file.Role != stacks.Debug {
					names.WriteString(file.Path + "\x00" + file.SONAME + "\x00")
				}
			}
			key.Add("package", pkg.Package, pkg.Version, pkg.Slot, pkg.Alternative, cache.Sum([]byte(names.String())).String())
		}
	}
}

// unitJob is the packaging of one unit.
type unitJob struct {
	*Packer
	*stacks.Unit
	builds []Built
	deps   []Dependency
	debian *toolchains.Installed
	source cache.Tree

	flavours []*flavour
	parts    []*part
	findings audit.Findings
}

func (j *unitJob) isConda() bool { return j.Output.Format == stacks.Conda }

func (j *unitJob) run(ctx context.Context) (Packed, error) {
	for _, stage := range []func() error{j.sortFiles, j.split, j.name, j.relate, j.checkReach, j.checkAgainstDebian} {
		if err := stage(); err != nil {
			return Packed{}, err
		}
	}
	var packed Packed
	readBack := map[*part][]audit.File{}
	for _, part := range j.parts {
		draft, err := j.draft(part)
		if err != nil {
			return Packed{}, err
		}
		pkg, files, err := j.write(ctx, draft)
		if err != nil {
			return Packed{}, err
		}
		if packed.Packages = append(packed.Packages, pkg); part.role != stacks.Debug {
			readBack[part] = files
		}
	}
	for _, f := range j.flavours {
		subject := audit.Subject{Component: j.Component, Arch: j.Arch, GFX: f.gfx}
		for _, part := range j.parts {
			if part.serves(f) {
				subject.Files = append(subject.Files, readBack[part]...)
			}
		}
		findings, warnings, err := audit.Check(j.Store, subject)
		if err != nil {
			return Packed{}, err
		}
		j.findings, packed.Warnings = append(j.findings, findings...), append(packed.Warnings, warnings...)
	}
	return packed, j.findings.Unwaived(j.Component)
}

// info tells what a stored file is.
func (p *Packer) info(entry cache.Entry) (binary.Info, error) {
	if entry.Kind != cache.File {
		return binary.Info{}, nil
	}
	return p.infos.Do(entry.Digest, func() (binary.Info, error) {
		if err := p.Store.Check(entry.Blob); err != nil {
			return binary.Info{}, err
		}
		file, err := os.Open(p.Store.Path(entry.Blob))
		if err != nil {
			return binary.Info{}, err
		}
		info, err := binary.Read(file, entry.Size)
		return info, errors.Join(err, file.Close())
	})
}
