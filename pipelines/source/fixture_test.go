package source

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
	"example.org/stackbuild/toolchains/download"
)

// files maps paths to contents. "-> TARGET" is a link, content that starts with
// "#!" is executable, and a path that ends in a slash is an empty folder.
type files map[string]string

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func modeFor(content string) os.FileMode {
	return cache.Blob{Executable: strings.HasPrefix(content, "#!")}.Mode()
}

func (fs files) writeTo(t testing.TB, dir string) {
	t.Helper()
	for name, content := range fs {
		path := dir + "/" + name
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			check(t, os.Symlink(target, path))
		} else if !strings.HasSuffix(name, "/") {
			check(t, os.WriteFile(path, []byte(content), modeFor(content)))
		}
	}
}

const description = `
stack "test" {
  version    = "1.0"
  maintainer = "Test <test@example.org>"
  license    = "MIT"
}
targets { arch = ["amd64"] }
toolchain "main" { debian = "trixie" }
output "deb" {}
`

const component = `
component "part" {
  summary = "A part"
  source { path = "." }
  script = "true"
}
`

// project is a stack's folder and its cache.
type project struct {
	t        testing.TB
	dir      string
	stack    *stacks.Stack
	cacheDir string
	offline  bool
	skip     []string
}

func newProject(t testing.TB, content files) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir(), cacheDir: t.TempDir()}
	files{"stack.hcl": description + component}.writeTo(t, p.dir)
	content.writeTo(t, p.dir)
	matrix, err := stacks.Load(filepath.Join(p.dir, "stack.hcl"), stacks.Inputs{}, "amd64")
	check(t, err)
	p.stack = matrix.Stack
	return p
}

// fetcher stands for one run of the program. It knows no archive but the one in a pin.
func (p *project) fetcher() *Fetcher {
	store, err := cache.Open(p.cacheDir)
	check(p.t, err)
	p.t.Cleanup(func() { check(p.t, store.Close()) })
	client := &download.Client{Store: store, Offline: p.offline}
	archive := debian.NewArchive(client, debian.Settings{Mirror: "file://" + p.dir, Snapshot: "off"})
	return &Fetcher{Stack: p.stack, Store: store, Client: client, Archive: archive, Skip: p.skip}
}

func (p *project) folder(name string) stacks.Source {
	return stacks.Source{Kind: stacks.FromPath, Location: stacks.Word{Text: filepath.Join(p.dir, name)}}
}

func (p *project) id(src stacks.Source, pin Pin) cache.Digest {
	p.t.Helper()
	opened, err := p.fetcher().Open(p.t.Context(), src, pin)
	check(p.t, err)
	return opened.Tree.ID
}

// load opens and loads a source in a run of its own.
func (p *project) load(src stacks.Source, pin Pin) (files, error) {
	p.t.Helper()
	f := p.fetcher()
	opened, err := f.Open(p.t.Context(), src, pin)
	if err != nil {
		return nil, err
	}
	tree, err := opened.Tree.Load(p.t.Context())
	if err != nil {
		return nil, err
	}
	found := files{}
	for _, entry := range tree {
		switch entry.Kind {
		case cache.EmptyDir:
			found[entry.Path+"/"] = ""
		case cache.Symlink:
			found[entry.Path] = "-> " + entry.Target
		case cache.File:
			content, err := f.Store.Bytes(entry.Blob)
			check(p.t, err)
			if found[entry.Path] = string(content); entry.Mode() != modeFor(string(content)) {
				p.t.Errorf("%s has mode %v", entry.Path, entry.Mode())
			}
		}
	}
	return found, nil
}

func (p *project) wantFiles(src stacks.Source, pin Pin, want files) {
	p.t.Helper()
	got, err := p.load(src, pin)
	check(p.t, err)
	if !maps.Equal(got, want) {
		p.t.Errorf("got  %q\nwant %q", got, want)
	}
}

func (p *project) wantProblem(src stacks.Source, pin Pin, parts ...string) {
	p.t.Helper()
	_, err := p.load(src, pin)
	wantError(p.t, err, parts...)
	if _, ok := errors.AsType[*stacks.Problems](err); !ok {
		p.t.Errorf("%v is not a problem of the description", err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// useGit gives the test a git configuration of its own.
func useGit(t testing.TB) {
	t.Helper()
	testenv.Need(t, "git")
	home := t.TempDir()
	files{"config": "[user]\nname = Test\nemail = test@example.org\n[init]\ndefaultBranch = main\n"}.writeTo(t, home)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, "config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("no_proxy", "*")
	for _, name := range append([]string{"GIT_ASKPASS", "SSH_ASKPASS"}, repositoryVariables...) {
		t.Setenv(name, "") // So that it is put back.
		check(t, os.Unsetenv(name))
	}
}

func runGit(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	var complaints strings.Builder
	cmd.Dir, cmd.Stderr = dir, &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, &complaints)
	}
	return strings.TrimSuffix(string(out), "\n")
}
