package source

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// settle waits until the files just written are old enough for their stamps to count.
func settle() { time.Sleep(2 * fineTick) }

func TestFolderLeavesOutWhatIsNotSource(t *testing.T) {
	want := files{"main.c": "c", "run.sh": "#!/bin/sh", "up": "-> ..", "lib/dist/a": "a", "lib/stack.hcl": "another", "lib.c": "l"}
	p := newProject(t, files{
		"stack.hcl": `include = ["parts/*.hcl"]` + description, "parts/part.hcl": component, "stack.lock.hcl": "",
		".git/HEAD": "", "lib/.git": "gitdir: elsewhere", "dist": "-> out", "out/a.deb": "", "empty/": "",
	})
	want.writeTo(t, p.dir)
	check(t, syscall.Mkfifo(filepath.Join(p.dir, "pipe"), 0o600))
	p.cacheDir = filepath.Join(p.dir, "cache")
	p.skip = []string{filepath.Join(p.dir, "dist"), p.cacheDir}
	p.wantFiles(p.folder("."), Pin{}, want)

	link := filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(p.dir, link))
	p.wantFiles(stacks.Source{Kind: stacks.FromPath, Location: stacks.Word{Text: link}}, Pin{}, want)
}

func TestFolderIDIsItsContent(t *testing.T) {
	p := newProject(t, files{"a/x": "1", "a/d/y": "2", "a/d.c": "3", "b/x": "1", "b/d/y": "2", "b/d.c": "3", "none/": ""})
	x := filepath.Join(p.dir, "b/x")
	check(t, os.Chtimes(x, cache.FileTime, cache.FileTime))
	check(t, os.Chmod(x, 0o600))
	tree, err := p.fetcher().Store.AddDir(filepath.Join(p.dir, "a"))
	check(t, err)
	if p.id(p.folder("a"), Pin{}) != tree.Digest() || p.id(p.folder("b"), Pin{}) != tree.Digest() {
		t.Error("the ID is not the digest of the content")
	}
	if p.id(p.folder("none"), Pin{}) != cache.Tree(nil).Digest() {
		t.Error("an empty folder is not the empty tree")
	}
	check(t, os.Chmod(x, 0o700))
	if p.id(p.folder("b"), Pin{}) == tree.Digest() {
		t.Error("the executable bit did not change the ID")
	}
}

func TestEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	p := newProject(t, nil)
	for i := range 20 {
		content := files{"x": fmt.Sprintf("%02d", i)}
		content.writeTo(t, filepath.Join(p.dir, "src"))
		check(t, os.Chtimes(filepath.Join(p.dir, "src/x"), cache.FileTime, cache.FileTime))
		if i%10 == 0 {
			settle()
		}
		p.wantFiles(p.folder("src"), Pin{}, content)
	}
}

func TestRecentStampIsNotTrusted(t *testing.T) {
	scanned := time.Unix(1000, 500_000_000)
	for age, want := range map[time.Duration]bool{
		-time.Hour: false, time.Millisecond: false, time.Second: true,
		1500 * time.Millisecond: false, 2500 * time.Millisecond: true, // whole seconds, so a coarse clock
	} {
		file := scannedFile{path: "x", stamp: stamp{changed: scanned.Add(-age).UnixNano()}}
		saved := index{tree: cache.Tree{{Path: "x"}}, stamps: file.stamp.appendIfSettled(nil, scanned)}
		if _, trusted := saved.lookup(file); trusted != want {
			t.Errorf("a file of age %v is trusted: %v", age, trusted)
		}
	}
}

func TestUnchangedFolderWritesNothing(t *testing.T) {
	p := newProject(t, files{"src/a": "a", "src/d/b": "-> ../a"})
	times := func() map[string]time.Time {
		found := map[string]time.Time{}
		check(t, filepath.Walk(p.cacheDir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				found[path] = info.ModTime()
			}
			return err
		}))
		return found
	}
	settle()
	first := p.id(p.folder("src"), Pin{})
	before := times()
	if p.id(p.folder("src"), Pin{}) != first || !maps.Equal(before, times()) {
		t.Error("the second run changed the ID or the cache")
	}
}

func TestLoadRestoresLostBlobs(t *testing.T) {
	p := newProject(t, files{"src/a": "old"})
	settle()
	p.id(p.folder("src"), Pin{})
	f := p.fetcher()
	blob := cache.Blob{Digest: cache.Sum([]byte("old")), Size: 3}
	check(t, os.Remove(f.Store.Path(blob)))
	p.wantFiles(p.folder("src"), Pin{}, files{"a": "old"})

	check(t, os.Remove(f.Store.Path(blob)))
	opened, err := f.Open(t.Context(), p.folder("src"), Pin{})
	check(t, err)
	files{"src/a": "new"}.writeTo(t, p.dir)
	_, err = opened.Tree.Load(t.Context())
	wantError(t, err, "src/a changed during this run; run the command again")
}

func TestPatchesAndSubdir(t *testing.T) {
	p := newProject(t, files{"src/runtime/a": "", "z.patch": "#!first", "a.patch": "second"})
	src := p.folder("src")
	src.Subdir.Text = "runtime"
	src.Patches = []stacks.Word{{Text: filepath.Join(p.dir, "z.patch")}, {Text: filepath.Join(p.dir, "a.patch")}}
	opened, err := p.fetcher().Open(t.Context(), src, Pin{})
	check(t, err)
	want := []Patch{
		{"z.patch", cache.Blob{Digest: cache.Sum([]byte("#!first")), Size: 7}},
		{"a.patch", cache.Blob{Digest: cache.Sum([]byte("second")), Size: 6}},
	}
	if !slices.Equal(opened.Patches, want) || opened.Subdir != "runtime" {
		t.Errorf("got %+v", opened)
	}
	src.Subdir.Text = "runtme"
	p.wantProblem(src, Pin{}, `The source has no folder "runtme". Did you mean "runtime"?`)
}

// BenchmarkNothingToDo opens 500 unchanged folders of 200 files each, as a new run would.
func BenchmarkNothingToDo(b *testing.B) {
	const components, filesEach = 500, 200
	p := newProject(b, files{".git/HEAD": "", ".gitignore": "*.o\n*.pyc\n/dist/\nbuild*/\n**/CMakeFiles\n!keep.o\n"})
	content := files{".gitignore": "*.tmp\n"}
	for i := range filesEach - 1 {
		content[fmt.Sprintf("src/part%d/file%d.cpp", i%10, i)] = fmt.Sprint(i)
	}
	for i := range components {
		content.writeTo(b, filepath.Join(p.dir, fmt.Sprint("component", i)))
	}
	openAll := func() {
		f := p.fetcher()
		var group errgroup.Group
		for i := range components {
			group.Go(func() error {
				_, err := f.Open(b.Context(), p.folder(fmt.Sprint("component", i)), Pin{})
				return err
			})
		}
		check(b, group.Wait())
	}
	settle()
	openAll()
	for b.Loop() {
		openAll()
	}
}
