package toolchains

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// Root is a file system made of Debian packages, in layers. Each layer holds what
// one more set of needs adds, so roots share their large lower layers.
type Root struct {
	Layers []cache.Ref // lowest first

	toolchain *stacks.Toolchain
	target    stacks.Arch
	// withheld keeps packages out that the stack replaces.
	withheld        withholding
	native, foreign []stacks.Word // all wants so far
	members         []member      // of all layers, lowest first
}

// member is a package in a root.
type member struct {
	*debian.Package
	foreign bool // for the target, where that is not the build machine
	// twin marks a foreign package that the root also has for the build machine.
	twin     bool
	withheld bool
}

type withholding int

const (
	withholdNone withholding = iota
	// withholdDev leaves libraries in, since the compilers may need them to run.
	withholdDev
	withholdAll
)

type rootID struct {
	parent    *Root
	toolchain *stacks.Toolchain
	target    stacks.Arch
	withheld  withholding
	// The names, one to a line.
	tools, libraries string
}

// chain returns the root with one layer for each set of needs.
func (s *Set) chain(t *stacks.Toolchain, target stacks.Arch, withheld withholding, layers ...stacks.Needs) (*Root, error) {
	installed, err := s.imageNeeds(t, target)
	if err != nil {
		return nil, err
	}
	var root *Root
	for _, needs := range append([]stacks.Needs{installed}, layers...) {
		id := rootID{root, t, target, withheld, strings.Join(stacks.Texts(needs.Tools), "\n"), strings.Join(stacks.Texts(needs.Libraries), "\n")}
		root, err = s.roots.Do(id, func() (*Root, error) {
			parent := id.parent
			if parent == nil {
				parent = &Root{toolchain: t, target: target, withheld: withheld}
			}
			return s.extend(parent, needs)
		})
		if err != nil {
			return nil, err
		}
	}
	return root, nil
}

func (s *Set) extend(parent *Root, needs stacks.Needs) (*Root, error) {
	if len(needs.Tools)+len(needs.Libraries) == 0 {
		return parent, nil
	}
	root := *parent
	root.native, root.foreign = slices.Concat(parent.native, needs.Tools), slices.Clip(parent.foreign)
	for _, library := range needs.Libraries {
		if native, err := s.runsNatively(&root, library.Text); err != nil {
			return nil, err
		} else if native {
			root.native = append(root.native, library)
		} else {
			root.foreign = append(root.foreign, library)
		}
	}

	type place struct {
		name    string
		foreign bool
	}
	present := map[place]bool{}
	for _, m := range parent.members {
		present[place{m.Name, m.foreign}] = true
	}
	var added []member
	problems := s.stack.NewProblems()
	add := func(arch stacks.Arch, wants []stacks.Word, before int) error {
		if len(wants) == before {
			return nil
		}
		packages, err := s.resolve(root.toolchain, arch, wants)
		for _, p := range packages {
			m := member{Package: p, foreign: arch != s.machine}
			m.twin = m.foreign && present[place{p.Name, false}]
			m.withheld = s.replaced[p.Name] && (root.withheld == withholdAll || root.withheld == withholdDev && strings.HasSuffix(p.Name, "-dev"))
			if !present[place{p.Name, m.foreign}] {
				present[place{p.Name, m.foreign}] = true
				added = append(added, m)
			}
		}
		return problems.Absorb(err)
	}
	if err := add(s.machine, root.native, len(parent.native)); err != nil {
		return nil, err
	}
	if err := add(root.target, root.foreign, len(parent.foreign)); err != nil {
		return nil, err
	}
	if len(added) > 0 {
		root.members = slices.Concat(parent.members, added)
		root.Layers = append(slices.Clip(parent.Layers), s.layer(parent, &root))
	}
	return &root, problems.Err()
}

// restore returns a root that has these packages, even if they were withheld.
func (s *Set) restore(parent *Root, names []string) (*Root, error) {
	var restored []member
	for _, m := range parent.members {
		if m.withheld && slices.Contains(names, m.Name) {
			m.withheld = false
			restored = append(restored, m)
		}
	}
	if len(restored) == 0 {
		return parent, nil
	}
	return s.roots.Do(rootID{parent: parent, tools: fmt.Sprint(names)}, func() (*Root, error) {
		root := *parent
		root.members = slices.Concat(parent.members, restored)
		root.Layers = append(slices.Clip(parent.Layers), s.layer(parent, &root))
		return &root, nil
	})
}

// runsNatively reports whether a want for the target is met by the build
// machine's package, as apt does with a program that any arch may call.
func (s *Set) runsNatively(root *Root, want string) (bool, error) {
	if root.target == s.machine {
		return true, nil
	}
	name, _, _ := strings.Cut(want, " ")
	name = strings.TrimSuffix(name, ":any")
	p, err := s.lookup(root.toolchain, root.target, name)
	isProgram := p != nil && !strings.HasPrefix(name, "lib") && (p.MultiArch == "foreign" || p.MultiArch == "allowed")
	return isProgram, err
}

// layer returns what root adds to parent.
func (s *Set) layer(parent, root *Root) cache.Ref {
	key := cache.NewKey("layers").Add("rules", layerRules)
	if n := len(parent.Layers); n > 0 {
		key.Add("on", parent.Layers[n-1].ID.String())
	}
	for _, m := range root.members[len(parent.members):] {
		key.Add("package", m.Name, m.SHA256.String(), fmt.Sprint(m.foreign, m.twin, m.withheld))
	}
	load := sync.OnceValues(func() (cache.Tree, error) {
		return s.options.Store.TreeFor(key, func() (cache.Tree, error) { return s.assemble(root, len(parent.members)) })
	})
	return cache.Ref{ID: key.ID(), Load: func(context.Context) (cache.Tree, error) { return load() }}
}

// ID identifies the root: each layer's covers those below it.
func (r *Root) ID() cache.Digest { return r.Layers[len(r.Layers)-1].ID }

// find returns the first package of the build machine that match accepts.
func (r *Root) find(match func(name string) bool) (*debian.Package, bool) {
	i := slices.IndexFunc(r.members, func(m member) bool { return !m.foreign && match(m.Name) })
	if i < 0 {
		return nil, false
	}
	return r.members[i].Package, true
}
