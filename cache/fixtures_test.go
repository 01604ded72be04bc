package cache

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, so that a failure repeats. -rapid.seed=0 draws new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openStore(t testing.TB, dir string) *Store {
	store, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

// The few names make paths meet often, and sort on both sides of the slash.
var (
	anyName = rapid.SampledFrom([]string{"a", "a.b", "a0", "b", "..c", " ", "größe", "caf\xe9", "new\nline", strings.Repeat("long", 40)})
	anyPath = rapid.Map(rapid.SliceOfN(anyName, 1, 3), func(names []string) string { return strings.Join(names, "/") })
)

func drawTree(t *rapid.T, store *Store) Tree {
	var tree Tree
	for _, name := range rapid.SliceOfN(anyPath, 0, 10).Draw(t, "paths") {
		entry := Entry{Path: name, Kind: rapid.SampledFrom([]Kind{File, File, Symlink, EmptyDir}).Draw(t, "kind")}
		switch entry.Kind {
		case File:
			var err error
			entry.Blob, err = store.AddBytes(rapid.SliceOf(rapid.Byte()).Draw(t, "content"), rapid.Bool().Draw(t, "executable"))
			must(t, err)
		case Symlink:
			entry.Target = rapid.SampledFrom([]string{"", "../", "/"}).Draw(t, "start") + anyPath.Draw(t, "target")
		}
		if grown, err := NewTree(tree, []Entry{entry}); err == nil {
			tree = grown
		}
	}
	return tree
}

func sameTree(t rapid.TB, got, want Tree) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got the tree\n%v\nwant\n%v", got, want)
	}
}
