package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/download"
)

// openGit keys on the commit alone, which fixes the submodules too.
func (f *Fetcher) openGit(src stacks.Source, commit string) (cache.Ref, error) {
	if !commitPattern.MatchString(commit) {
		return cache.Ref{}, notLocked(withoutCredentials(src.Location.Text))
	}
	return f.commitTree(src.Location.Text, commit), nil
}

func (f *Fetcher) commitTree(url, commit string) cache.Ref {
	return f.lazyTree(cache.NewKey("sources").Add("commit", commit), func(ctx context.Context) (cache.Tree, error) {
		if f.Client.Offline && !isLocalRepository(url) {
			return nil, fmt.Errorf("commit %s of %s: %w", commit, withoutCredentials(url), download.ErrOffline)
		}
		temp, err := f.Store.TempDir()
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(temp) }() // The store clears up what is left.
		repo := gitDir(temp)
		if err := repo.fetch(ctx, url, commit); err != nil {
			return nil, err
		}
		entries, submodules, err := repo.addCommit(ctx, f.Store, commit)
		if err != nil {
			return nil, fmt.Errorf("commit %s of %s: %w", commit, withoutCredentials(url), err)
		}
		for _, module := range submodules {
			tree, err := f.submoduleTree(ctx, url, module)
			if err != nil {
				return nil, fmt.Errorf("submodule %s: %w", module.path, err)
			}
			entries = append(entries, tree.Under(module.path)...)
		}
		return cache.NewTree(entries)
	})
}

// fetch makes the repository and brings one commit into it.
func (dir gitDir) fetch(ctx context.Context, url, commit string) error {
	format := "sha1"
	if len(commit) == 2*sha256.Size {
		format = "sha256"
	}
	if _, err := dir.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return err
	}
	// Some servers give out only what a ref names, and plain file servers cannot
	// cut history short. Refs other than branches and tags can be very many.
	attempts := [][]string{
		{"--depth=1", "--", url, commit},
		{"--", url, "+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"},
		{"--", url, "+refs/*:refs/all/*"},
	}
	for i, attempt := range attempts {
		_, err := dir.run(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, attempt...)...)
		if err != nil && i > 0 {
			return unreachable(ctx, url, err)
		} else if err == nil && dir.has(ctx, commit) {
			return nil
		}
	}
	return fmt.Errorf("%s has no commit %s; if its history was rewritten, run: stackbuild lock --update", withoutCredentials(url), commit)
}

func (dir gitDir) has(ctx context.Context, commit string) bool {
	_, err := dir.run(ctx, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// isLocalRepository follows git: a colon before the first slash marks a scheme or a host.
func isLocalRepository(url string) bool {
	first, _, _ := strings.Cut(url, "/")
	return strings.HasPrefix(url, "file://") || !strings.Contains(first, ":")
}
