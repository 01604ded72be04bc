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
)

// Pin is what the lock says of a git or Debian source. It is zero for the others.
type Pin struct {
	Commit string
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
	Stack *stacks.Stack
	Store *cache.Store
	// Skip holds the absolute folders that no source includes: dist and the cache.
	Skip []string

	placesOnce sync.Once
	places     places
	folders    cache.Once[string, *folder]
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
	opened.Subdir = subdirOf(src)
	return opened, nil
}

// addPatch drops the file's mode, which is no reason to rebuild.
func (f *Fetcher) addPatch(path string) (cache.Blob, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return cache.Blob{}, err
	}
	return f.Store.AddBytes(content, false)
}
