package deb

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/conda"
)

// realisticTree is part of the Go installation: a few large programs and many
// small text files, as in a stack's libraries and headers.
func realisticTree(b *testing.B, store *cache.Store) cache.Tree {
	goroot := strings.TrimSpace(judge(b, "go", "env", "GOROOT"))
	var entries []cache.Entry
	for from, to := range map[string]string{"pkg/tool": "usr/lib/orbit", "src/runtime": "usr/include/orbit"} {
		dir, err := filepath.EvalSymlinks(filepath.Join(goroot, from))
		must(b, err)
		tree, err := store.AddDir(dir)
		must(b, err)
		entries = append(entries, tree.Under(to)...)
	}
	files, err := cache.NewTree(entries)
	must(b, err)
	return files
}

// BenchmarkPack compares the writers with dpkg-deb at its default zstd level,
// and at the gzip level of ours. dpkg-deb leaves md5sums to its caller and Write
// does not, so the rows with md5sum are those that make the same package.
func BenchmarkPack(b *testing.B) {
	store := newStore(b)
	p := orbit(realisticTree(b, store))
	var input int64
	for _, file := range p.Files {
		input += file.Size
	}
	output := filepath.Join(b.TempDir(), "package")
	measure := func(name string, pack func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(input)
			for b.Loop() {
				pack(b)
			}
			info, err := os.Stat(output)
			must(b, err)
			b.ReportMetric(float64(info.Size())/1e6, "MB-packed")
			b.ReportMetric(float64(input)/float64(info.Size()), "ratio")
		})
	}
	ours := func(write func(io.Writer) (string, error)) func(*testing.B) {
		return func(b *testing.B) {
			file, err := os.Create(output)
			must(b, err)
			_, err = write(file)
			must(b, err)
			must(b, file.Sync()) // dpkg-deb does.
			must(b, file.Close())
		}
	}

	folder := filepath.Join(b.TempDir(), "orbit")
	must(b, store.Link(folder, p.Files))
	control, err := p.control()
	must(b, err)
	save(b, folder, "DEBIAN/control", []byte(control))
	for _, c := range []struct{ name, level string }{{"zstd", "-z3"}, {"gzip", "-z6"}} {
		p.Compression = compressions[c.name]
		build := func(b *testing.B) {
			judge(b, "dpkg-deb", "--root-owner-group", "-Z"+c.name, c.level, "--build", folder, output)
		}
		measure(c.name+"/dpkg-deb", build)
		measure(c.name+"/md5sum+dpkg-deb", func(b *testing.B) {
			judge(b, "find", folder+"/usr", "-type", "f", "-exec", "md5sum", "{}", "+")
			build(b)
		})
		measure(c.name+"/deb", ours(func(w io.Writer) (string, error) { return Write(store, w, p) }))
	}
	measure("zstd/conda", ours(func(w io.Writer) (string, error) {
		return conda.Write(store, w, conda.Package{Name: "orbit", Version: "1", Build: "0", Subdir: "noarch", Placeholder: "/build/prefix", Files: p.Files, Time: released})
	}))
}
