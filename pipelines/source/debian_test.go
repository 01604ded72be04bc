package source

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// serveSourcePackage pins files that a server of its own offers.
func serveSourcePackage(t *testing.T, format string, parts map[string][]byte) Pin {
	dir := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	pin := Pin{
		Repository: debian.Repository{Name: "test", URL: server.URL, Suite: "test"},
		Debian:     debian.SourcePackage{Name: "x", Version: "1.0-1", Format: format},
	}
	for name, content := range parts {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
		pin.Debian.Files = append(pin.Debian.Files, debian.File{Path: name, SHA256: cache.Sum(content), Size: int64(len(content))})
	}
	return pin
}

func debianSource(all bool, patches ...string) stacks.Source {
	src := stacks.Source{Kind: stacks.FromDebian, Location: stacks.Word{Text: "x"}, AllDebianPatches: all}
	for i, name := range patches {
		src.DebianPatches = append(src.DebianPatches, wordOnLine(i+1, name))
	}
	return src
}

func TestQuiltSource(t *testing.T) {
	packaging := files{"debian/rules": "#!make", SeriesPath: "# For arm64\nz.patch -p1\r\n\n  fix/a.patch # why\n#off.patch\nm.patch"}
	pin := serveSourcePackage(t, "3.0 (quilt)", map[string][]byte{
		"x_1.0-1.dsc":              []byte("unused"),
		"x_1.0.orig.tar.gz.asc":    []byte("unused"),
		"x_1.0.orig.tar.gz":        compress(t, "gzip", files{"a.c": "a", "debian/old": "", "extra/old": ""}.tar(t, "x-1.0/")),
		"x_1.0.orig-extra.tar.bz2": compress(t, "bzip2", files{"e.c": "e"}.tar(t, "e-2/")),
		"x_1.0-1.debian.tar.xz":    compress(t, "xz", packaging.tar(t, "")),
	})
	p := newProject(t, nil)
	ids := map[cache.Digest]bool{}
	for series, src := range map[string]stacks.Source{
		"z.patch\nfix/a.patch\nm.patch\n": debianSource(true),
		"z.patch\nm.patch\n":              debianSource(false, "m.patch", "z.patch"),
		"":                                debianSource(false),
	} {
		p.wantFiles(src, pin, files{"a.c": "a", "extra/e.c": "e", "debian/rules": "#!make", SeriesPath: series})
		ids[p.id(src, pin)] = true
		p.offline = true
	}
	if ids[p.id(debianSource(false, "z.patch", "m.patch"), pin)] = true; len(ids) != 3 {
		t.Errorf("three selections have %d IDs", len(ids))
	}
	p.wantProblem(debianSource(false, "m.patch", "fix/a.pach"), pin, "stack.hcl:2", `Did you mean "fix/a.patch"?`)
}

func TestOtherSourceFormats(t *testing.T) {
	p := newProject(t, nil)
	want := maps.Clone(upstream)
	want[SeriesPath] = ""
	tarball := compress(t, "gzip", upstream.tar(t, "x/"))
	p.wantFiles(debianSource(true), serveSourcePackage(t, "3.0 (native)", map[string][]byte{"x_1.0.tar.gz": tarball}), want)

	old := serveSourcePackage(t, "1.0", map[string][]byte{"x_1.0.orig.tar.gz": tarball, "x_1.0-1.diff.gz": nil})
	p.wantProblem(debianSource(true), old, `Set debian_patches = "none"`)
	p.wantFiles(debianSource(false), old, want)

	p.wantProblem(debianSource(true), serveSourcePackage(t, "3.0 (git)", map[string][]byte{"x_1.0.git": nil}), "format 3.0 (git)")
	_, err := p.load(debianSource(true), Pin{})
	wantError(t, err, "the lock does not pin the Debian source x; run: stackbuild lock")
}
