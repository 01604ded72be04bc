package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const megabyte = 1 << 20

// age stores a record with a megabyte of its own, last used some hours ago.
func age(t *testing.T, s *Store, kind string, hours int) *Key {
	key := NewKey(kind).Add("hours", fmt.Sprint(hours))
	remember(t, s, key, oneFile(t, s, key.ID().String()+strings.Repeat("x", megabyte)))
	then := time.Now().Add(-time.Duration(hours) * time.Hour)
	must(t, os.Chtimes(s.entryPath(kind, key.ID()), then, then))
	return key
}

func survivors(s *Store, keys ...*Key) (whole []bool) {
	for _, key := range keys {
		made, found := Recall[result](s, key)
		_, hasFiles := s.Tree(made.Files.Digest)
		whole = append(whole, found && hasFiles && s.Has(made.Log))
	}
	return whole
}

func TestPruneRemovesWhatWasUsedLeastRecently(t *testing.T) {
	s := openStore(t, t.TempDir())
	keys := []*Key{age(t, s, "steps", 1), age(t, s, "compiles", 2), age(t, s, "steps", 3), age(t, s, "layers", 4)}
	Recall[result](s, keys[3])
	freed, err := s.Prune(t.Context(), Pruning{Limit: 5 * megabyte / 2})
	must(t, err)
	if got := survivors(s, keys...); !slices.Equal(got, []bool{true, false, false, true}) || freed/megabyte != 2 {
		t.Fatalf("whole: %v; freed %d", got, freed)
	}
}

func TestDropKeepsFilesThatOthersName(t *testing.T) {
	s := openStore(t, t.TempDir())
	tree, layer := oneFile(t, s, "in both"), NewKey("layers")
	remember(t, s, stepKey, tree)
	remember(t, s, layer, tree)
	dir, err := s.Checkout(t.Context(), Ref{ID: layer.ID(), Load: tree.Ref().Load})
	must(t, err)
	compile := age(t, s, "compiles", 1)

	_, err = s.Prune(t.Context(), Pruning{Limit: NoLimit, Drop: []Group{Steps}})
	must(t, err)
	if got := survivors(s, stepKey, layer, compile); !slices.Equal(got, []bool{false, true, true}) || !holds(dir, tree) {
		t.Fatalf("whole: %v; checkout: %t", got, holds(dir, tree))
	}
	_, err = s.Prune(t.Context(), Pruning{})
	must(t, err)
	usages, err := s.Usage()
	must(t, err)
	if _, err := os.Stat(dir); err == nil || slices.ContainsFunc(usages, func(u Usage) bool { return u.Bytes > 0 }) {
		t.Fatalf("a limit of 0 left %v (the checkout: %v)", usages, err)
	}
}

func TestTrimWaitsForARunThatWritesAndIsAlone(t *testing.T) {
	dir := t.TempDir()
	first := openStore(t, dir)
	old := age(t, first, "steps", 1)
	trim := func(write bool) (freed int64) {
		s := openStore(t, dir)
		if write {
			remember(t, s, stepKey, oneFile(t, s, strings.Repeat("y", megabyte)))
		}
		freed, err := s.Trim(megabyte / 2)
		must(t, errors.Join(err, s.Close()))
		return freed
	}
	if trim(true) > 0 {
		t.Fatal("it pruned beside another run")
	}
	if must(t, first.Close()); trim(false) > 0 {
		t.Fatal("a run with nothing to do pruned")
	}
	trim(true)
	if got := survivors(openStore(t, dir), old, stepKey); !slices.Equal(got, []bool{false, true}) {
		t.Fatalf("whole: %v; want only the last run's own result, though it is over the limit", got)
	}
}

func TestPruneTakesNothingFromARun(t *testing.T) {
	dir := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	var runs, pruners sync.WaitGroup
	for range 2 {
		pruners.Go(func() {
			for ctx.Err() == nil {
				s, err := Open(dir)
				if err == nil {
					_, err = s.Prune(ctx, Pruning{Waiting: func() {}})
					err = errors.Join(err, s.Close())
				}
				if err != nil && ctx.Err() == nil {
					t.Error(err)
				}
			}
		})
	}
	for range 8 {
		runs.Go(func() {
			for range 4 {
				s := openStore(t, dir)
				tree := oneFile(t, s, "root")
				root, err := s.Checkout(ctx, tree.Ref())
				if time.Sleep(5 * time.Millisecond); err != nil || !holds(root, tree) || !s.HasAll(tree) {
					t.Errorf("a run lost its root: %v", err)
				}
				must(t, s.Close())
			}
		})
	}
	runs.Wait()
	stop()
	pruners.Wait()
}
