package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"
)

// Each Store has locks of its own, so several on one folder act as processes do.
func TestRunsShareOneFolder(t *testing.T) {
	source, dir := openStore(t, t.TempDir()), t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		want := drawTree(t, source)
		var archive bytes.Buffer
		must(t, source.WriteTar(&archive, want, TarOptions{ModTime: FileTime}))
		use := func(store *Store) error {
			tree, err := store.TreeFor(NewKey("trees").Add("digest", want.Digest().String()), func() (Tree, error) {
				return store.AddTar(bytes.NewReader(archive.Bytes()), nil)
			})
			if err != nil {
				return err
			}
			checkout, err := store.Checkout(context.Background(), tree.Ref())
			if err != nil {
				return err
			}
			if got, err := store.AddDir(checkout); err != nil || !slices.Equal(got, want) {
				return errors.Join(err, fmt.Errorf("the checkout holds %v, want %v", got, want))
			}
			return nil
		}
		var runs errgroup.Group
		for range 3 {
			store, err := Open(dir)
			must(t, err)
			runs.Go(func() error {
				var steps errgroup.Group
				steps.Go(func() error { return use(store) })
				return errors.Join(use(store), steps.Wait(), store.Close())
			})
		}
		must(t, runs.Wait())
		if left, err := os.ReadDir(dir + "/v1/scratch"); err != nil || len(left) > 0 {
			t.Fatalf("scratch space holds %v: %v", left, err)
		}
	})
}

func TestOnceComputesEachKeyOnce(t *testing.T) {
	var once Once[int, int]
	var computed atomic.Int32
	var group errgroup.Group
	results := make([]int, 60)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = once.Do(i%3, func() (int, error) {
				computed.Add(1)
				return i % 3, nil
			})
			return err
		})
	}
	must(t, group.Wait())
	if computed.Load() != 3 || !slices.Equal(results, slices.Repeat([]int{0, 1, 2}, 20)) {
		t.Errorf("%d computations gave %v", computed.Load(), results)
	}
}
