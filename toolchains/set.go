package toolchains

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// Set is the toolchains of a matrix, pinned. Asking for a root resolves it, which
// is quick; nothing is downloaded until one of its layers is loaded.
type Set struct {
	Lock *Lock

	ctx     context.Context // of the run; it ends lazy work that several steps share
	matrix  *stacks.Matrix
	stack   *stacks.Stack
	machine stacks.Arch
	options Options
	// online lets the archive's index stand behind the lock.
	online bool
	// replaced holds the Debian packages that the stack's own take the place of.
	replaced map[string]bool
	// outdated holds the packages of images that the archive's may take the place of.
	outdated map[cache.Digest]bool

	images     cache.Once[string, cache.Tree]
	installed  cache.Once[string, []*debian.Package]
	universes  cache.Once[string, *debian.Universe]
	needs      cache.Once[aimed, []stacks.Needs]
	roots      cache.Once[rootID, *Root]
	contents   cache.Once[cache.Digest, debian.Contents]
	catalogues cache.Once[catalogueID, *Catalogue]
	unpackers  chan struct{}

	mu      sync.Mutex
	used    map[*debian.Package]map[string]bool // the lists that each is used from
	commits map[pinnedCommit]string
	sources map[[2]string]debian.SourcePackage // by suite and name
}

func newSet(ctx context.Context, m *stacks.Matrix, options Options, lock *Lock, online bool) *Set {
	s := &Set{
		Lock: lock, ctx: ctx, matrix: m, stack: m.Stack, machine: m.Machine, options: options, online: online,
		replaced: map[string]bool{}, outdated: map[cache.Digest]bool{}, unpackers: make(chan struct{}, runtime.GOMAXPROCS(0)),
		used:    map[*debian.Package]map[string]bool{},
		commits: map[pinnedCommit]string{}, sources: map[[2]string]debian.SourcePackage{},
	}
	for _, c := range m.Stack.Components {
		for _, name := range c.Replaces {
			s.replaced[name.Text] = true
		}
	}
	return s
}

// Machine returns the arch of the machine that builds.
func (s *Set) Machine() stacks.Arch { return s.machine }

func (s *Set) repository(t *stacks.Toolchain, name string) (debian.Repository, error) {
	i := slices.IndexFunc(t.Repositories, func(r stacks.Repository) bool { return r.Name == name })
	if i < 0 {
		return debian.Repository{}, s.stack.Problem(t.Range, "Missing repository", "The lock names a repository that toolchain %q lacks. Run `stackbuild lock --update`.", t.Name)
	}
	r := t.Repositories[i]
	repository := debian.Repository{Name: r.Name, URL: r.URL, Suite: r.Suite, Areas: r.Areas}
	var err error
	if r.Name != "" {
		repository.Key, err = os.ReadFile(r.KeyFile.Text)
	}
	return repository, err
}

// DebianRepository returns the part of Debian's own archive that a toolchain uses.
func (s *Set) DebianRepository(t *stacks.Toolchain) (debian.Repository, error) {
	return s.repository(t, "")
}

func (s *Set) universe(t *stacks.Toolchain, arch stacks.Arch) (*debian.Universe, error) {
	list := listName(t, arch)
	return s.universes.Do(list, func() (*debian.Universe, error) {
		indexes, err := s.indexes(t, arch)
		if err != nil {
			return nil, err
		}
		installed, err := s.imageTier(t, arch, indexes)
		return debian.NewUniverse(append([][]*debian.Package{s.Lock.packages(list), installed}, indexes...)...), err
	})
}

// indexes returns what each repository has now, or nothing unless the set is online.
func (s *Set) indexes(t *stacks.Toolchain, arch stacks.Arch) ([][]*debian.Package, error) {
	if !s.online {
		return nil, nil
	}
	var indexes [][]*debian.Package
	// An extra repository is named for what it has, so it goes before Debian's.
	for _, r := range slices.Backward(t.Repositories) {
		repository, err := s.repository(t, r.Name)
		if err != nil {
			return nil, err
		}
		index, err := s.options.Archive.Index(s.ctx, repository, string(arch))
		if err != nil {
			return nil, fmt.Errorf("toolchain %q (%s:%d): %w", t.Name, t.Range.Filename, t.Range.Start.Line, err)
		}
		indexes = append(indexes, index)
	}
	return indexes, nil
}

func (s *Set) markUsed(t *stacks.Toolchain, arch stacks.Arch, packages ...*debian.Package) {
	list := listName(t, arch)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range packages {
		if p.Repository == fromImage {
			continue // The image's digest pins it.
		}
		if s.used[p] == nil {
			s.used[p] = map[string]bool{}
		}
		s.used[p][list] = true
	}
}

// lookup returns nil for a name that no package has.
func (s *Set) lookup(t *stacks.Toolchain, arch stacks.Arch, name string) (*debian.Package, error) {
	universe, err := s.universe(t, arch)
	if err != nil {
		return nil, err
	}
	p, found := universe.Lookup(name)
	if !found {
		return nil, nil
	}
	s.markUsed(t, arch, p)
	return p, nil
}

// resolve returns all that the wants need. A fault points at the want that causes it.
func (s *Set) resolve(t *stacks.Toolchain, arch stacks.Arch, wants []stacks.Word) ([]*debian.Package, error) {
	universe, err := s.universe(t, arch)
	if err != nil {
		return nil, err
	}
	packages, together := universe.Resolve(stacks.Texts(wants)...)
	if together == nil {
		s.markUsed(t, arch, packages...)
		return packages, nil
	}
	s.noteOutdated(together)
	problems := s.stack.NewProblems()
	for _, want := range wants {
		_, err := universe.Resolve(want.Text)
		if unknown, ok := errors.AsType[*debian.UnknownError](err); ok && len(t.Repositories) == 0 {
			problems.Add(want.Range, "Not in the image", `The image of toolchain %q has no package %q for %s. Use an image that has it, or add a source of packages, such as debian = "trixie".`, t.Name, want.Text, arch)
		} else if ok && !s.online {
			problems.Add(want.Range, "Not pinned", "the package %q for %s", want.Text, arch)
		} else if ok {
			problems.Add(want.Range, "Unknown package", "Toolchain %q has no package %q for %s. %s", t.Name, want.Text, arch, suggestion(unknown))
		} else if err != nil {
			s.uninstallable(problems, want.Range, arch, err)
		}
	}
	if problems.Err() == nil {
		s.uninstallable(problems, wants[len(wants)-1].Range, arch, together)
	}
	return nil, problems
}

func (s *Set) uninstallable(problems *stacks.Problems, at hcl.Range, arch stacks.Arch, err error) {
	cure := "Ask for other packages."
	if len(s.Lock.Packages) > 0 {
		cure = "If the archive has moved on since the lock was made, run `stackbuild lock --update`."
	}
	problems.Add(at, "Packages cannot be installed", "For %s: %s. %s", arch, strings.TrimSuffix(err.Error(), "."), cure)
}

func suggestion(unknown *debian.UnknownError) string {
	if unknown.Suggestion == "" {
		return "Check the spelling, and the toolchain's areas."
	}
	return fmt.Sprintf("Did you mean %q?", unknown.Suggestion)
}
