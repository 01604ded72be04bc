package debian

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/toolchains/download"
)

var trixie = Repository{Suite: "trixie"}

// TestTrixie reads the real archive, through this machine's own mirror.
func TestTrixie(t *testing.T) {
	if testing.Short() {
		t.Skip("it downloads about 80 MB")
	}
	client := &download.Client{Store: newStore(t)}
	archive := NewArchive(client, Settings{Snapshot: "off"})
	if archive.mirror() == "" {
		testenv.Missing(t, "a Debian source in /etc/apt")
	}
	for _, arch := range []string{"amd64", "arm64"} {
		t.Run("resolves as apt does on "+arch, func(t *testing.T) { compareWithApt(t, archive, arch) })
	}
	t.Run("verifies without a keyring on the machine", func(t *testing.T) {
		bare := NewArchive(client, Settings{Mirror: archive.mirror(), Snapshot: "off"})
		bare.machine = fstest.MapFS{}
		_, err := bare.release(t.Context(), trixie)
		check(t, err)
	})
	t.Run("finds a source package", func(t *testing.T) {
		source := must(archive.Source(t.Context(), trixie, "rocminfo"))
		if source.Format != "3.0 (quilt)" || len(source.Files) < 3 {
			t.Fatalf("got %+v", source)
		}
		must(archive.Fetch(t.Context(), trixie, source.Files[0], source.Date))
	})
	t.Run("reads the alternatives of real scripts", func(t *testing.T) {
		universe := NewUniverse(must(archive.Index(t.Context(), trixie, "amd64")))
		const lib = "/usr/lib/x86_64-linux-gnu/"
		for name, want := range map[string]Alternative{
			"gcc":           {"/usr/bin/cc", "/usr/bin/gcc", 20},
			"g++":           {"/usr/bin/c++", "/usr/bin/g++", 20},
			"clang":         {"/usr/bin/cc", "/usr/bin/clang", 10},
			"gfortran":      {"/usr/bin/f77", "/usr/bin/gfortran", 20},
			"mawk":          {"/usr/bin/nawk", "/usr/bin/mawk", 5},
			"debianutils":   {"/usr/bin/which", "/usr/bin/which.debianutils", 0},
			"less":          {"/usr/bin/pager", "/usr/bin/less", 77},
			"automake":      {"/usr/bin/aclocal", "/usr/bin/aclocal-1.17", 35},
			"xz-utils":      {"/usr/bin/lzma", "/usr/bin/xz", 20},
			"libblas3":      {lib + "libblas.so.3", lib + "blas/libblas.so.3", 10},
			"liblapack-dev": {lib + "liblapack.so", lib + "lapack/liblapack.so", 10},
		} {
			p, _ := universe.Lookup(name)
			control := controlOf(t, archive, p)
			postinst, _ := control.Lookup("postinst")
			if got := Alternatives(string(must(client.Store.Bytes(postinst.Blob)))); !slices.Contains(got, want) {
				t.Errorf("%s: got %v, which lacks %v", name, got, want)
			}
		}
	})
}

func controlOf(t *testing.T, archive *Archive, p *Package) cache.Tree {
	store := archive.client.Store
	deb := must(store.Open(must(archive.Fetch(t.Context(), trixie, p.File, p.Date))))
	defer deb.Close()
	return must(Unpack(store, deb, func(string) bool { return false })).Control
}

func compareWithApt(t *testing.T, archive *Archive, arch string) {
	testenv.Need(t, "apt-get")
	index := must(archive.Index(t.Context(), trixie, arch))
	universe := NewUniverse(index)
	apt := newApt(t, archive.mirror(), arch)
	cross := map[string]string{"amd64": "aarch64-linux-gnu", "arm64": "x86-64-linux-gnu"}[arch]

	answers := map[string][]*Package{}
	var lock []*Package
	for _, wants := range []string{
		"hipcc",
		"g++-" + cross + " gfortran-" + cross,
		"gfortran libopenblas-dev",
		"cmake ninja-build ccache pkgconf",
		"meson",
		"pocl-opencl-icd ocl-icd-opencl-dev",
		"lintian",
		"libamdhip64-dev libnuma-dev libdrm-dev",
		"clang-19 llvm-spirv-19 spirv-tools qemu-user",
		"base-files bash coreutils dash findutils grep sed tar util-linux",
	} {
		got := must(universe.Resolve(strings.Fields(wants)...))
		if ours, theirs := versions(got), apt.install(strings.Fields(wants)); !slices.Equal(ours, theirs) {
			t.Errorf("%s:\nonly we chose  %v\nonly apt chose %v", wants, without(ours, theirs), without(theirs, ours))
		}
		answers[wants], lock = got, append(lock, got...)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lock), func(i, j int) { lock[i], lock[j] = lock[j], lock[i] })
	for wants, want := range answers {
		if got := must(NewUniverse(lock).Resolve(strings.Fields(wants)...)); !slices.Equal(got, want) {
			t.Errorf("%s: the lock gives %v, the index %v", wants, versions(got), versions(want))
		}
	}
}

func without(all, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(unwanted, s) })
}

// apt is apt-get with a private state, in which nothing is installed.
type apt struct {
	t       *testing.T
	options []string
}

func newApt(t *testing.T, mirror, arch string) apt {
	keyring := slices.IndexFunc(keyringPaths, func(path string) bool {
		_, err := fs.Stat(os.DirFS("/"), path)
		return err == nil
	})
	if keyring < 0 {
		testenv.Missing(t, keyringPackage)
	}
	dir := t.TempDir()
	source := fmt.Sprintf("deb [signed-by=/%s target=Packages] %s trixie main\n", keyringPaths[keyring], mirror)
	check(t, os.WriteFile(filepath.Join(dir, "sources.list"), []byte(source), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "status"), nil, 0o600))
	check(t, os.MkdirAll(filepath.Join(dir, "lists/partial"), 0o700))
	settings := strings.NewReplacer("DIR", dir, "ARCH", arch).Replace(`
		Dir::State "DIR"; Dir::State::status "DIR/status"; Dir::Cache "DIR"; Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::sourcelist "DIR/sources.list"; Dir::Etc::sourceparts "DIR/lists/partial";
		Dir::Etc::preferences "DIR/status"; Dir::Etc::preferencesparts "DIR/lists/partial";
		APT::Architecture "ARCH"; APT::Install-Recommends "false";
		#clear APT::Architectures;
		#clear APT::Update;
		APT::Architectures { "ARCH"; };
	`)
	check(t, os.WriteFile(filepath.Join(dir, "apt.conf"), []byte(settings), 0o600))
	a := apt{t, []string{"-c", filepath.Join(dir, "apt.conf")}}
	a.run("update", "--error-on=any")
	return a
}

func (a apt) run(args ...string) string {
	output, err := exec.CommandContext(a.t.Context(), "apt-get", slices.Concat(a.options, args)...).CombinedOutput()
	if err != nil {
		a.t.Fatalf("apt-get %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// install returns what apt would install, as sorted "name=version".
func (a apt) install(wants []string) []string {
	var chosen []string
	for line := range strings.Lines(a.run(append([]string{"--simulate", "install"}, wants...)...)) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == "Inst" {
			chosen = append(chosen, words[1]+"="+strings.TrimPrefix(words[2], "("))
		}
	}
	slices.Sort(chosen)
	return chosen
}
