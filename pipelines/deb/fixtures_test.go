package deb

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

var released = time.Date(2024, 2, 29, 12, 30, 0, 0, time.UTC)

var compressions = map[string]Compression{"gzip": Gzip, "zstd": Zstd}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func newStore(t testing.TB) *cache.Store {
	store, err := cache.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

// treeOf reads "-> TARGET" as a link, and makes what starts with "#!" executable.
func treeOf(t testing.TB, store *cache.Store, contents map[string]string) cache.Tree {
	var entries []cache.Entry
	for name, content := range contents {
		entry := cache.Entry{Path: name, Kind: cache.Symlink}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			entry.Target = target
		} else {
			var err error
			entry, err = store.TextFile(name, content, strings.HasPrefix(content, "#!"))
			must(t, err)
		}
		entries = append(entries, entry)
	}
	tree, err := cache.NewTree(entries)
	must(t, err)
	return tree
}

func orbit(files cache.Tree) Package {
	return Package{
		Name: "orbit", Version: "1.2.0-1", Arch: "all", Maintainer: "Orbit Team <team@example.org>",
		Summary: "Device kernels", Files: files, Time: released,
	}
}

func pack(t testing.TB, store *cache.Store, p Package) (content []byte, control string) {
	t.Helper()
	var out bytes.Buffer
	control, err := Write(store, &out, p)
	must(t, err)
	return out.Bytes(), control
}

func packToFile(t testing.TB, store *cache.Store, p Package) string {
	t.Helper()
	content, _ := pack(t, store, p)
	return save(t, t.TempDir(), "orbit.deb", content)
}

func save(t testing.TB, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, content, 0o644))
	return path
}

// judge runs someone else's program, and takes its warnings for errors.
func judge(t testing.TB, program string, args ...string) string {
	t.Helper()
	testenv.Need(t, program)
	var warnings bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "LC_ALL=C"), &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &warnings)
	}
	return string(out)
}
