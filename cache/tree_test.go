package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSavedTreeComesBack(t *testing.T) {
	store := openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		tree := drawTree(t, store)
		digest, err := store.SaveTree(tree)
		must(t, err)
		got, found := store.Tree(digest)
		if !found || digest != tree.Digest() {
			t.Fatalf("found: %t, under %s for %s", found, digest, tree.Digest())
		}
		sameTree(t, got, tree)
	})
}

func TestTreeIgnoresOrderAndPlace(t *testing.T) {
	store := openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		tree, dir := drawTree(t, store), anyPath.Draw(t, "folder")
		shuffled, err := NewTree(rapid.Permutation(tree).Draw(t, "order"))
		must(t, err)
		sameTree(t, shuffled, tree)
		sameTree(t, tree.Under(dir).Sub(dir), tree)
	})
}

func TestDigestSeesEveryChange(t *testing.T) {
	store := openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		tree := drawTree(t, store)
		for i, entry := range tree {
			changes := []func(*Entry){func(e *Entry) { e.Path += "x" }, func(e *Entry) { e.Kind = (e.Kind + 1) % 3 }}
			switch entry.Kind {
			case File:
				changes = append(changes, func(e *Entry) { e.Executable = !e.Executable }, func(e *Entry) { e.Digest[31]++ })
			case Symlink:
				changes = append(changes, func(e *Entry) { e.Target += "x" })
			}
			for _, change := range changes {
				changed := slices.Clone(tree)
				if change(&changed[i]); changed.Digest() == tree.Digest() {
					t.Fatalf("%v and %v have one digest", entry, changed[i])
				}
			}
		}
	})
}

func TestFolderRoundTrip(t *testing.T) {
	store := openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		parent, err := store.TempDir()
		must(t, err)
		tree, dir := drawTree(t, store), filepath.Join(parent, "tree")
		must(t, store.Link(dir, tree))
		got, err := store.AddDir(dir)
		must(t, err)
		sameTree(t, got, tree)
	})
}

func TestAddDirTakesAnySpellingOfAFolder(t *testing.T) {
	store, dir := openStore(t, t.TempDir()), t.TempDir()
	file, err := store.TextFile("sub/file", "content", false)
	must(t, err)
	must(t, store.Link(dir+"/tree", Tree{file}))
	must(t, os.Symlink("tree", dir+"/link"))
	t.Chdir(dir + "/tree")
	for _, spelling := range []string{".", "../tree/", "./../tree", dir + "//tree", dir + "/link"} {
		if got, err := store.AddDir(spelling); err != nil || !slices.Equal(got, Tree{file}) {
			t.Errorf("%s gave %v, %v", spelling, got, err)
		}
	}
	if got, err := store.AddDir("sub/file"); err == nil {
		t.Errorf("a file gave %v", got)
	}
}

func TestRealPathStaysInTheTree(t *testing.T) {
	tree, err := NewTree([]Entry{
		{Path: "lib", Kind: Symlink, Target: "usr/lib"},
		{Path: "usr/lib/absolute", Kind: Symlink, Target: "/etc/file"},
		{Path: "usr/lib/up", Kind: Symlink, Target: "../../../../etc"},
		{Path: "loop", Kind: Symlink, Target: "loop"},
	})
	must(t, err)
	for name, want := range map[string]string{
		"lib/absolute": "etc/file", "/lib/up/file": "etc/file", "lib/../bin": "usr/bin", "../..": ".", "loop/file": ".",
	} {
		if got := tree.RealPath(name); got != want {
			t.Errorf("%s leads to %s, want %s", name, got, want)
		}
	}
}
