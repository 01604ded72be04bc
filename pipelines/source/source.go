// Package source turns a component's source block into a tree in the store:
// a folder on disk, an archive, a git commit or a Debian source package.
//
// Patches are not applied here. The build step applies those that a Debian
// source's debian/patches/series names, and then the local ones.
package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
	"example.org/stackbuild/toolchains/download"
)

// Pin is what the lock says of a git or Debian source. It is zero for the others.
type Pin struct {
	Commit     string
	Repository debian.Repository
	Debian     debian.SourcePackage
}

// Source is what a build step starts from.
type Source struct {
	Tree    cache.Ref
	Patches []Patch // the local ones, in order
	Subdir  string  // where in the tree the build starts; empty for its top
}

// Patch is a local patch file.
type Patch struct {
	Name string
	Blob cache.Blob
}

// Fetcher opens the sources of one stack. It reads each of them once, and is
// safe for concurrent use.
type Fetcher struct {
	Stack   *stacks.Stack
	Store   *cache.Store
	Client  *download.Client
	Archive *debian.Archive
	// Skip holds the absolute folders that no source includes: dist and the cache.
	Skip []string

	placesOnce sync.Once
	places     places
	folders    cache.Once[string, *folder]
	trees      cache.Once[cache.Digest, cache.Tree]
	patches    cache.Once[string, cache.Blob]
}

// Open identifies a source without using the network. Whatever has to be
// downloaded or unpacked waits until the tree is loaded.
func (f *Fetcher) Open(ctx context.Context, src stacks.Source, pin Pin) (Source, error) {
	var opened Source
	var err error
	switch src.Kind {
	case stacks.FromPath:
		opened.Tree, err = f.openFolder(ctx, src)
	case stacks.FromURL:
		opened.Tree = f.openURL(src)
	case stacks.FromGit:
		opened.Tree, err = f.openGit(src, pin.Commit)
	case stacks.FromDebian:
		opened.Tree, err = f.openDebian(src, pin)
	default:
		err = fmt.Errorf("%q is not a kind of source", src.Kind)
	}
	if err != nil {
		return Source{}, err
	}
	for _, file := range src.Patches {
		blob, err := f.patches.Do(file.Text, func() (cache.Blob, error) { return f.addPatch(file.Text) })
		if err != nil {
			return Source{}, f.Stack.Problem(file.Range, "Unreadable patch", "%v. Make the file readable, or remove it from patches.", err)
		}
		opened.Patches = append(opened.Patches, Patch{Name: filepath.Base(file.Text), Blob: blob})
	}
	if opened.Subdir = subdirOf(src); opened.Subdir != "" && src.Kind != stacks.FromPath {
		opened.Tree = f.checkingSubdir(src, opened.Tree)
	}
	return opened, nil
}

// lazyTree stands for a tree that is made on first use and then kept in the store.
func (f *Fetcher) lazyTree(key *cache.Key, build func(context.Context) (cache.Tree, error)) cache.Ref {
	id := key.ID()
	return cache.Ref{ID: id, Load: func(ctx context.Context) (cache.Tree, error) {
		return f.trees.Do(id, func() (cache.Tree, error) {
			return f.Store.TreeFor(key, func() (cache.Tree, error) { return build(ctx) })
		})
	}}
}

func notLocked(what string) error {
	return fmt.Errorf("the lock does not pin %s; run: stackbuild lock", what)
}

// addPatch drops the file's mode, which is no reason to rebuild.
func (f *Fetcher) addPatch(path string) (cache.Blob, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return cache.Blob{}, err
	}
	return f.Store.AddBytes(content, false)
}
