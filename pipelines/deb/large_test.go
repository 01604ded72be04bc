//go:build linux

package deb

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/pipelines/conda"
)

const (
	largeSize    = 41 << 30 / 10
	memoryBudget = 300_000_000
)

// Both formats are tested here, so that they share one large file. It takes 13 GiB of disk.
func TestLargePackagesStream(t *testing.T) {
	if os.Getenv("STACKBUILD_TEST_FULL") != "1" {
		t.Skip("set STACKBUILD_TEST_FULL=1 to pack 4.1 GiB")
	}
	testenv.Need(t, "dpkg-deb", "unzip", "micromamba")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64)) // Memory grows with the compressors' workers.
	store := newStore(t)
	blob, err := store.Add(io.LimitReader(rand.NewChaCha8([32]byte{}), largeSize), false)
	must(t, err)
	files := cache.Tree{{Path: "share/large", Blob: blob}}

	for name, compression := range compressions {
		t.Run("deb "+name, func(t *testing.T) {
			p := orbit(files)
			p.Compression = compression
			file := create(t, "orbit.deb")
			_, err := Write(store, file, p)
			must(t, err)
			reader := exec.Command("dpkg-deb", "--fsys-tarfile", file.Name())
			payload, err := reader.StdoutPipe()
			must(t, errors.Join(err, reader.Start()))
			got, err := store.AddTar(payload, nil)
			must(t, errors.Join(err, payload.Close(), reader.Wait()))
			checkStreamed(t, got, files)
		})
	}
	t.Run("conda", func(t *testing.T) {
		file := create(t, "orbit-1-0.conda")
		_, err := conda.Write(store, file, conda.Package{Name: "orbit", Version: "1", Build: "0", Subdir: "noarch", Placeholder: "/build/prefix", Files: files, Time: released})
		must(t, err)
		size, err := file.Seek(0, io.SeekCurrent)
		must(t, err)
		contents, err := conda.Unpack(store, file, size)
		must(t, err)
		checkStreamed(t, contents.Files, files)

		if out := judge(t, "unzip", "-t", file.Name()); !strings.Contains(out, "No errors detected") {
			t.Errorf("unzip says:\n%s", out)
		}
		dir := filepath.Join(t.TempDir(), "orbit")
		judge(t, "micromamba", "--no-rc", "package", "extract", file.Name(), dir)
		judge(t, "cmp", filepath.Join(dir, files[0].Path), store.Path(blob))
	})
}

func create(t testing.TB, name string) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}

func checkStreamed(t *testing.T, got, want cache.Tree) {
	if !slices.Equal(got, want) {
		t.Errorf("read back %v, want %v", got, want)
	}
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	peak := usage.Maxrss << 10
	t.Logf("peak memory so far: %d MB", peak/1e6)
	if peak > memoryBudget {
		t.Errorf("that is more than %d MB", int(memoryBudget/1e6))
	}
}
