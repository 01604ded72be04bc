package source

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// folder is a source on disk, as it was when it was first opened.
type folder struct {
	tree cache.Tree
	ref  cache.Ref
}

func (f *Fetcher) openFolder(ctx context.Context, src stacks.Source) (cache.Ref, error) {
	read, err := f.folders.Do(fmt.Sprint(src.Unfiltered, src.Location.Text), func() (*folder, error) {
		return f.readFolder(ctx, realPath(src.Location.Text), src.Unfiltered)
	})
	if err != nil {
		return cache.Ref{}, err
	}
	return read.ref, f.checkSubdir(src, read.tree)
}

func (f *Fetcher) readFolder(ctx context.Context, dir string, unfiltered bool) (*folder, error) {
	f.placesOnce.Do(func() { f.places = findPlaces(f.Stack, f.Skip) })
	started := time.Now()
	files, err := scan(ctx, dir, f.places, unfiltered)
	if err != nil {
		return nil, err
	}

	known := recallIndex(f.Store, dir)
	fresh := index{tree: make(cache.Tree, len(files)), stamps: make([]byte, 0, len(files)*stampSize)}
	for i, file := range files {
		entry, unchanged := known.lookup(file)
		if !unchanged {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if entry, err = file.add(f.Store, dir); err != nil {
				return nil, unreadable(err)
			}
		}
		fresh.tree[i], fresh.stamps = entry, file.stamp.appendIfSettled(fresh.stamps, started)
	}
	if fresh.digest = known.digest; !fresh.equal(known) {
		if err := fresh.save(f.Store, dir); err != nil {
			return nil, err
		}
	}

	restore := sync.OnceValue(func() error { return restoreBlobs(f.Store, dir, fresh.tree) })
	load := func(context.Context) (cache.Tree, error) { return fresh.tree, restore() }
	return &folder{tree: fresh.tree, ref: cache.Ref{ID: fresh.digest, Load: load}}, nil
}

// restoreBlobs reads again what has left the store since the index was written.
func restoreBlobs(store *cache.Store, dir string, tree cache.Tree) error {
	for _, entry := range tree {
		if entry.Kind != cache.File || store.Has(entry.Blob) {
			continue
		}
		path := filepath.Join(dir, entry.Path)
		blob, err := store.AddFile(path)
		if err != nil {
			return fmt.Errorf("a source file could be read when this run began, but no longer: %w; run the command again", err)
		} else if blob != entry.Blob {
			return fmt.Errorf("%s changed during this run; run the command again", path)
		}
	}
	return nil
}

func unreadable(err error) error {
	return fmt.Errorf("reading the source: %w; if the build does not need it, name it in .gitignore", err)
}
