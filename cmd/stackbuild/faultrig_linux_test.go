package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

// faultStack has a download, a local source, a dependency, compiles and a test.
const faultStack = `
stack "frail" {
  version    = "1.${var.edition}"
  maintainer = "Team <team@example.org>"
  license    = "MIT"
}
variable "edition" {}
variable "pause" { default = "0" }
targets { arch = ["amd64"] }
toolchain "main" { debian = "trixie" }
output "deb" {}
component "lib" {
  summary = "Library"
  source {
    url    = %q
    sha256 = %q
  }
  script = <<-EOT
    sleep ${var.pause}
    $CC $CFLAGS -DEDITION=${var.edition} -fPIC -c lib.c
    $CC -shared lib.o $LDFLAGS -Wl,-soname,libfrail.so.1 -o $DESTDIR$LIBDIR/libfrail.so.1
    cp lib.c $DESTDIR$DATADIR/lib.txt
  EOT
}
component "app" {
  summary = "Program"
  source { path = "src" }
  depends_on = ["lib"]
  script     = "$CC $CFLAGS app.c -l:libfrail.so.1 -o $DESTDIR$BINDIR/app; cat app.c $DATADIR/lib.txt >$DESTDIR$DATADIR/app.txt"
  test "runs" { run = "app" }
}
`

// rig is a small stack in two editions, with a cache of its own to ill-treat.
type rig struct {
	*testing.T
	random     *rand.Rand
	dir, cache string
	env        []string
	// prefix goes before each call, to enter a namespace.
	prefix []string

	archive []byte
	// mishap, if set, answers downloads in the server's place.
	mishap atomic.Pointer[http.HandlerFunc]

	want [2]cache.Tree
	// results are the cache's files that the two editions have added.
	results []string
	// took is how long a run takes without them.
	took time.Duration
}

// patience is reached only by a run that hangs.
const patience = 5 * time.Minute

func newRig(t *testing.T, engine engineName) *rig {
	lock := seedLock(t)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("STACKBUILD_TEST_SEED"), "1"), 10, 64)
	r := &rig{T: t, random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir()}
	r.check(err)
	t.Logf("STACKBUILD_TEST_SEED=%d", seed)

	// The folder's name makes sources that no cache has seen.
	mark := "/* " + r.dir + " */\n"
	var archive bytes.Buffer
	source, writer := mark+"int edition(void) { return EDITION; }\n", tar.NewWriter(&archive)
	r.check(writer.WriteHeader(&tar.Header{Name: "lib/lib.c", Mode: 0o644, Size: int64(len(source))}))
	_, err = writer.Write([]byte(source))
	r.check(errors.Join(err, writer.Close()))
	r.archive = archive.Bytes()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if mishap := r.mishap.Load(); mishap != nil {
			(*mishap)(w, request)
		} else {
			_, _ = w.Write(r.archive) // The client may have been killed.
		}
	}))
	t.Cleanup(server.Close)
	writeFiles(t, r.dir, map[string]string{
		"stack.hcl": fmt.Sprintf(faultStack, server.URL+"/lib.tar", cache.Sum(r.archive)), "stack.lock.hcl": string(lock),
		"src/app.c": mark + "int edition(void);\nint main(void) { return edition() > 1; }\n", "small/src/tool.c": "int main(void) { return 0; }\n",
		"small/stack.hcl": smallStack, "small/stack.lock.hcl": string(lock),
	})

	succeed(t, stackbuild(filepath.Join(r.dir, "small"), sandboxEngine, "run"))
	r.linkToolchains()
	r.env = append(stackbuild(r.dir, engine).Env, "STACKBUILD_CACHE_DIR="+r.cache)
	succeed(t, r.command("run", "-f", "small", "--out", "small/dist", "--engine", "sandbox"))
	before := r.cacheFiles()
	// The right bytes are the sandbox's, on either engine.
	for edition := range r.want {
		succeed(t, r.run(edition, "--engine", "sandbox"))
		r.want[edition] = r.dist()
	}
	r.results = slices.DeleteFunc(r.cacheFiles(), func(path string) bool { _, found := slices.BinarySearch(before, path); return found })
	for edition := range r.want { // The first one fills a Dagger engine.
		r.forget()
		start := time.Now()
		r.recover(edition)
		r.took = time.Since(start)
	}
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// linkToolchains shares inodes with the tests' cache, so files are replaced, never written to.
func (r *rig) linkToolchains() {
	var err error
	r.cache, err = os.MkdirTemp(testenv.CacheDir(), "faults")
	r.check(err)
	r.Cleanup(func() { _ = cache.RemoveAll(r.cache) })
	for _, kind := range []string{"layers", "packages", "programs", "locks", "blobs"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.CacheDir(), "v1", kind, "*", "*")) // The pattern is well formed.
		made := ""
		for _, path := range paths {
			own := r.cache + strings.TrimPrefix(path, testenv.CacheDir())
			if dir := filepath.Dir(own); dir != made {
				made = dir
				r.check(os.MkdirAll(dir, 0o755))
			}
			_ = os.Link(path, own) // What is missing is fetched.
		}
	}
}

func (r *rig) cacheFiles() []string {
	paths, _ := filepath.Glob(filepath.Join(r.cache, "v1", "*", "??", "*")) // The pattern is well formed.
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "/checkouts/") })
}

// forget makes the next run download, compile, package and test again.
func (r *rig) forget() {
	for _, path := range r.results {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			r.check(err)
		}
	}
}

func (r *rig) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	r.Cleanup(cancel)
	argv := slices.Concat(r.prefix, []string{"stackbuild"}, args)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.WaitDelay = r.dir, r.env, time.Second
	return command
}

func (r *rig) run(edition int, args ...string) *exec.Cmd {
	return r.command(append([]string{"run", "--var", fmt.Sprint("edition=", edition)}, args...)...)
}

func (r *rig) dist() cache.Tree { return r.distAt(filepath.Join(r.dir, "dist")) }

func (r *rig) distAt(dir string) cache.Tree {
	r.Helper()
	files, err := distFiles(dir)
	r.check(err)
	return files
}

// edition returns the one that a dist is, whole.
func (r *rig) edition(files cache.Tree) int {
	r.Helper()
	edition := slices.IndexFunc(r.want[:], func(want cache.Tree) bool { return slices.Equal(want, files) })
	if edition < 0 {
		r.Fatalf("dist is neither edition: %q; %q", r.want[0].Changes(files), r.want[1].Changes(files))
	}
	return edition
}

// recover wants the very next run to give the right bytes.
func (r *rig) recover(edition int) string {
	r.Helper()
	output := succeed(r, r.run(edition))
	if r.edition(r.dist()) != edition {
		r.Fatalf("dist is still the old edition:\n%s", output)
	}
	return output
}

// next forgets the results, and returns the edition that dist is not.
func (r *rig) next() int {
	r.forget()
	return 1 - r.edition(r.dist())
}

func share(quick, full int) int {
	if testenv.IsFull() {
		return full
	}
	return quick
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("waited in vain until " + what)
		}
	}
}
