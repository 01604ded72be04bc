package conda

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/cache"
)

// placeholder has the 255 bytes that builds use.
var placeholder = ("/build/" + strings.Repeat("placehold_", 25))[:255]

// workshop makes packages in a store of its own.
type workshop struct {
	testing.TB
	store *cache.Store
}

func newWorkshop(t testing.TB) workshop {
	store, err := cache.Open(t.TempDir())
	w := workshop{t, store}
	w.must(err)
	t.Cleanup(func() { w.must(store.Close()) })
	return w
}

func (w workshop) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// orbit returns a package of files, in which @ stands for the placeholder.
// Those in bin/ are executable.
func (w workshop) orbit(files map[string]string, links ...cache.Entry) Package {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := w.store.TextFile(name, strings.ReplaceAll(files[name], "@", placeholder), strings.HasPrefix(name, "bin/"))
		w.must(err)
		links = append(links, file)
	}
	tree, err := cache.NewTree(links)
	w.must(err)
	return Package{
		Name: "orbit", Version: "1.2.0", Build: "h0_0", Subdir: "linux-64",
		Placeholder: placeholder, Files: tree, Time: time.Date(2024, 2, 29, 12, 30, 0, 0, time.UTC),
	}
}

func link(name, target string) cache.Entry {
	return cache.Entry{Path: name, Kind: cache.Symlink, Target: target}
}

func (w workshop) pack(p Package) (content []byte, index string) {
	w.Helper()
	var out bytes.Buffer
	index, err := Write(w.store, &out, p)
	w.must(err)
	return out.Bytes(), index
}

func (w workshop) unpack(content []byte) (Contents, error) {
	return Unpack(w.store, bytes.NewReader(content), int64(len(content)))
}

func (w workshop) readBack(p Package) Contents {
	w.Helper()
	content, _ := w.pack(p)
	contents, err := w.unpack(content)
	w.must(err)
	return contents
}

func (w workshop) text(files cache.Tree, name string) string {
	w.Helper()
	file, found := files.Resolve(name)
	if !found {
		w.Fatalf("%s is missing", name)
	}
	content, err := w.store.Bytes(file.Blob)
	w.must(err)
	return string(content)
}
