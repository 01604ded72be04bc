// Package tune joins the builds of a tuned component into one installed tree, with
// the selector that chooses among them on the user's machine.
package tune

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-tune/plan"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// Built is a candidate's finished build.
type Built struct {
	stacks.Candidate
	Files, Debug cache.Tree
}

func (b Built) name() string {
	if b.CPU == stacks.Baseline {
		return b.Setting.Name
	}
	return b.Setting.Name + ",cpu=" + string(b.CPU)
}

type assembly struct {
	store  *cache.Store
	builds []Built
	base   Built // the default
	tuning *stacks.Tuning
	dir    string // the tuning folder, below the root folder

	plan    plan.Plan
	entries []cache.Entry
	sonames []string // of the tuned libraries
}

// Assemble returns the default's files, in which each library that differs between
// the candidates has become a link through the tuning folder; and their debug information.
func Assemble(ctx context.Context, runner *step.Runner, s *stacks.Stack, builds []Built) (files, debug cache.Tree, err error) {
	c := builds[0].Component
	a := &assembly{store: runner.Store, builds: builds, tuning: c.Tuning}
	a.base = builds[slices.IndexFunc(builds, func(b Built) bool { return b.name() == c.Tuning.Default.Name })]
	a.dir = path.Join(a.base.Dirs.Lib, c.TuningDir())[1:]
	if err := a.addLibraries(); err != nil {
		return nil, nil, err
	}
	if err := errors.Join(a.addProgram("benchmark", c.Tuning.Benchmark[0]), a.addProgram("check", c.Tuning.Check[0]), a.addPlan(s)); err != nil {
		return nil, nil, err
	}
	selector, err := runner.Program(plan.Selector, a.base.Machine).Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	a.link(path.Join(a.base.Dirs.Bin, c.PackageName+"-tune")[1:], plan.Selector)
	a.link(path.Join(a.dir, plan.Active), a.base.name())
	if files, err = cache.NewTree(a.base.Files, selector.Under(a.dir), a.entries); err != nil {
		return nil, nil, err
	}
	for _, b := range builds {
		debug = append(debug, b.Debug...)
	}
	debug, err = cache.NewTree(debug)
	return files, debug, err
}

// link makes a path lead to one in the tuning folder.
func (a *assembly) link(at string, to ...string) {
	target, _ := filepath.Rel(path.Dir(at), path.Join(a.dir, path.Join(to...))) // Both start at the root folder.
	a.entries = append(a.entries, cache.Entry{Path: at, Kind: cache.Symlink, Target: target})
}

// copy puts a candidate's file into a folder of its own.
func (a *assembly) copy(b Built, name, dir string) {
	entry, _ := b.Files.Resolve(name)
	entry.Path = path.Join(a.dir, b.name(), dir, path.Base(name))
	a.entries = append(a.entries, entry)
}

func (a *assembly) varies(entry cache.Entry) bool {
	return slices.ContainsFunc(a.builds, func(b Built) bool {
		other, _ := b.Files.Lookup(entry.Path)
		return other != entry
	})
}

func (a *assembly) info(entry cache.Entry) (binary.Info, error) {
	if entry.Kind != cache.File {
		return binary.Info{}, nil
	}
	file, err := os.Open(a.store.Path(entry.Blob))
	if err != nil {
		return binary.Info{}, err
	}
	defer file.Close()
	return binary.Read(file, entry.Size)
}

func (a *assembly) addLibraries() error {
	for _, b := range a.builds {
		if !slices.EqualFunc(b.Files, a.base.Files, func(x, y cache.Entry) bool { return x.Path == y.Path && x.Kind == y.Kind }) {
			return fmt.Errorf("the candidates %s and %s install different sets of files. Keep the tune parameters out of the files' names", a.base.name(), b.name())
		}
	}
	for _, entry := range a.base.Files.Filter(a.varies) {
		info, err := a.info(entry)
		name := path.Base(entry.Path)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case info.Kind == binary.Program:
			continue // Users get the default's.
		case info.Kind != binary.Library && info.Kind != binary.Archive || path.Dir(entry.Path) != path.Dir(a.dir):
			return fmt.Errorf("%s differs between the candidates, but only the libraries in $LIBDIR are switched. Keep the tune parameters out of it", name)
		}
		a.plan.Libraries = append(a.plan.Libraries, name)
		a.link(entry.Path, plan.Active, name)
		for _, b := range a.builds {
			a.copy(b, entry.Path, "")
		}
		if info.Kind == binary.Library {
			a.addSONAME(name, info.SONAME)
		}
	}
	if len(a.plan.Libraries) == 0 {
		return errors.New("no library differs between the candidates. Pass the parameters to the build, as in -DBLOCK=${tune.block}")
	}
	return nil
}

// addSONAME lets the loader find each candidate in its own folder.
func (a *assembly) addSONAME(name, soname string) {
	if a.sonames = append(a.sonames, name, soname); soname == "" || soname == name {
		return
	}
	a.link(path.Join(path.Dir(a.dir), soname), plan.Active, soname)
	a.plan.Libraries = append(a.plan.Libraries, soname)
	for _, b := range a.builds {
		a.link(path.Join(a.dir, b.name(), soname), b.name(), name)
	}
}

// addProgram ships a program once if it loads a tuned library, and else each candidate's own.
func (a *assembly) addProgram(purpose, name string) error {
	installed := path.Join(a.base.Dirs.Bin, name)[1:]
	entry, _ := a.base.Files.Resolve(installed)
	info, err := a.info(entry)
	if err != nil || info.Kind != binary.Program {
		return fmt.Errorf("the %s %q is not a compiled program in $BINDIR. Install it there", purpose, name)
	}
	loads := slices.ContainsFunc(info.Needed, func(soname string) bool { return slices.Contains(a.sonames, soname) })
	if !loads && !a.varies(entry) {
		return fmt.Errorf("the %s %q is the same for all candidates, and loads no tuned library. Link it against one", purpose, name)
	}
	for _, b := range a.builds {
		if !loads || b.Cell == a.base.Cell {
			a.copy(b, installed, plan.Programs)
		}
	}
	// One file cannot have its debug symbols in two packages. In conda it has none
	// there, and a run path that starts from its real place.
	if a.base.Layout.Base != stacks.BaseConda {
		a.link(entry.Path, a.base.name(), plan.Programs, name)
	}
	return nil
}

func (a *assembly) addPlan(s *stacks.Stack) error {
	p, content := a.plan, cache.NewKey("candidates")
	p.Default, p.Benchmark, p.Check, p.Budget = a.base.name(), a.tuning.Benchmark, a.tuning.Check, a.tuning.Budget
	p.LibraryPath = []string{".."}
	// Copies for other arches and layouts may be installed beside this one.
	p.State = fmt.Sprintf("/var/lib/%s/%s-%.8s.json", plan.Selector, a.base.Component.PackageName, cache.Sum([]byte(a.dir+a.base.Machine.GNU())))
	if a.base.Layout.Base == stacks.BaseConda {
		p.State, p.LibraryPath = "state.json", append(p.LibraryPath, path.Join("../..", s.BundleDir()))
	}
	for _, b := range a.builds {
		place := []int{slices.Index(s.Targets.CPU, b.CPU) + 1}
		for i, parameter := range a.tuning.Parameters {
			place = append(place, slices.Index(parameter.Values, b.Setting.Values[i]))
		}
		p.Candidates = append(p.Candidates, plan.Candidate{Name: b.name(), CPU: b.CPU.String(), Place: place, WorkingSet: b.Setting.WorkingSet})
		content.Add(b.name(), b.Files.Digest().String())
	}
	p.Content = content.ID().String()
	text, err := json.Marshal(p)
	if err != nil {
		return err
	}
	entry, err := a.store.TextFile(path.Join(a.dir, plan.File), string(text)+"\n", false)
	a.entries = append(a.entries, entry)
	return err
}
