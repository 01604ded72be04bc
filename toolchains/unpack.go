package toolchains

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// layerRules changes with the code in this file and in configure.go, since that
// decides what a layer holds.
const layerRules = "1"

// unused matches what no step reads: it would only cost time and space.
var unused = regexp.MustCompile(`^usr/share/(man|info|locale|lintian)/|^usr/share/go-[^/]+/(test|api|misc|src/cmd|src/.*/testdata)/|^usr/share/go-.*_test\.go$` +
	`|^usr/lib/go-[^/]+/pkg/tool/[^/]+/(cover|doc|fix|objdump|pprof|trace|vet)$`)

// worthKeeping keeps licences and the links that lead to them, but no other documents.
func worthKeeping(name string) bool {
	if rest, ok := strings.CutPrefix(name, "usr/share/doc/"); ok {
		return !strings.Contains(rest, "/") || path.Base(rest) == "copyright"
	}
	if emulated, ok := strings.CutPrefix(name, "usr/bin/qemu-"); ok {
		return emulated == stacks.AMD64.GNU() || emulated == stacks.ARM64.GNU()
	}
	return !unused.MatchString(name)
}

type unpacked struct{ Control, Data cache.Digest }

// unpack returns a package's files, with /bin and /lib merged into /usr.
func (s *Set) unpack(t *stacks.Toolchain, p *debian.Package) (debian.Contents, error) {
	return s.contents.Do(p.SHA256, func() (debian.Contents, error) {
		if p.Repository == fromImage {
			return s.imageContents(t, p)
		}
		store := s.options.Store
		key := cache.NewKey("packages").Add("rules", layerRules).Add("sha256", p.SHA256.String())
		if saved, ok := cache.Recall[unpacked](store, key); ok {
			control, hasControl := store.Tree(saved.Control)
			if data, hasData := store.Tree(saved.Data); hasControl && hasData {
				return debian.Contents{Control: control, Data: data}, nil
			}
		}
		contents, err := s.download(t, p)
		if err != nil {
			return contents, fmt.Errorf("%s %s: %w", p.Name, p.Version, err)
		}
		var saved unpacked
		if saved.Control, err = store.SaveTree(contents.Control); err != nil {
			return contents, err
		}
		if saved.Data, err = store.SaveTree(contents.Data); err != nil {
			return contents, err
		}
		return contents, cache.Remember(store, key, saved)
	})
}

func (s *Set) download(t *stacks.Toolchain, p *debian.Package) (contents debian.Contents, err error) {
	repository, err := s.repository(t, p.Repository)
	if err != nil {
		return contents, err
	}
	blob, err := s.options.Archive.Fetch(s.ctx, repository, p.File, p.Date)
	if err != nil {
		return contents, err
	}
	s.unpackers <- struct{}{}
	defer func() { <-s.unpackers }()
	file, err := s.options.Store.Open(blob)
	if err != nil {
		return contents, err
	}
	defer file.Close()
	if contents, err = debian.Unpack(s.options.Store, interruptible{s.ctx, file}, worthKeeping); err != nil {
		return contents, err
	}
	contents.Data, err = mergeUsr(contents.Data)
	return contents, err
}

// unpackAll returns the contents of the members, in their order.
func (s *Set) unpackAll(t *stacks.Toolchain, members []member) ([]debian.Contents, error) {
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	// The largest go first, or one of them would be left to run alone at the end.
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(members[b].Size, members[a].Size) })
	contents := make([]debian.Contents, len(members))
	group, failed := errgroup.WithContext(s.ctx)
	group.SetLimit(8 + cap(s.unpackers))
	for _, i := range order {
		group.Go(func() (err error) {
			if err = failed.Err(); err == nil {
				contents[i], err = s.unpack(t, members[i].Package)
			}
			return err
		})
	}
	return contents, group.Wait()
}
