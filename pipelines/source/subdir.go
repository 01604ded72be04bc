package source

import (
	"context"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

func subdirOf(src stacks.Source) string {
	if src.Subdir.Text == "." {
		return ""
	}
	return src.Subdir.Text
}

// checkingSubdir defers the check until the tree is at hand. The result has an ID
// of its own, because callers load only one of the references that share an ID.
func (f *Fetcher) checkingSubdir(src stacks.Source, ref cache.Ref) cache.Ref {
	id := cache.NewKey("subdir").Add("source", ref.ID.String()).Add("subdir", src.Subdir.Text).ID()
	return cache.Ref{ID: id, Load: func(ctx context.Context) (cache.Tree, error) {
		tree, err := ref.Load(ctx)
		if err != nil {
			return nil, err
		}
		return tree, f.checkSubdir(src, tree)
	}}
}

// checkSubdir reports a subdir that is not a folder of the tree.
func (f *Fetcher) checkSubdir(src stacks.Source, tree cache.Tree) error {
	subdir := subdirOf(src)
	if subdir == "" {
		return nil
	}
	target := tree.RealPath(subdir)
	if entry, _ := tree.Lookup(target); entry.Kind == cache.EmptyDir || len(tree.Below(target)) > 0 {
		return nil
	}
	dirs := tree.Dirs()
	// An archive's top folder is gone by now, but people copy it from a listing.
	if i := slices.IndexFunc(dirs, func(dir string) bool { return path.Base(dir) == path.Base(subdir) }); i >= 0 {
		return f.Stack.Problem(src.Subdir.Range, "No such subdir", "The source has no folder %q. Did you mean %q?", subdir, dirs[i])
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return strings.Count(dir, "/") > strings.Count(subdir, "/") })
	return f.Stack.Problem(src.Subdir.Range, "No such subdir", "The source has no folder %q. %s", subdir, stacks.Suggest(subdir, dirs))
}
