package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// damage does to a file what a crash, a full disk or a careless edit might.
func damage(t *rapid.T, path string) {
	content, err := os.ReadFile(path)
	must(t, err)
	switch kind := rapid.SampledFrom([]string{"flip", "cut", "grow", "remove"}).Draw(t, "damage"); {
	case kind == "remove":
		must(t, os.Remove(path))
		return
	case kind == "grow" || len(content) == 0:
		content = append(content, ' ')
	case kind == "cut":
		content = content[:rapid.IntRange(0, len(content)-1).Draw(t, "length")]
	default:
		content[rapid.IntRange(0, len(content)-1).Draw(t, "offset")] ^= 1
	}
	must(t, os.WriteFile(path, content, 0o644))
}

func TestDamagedEntryIsAMissAndIsMended(t *testing.T) {
	store := openStore(t, t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		contents := rapid.SliceOfN(rapid.String(), 1, 3).Draw(t, "contents")
		key, builds := NewKey("trees").Add("contents", contents...), 0
		get := func() Tree {
			tree, err := store.TreeFor(key, func() (tree Tree, err error) {
				builds++
				for i, content := range contents {
					file, err := store.TextFile(strings.Repeat("f", i+1), content, false)
					must(t, err)
					tree = append(tree, file)
				}
				return tree, nil
			})
			must(t, err)
			return tree
		}
		tree := get()
		record, listing := store.entryPath("trees", key.ID()), store.Path(Blob{Digest: tree.Digest()})
		damage(t, []string{record, listing, store.Path(tree[0].Blob)}[rapid.IntRange(0, 2).Draw(t, "victim")])
		builds = 0
		sameTree(t, get(), tree)
		sameTree(t, get(), tree)
		if content, err := store.Bytes(tree[0].Blob); builds != 1 || err != nil || string(content) != contents[0] {
			t.Fatalf("after %d builds the file holds %q: %v", builds, content, err)
		}
	})
}

func TestSilentDamageIsFoundOnReading(t *testing.T) {
	store := openStore(t, t.TempDir())
	blob, err := store.AddBytes([]byte("right"), false)
	must(t, err)
	must(t, errors.Join(os.WriteFile(store.Path(blob), []byte("wrong"), 0o644), stamp(store.Path(blob), blob.Mode())))
	if _, err := store.Bytes(blob); err == nil || !strings.Contains(err.Error(), "was damaged and has been dropped") || store.Has(blob) {
		t.Errorf("the error is %v; still stored: %t", err, store.Has(blob))
	}
}

func TestRecordUnderAnotherKeyIsAMiss(t *testing.T) {
	store := openStore(t, t.TempDir())
	one, other := NewKey("steps").Add("argv", "a", "b"), NewKey("steps").Add("argv", "a b")
	must(t, Remember(store, one, "result"))
	must(t, publish(store.entryPath("steps", one.ID()), store.entryPath("steps", other.ID())))
	if result, found := Recall[string](store, other); found {
		t.Errorf("recalled %q", result)
	}
}

func TestDamagedCheckoutIsReplaced(t *testing.T) {
	for name, spoil := range map[string]func(dir string) error{
		"file removed":   func(dir string) error { return os.Remove(dir + "/file") },
		"file edited":    func(dir string) error { return os.WriteFile(dir+"/file", []byte("wrong"), 0o644) },
		"folder removed": func(dir string) error { return os.Remove(dir + "/empty") },
		"link redirected": func(dir string) error {
			return errors.Join(os.Remove(dir+"/link"), os.Symlink("empty", dir+"/link"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			cacheDir := t.TempDir()
			for range 2 { // A run checks a checkout once, so the second is a new run.
				store := openStore(t, cacheDir)
				file, err := store.TextFile("file", "right", false)
				must(t, err)
				tree := Tree{{Path: "empty", Kind: EmptyDir}, file, {Path: "link", Kind: Symlink, Target: "file"}}
				dir, err := store.Checkout(context.Background(), tree.Ref())
				must(t, err)
				got, err := store.AddDir(dir)
				must(t, err)
				sameTree(t, got, tree)
				must(t, spoil(dir))
			}
		})
	}
}

func TestOnlyAbandonedScratchSpaceIsCleared(t *testing.T) {
	dir := t.TempDir()
	living := openStore(t, dir)
	inUse, err := living.TempDir()
	must(t, err)
	abandoned := living.path("scratch", "killed")
	must(t, os.MkdirAll(filepath.Join(abandoned, "closed"), 0o700))
	must(t, os.Chmod(filepath.Join(abandoned, "closed"), 0))
	_, err = openStore(t, dir).TempDir()
	must(t, err)
	must(t, os.Remove(inUse))
	if _, err := os.Stat(abandoned); !os.IsNotExist(err) {
		t.Errorf("the abandoned folder is still there: %v", err)
	}
}
