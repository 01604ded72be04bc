package pipelines

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// LocalFiles returns all that the stack reads from this machine, by absolute path
// less its first slash. A copy of them builds the same packages.
func (p *Pipeline) LocalFiles(ctx context.Context) (cache.Tree, error) {
	s := p.Matrix.Stack
	var entries []cache.Entry
	add := func(place string, tree cache.Tree) error {
		place, err := filepath.Abs(place)
		if err == nil {
			entries = append(entries, tree.Under(place[1:])...)
		}
		return err
	}
	files := slices.Concat(s.Files, []string{s.LockPath()}, stacks.Texts(s.LicenseFiles))
	for _, t := range s.Toolchains {
		for _, repository := range t.Repositories {
			files = append(files, repository.KeyFile.Text)
		}
	}
	seen := map[string]bool{}
	for _, cell := range p.Matrix.Cells {
		files = append(files, stacks.Texts(cell.Source.Patches)...)
		place := cell.Source.Location.Text
		isRepository := cell.Source.Kind == stacks.FromGit && !strings.Contains(cell.Source.Written, ":")
		if !isRepository && (cell.Source.Kind != stacks.FromPath || seen[place]) {
			continue
		}
		inputs, err := p.inputs(ctx, cell, nil)
		if err != nil {
			return nil, err
		}
		tree, err := inputs.Source.Tree.Load(ctx)
		if isRepository {
			tree = nil // Its commit is in the store now, so only its folder has to exist.
		} else {
			seen[place] = true
		}
		if err := errors.Join(err, add(place, append(cache.Tree{{Kind: cache.EmptyDir}}, tree...))); err != nil {
			return nil, err
		}
	}
	slices.Sort(files)
	for _, file := range slices.DeleteFunc(slices.Compact(files), func(file string) bool { return file == "" }) {
		blob, err := p.store.AddFile(file)
		if err := errors.Join(err, add(file, cache.Tree{{Blob: blob}})); err != nil {
			return nil, err
		}
	}
	// A link that other inputs are reached through becomes a folder.
	dirs := cache.Tree(entries).Dirs()
	return cache.NewTree(slices.DeleteFunc(entries, func(e cache.Entry) bool {
		_, isDir := slices.BinarySearch(dirs, e.Path)
		return isDir && e.Kind == cache.Symlink
	}))
}
