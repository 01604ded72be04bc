package source

import (
	"errors"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/download"
)

// commit adds files and submodules (path to commit) to a repository, which need not exist.
func commit(t *testing.T, repo string, content files, submodules map[string]string) string {
	content.writeTo(t, repo)
	runGit(t, repo, "init", "--quiet")
	runGit(t, repo, "add", "--all")
	for path, id := range submodules {
		runGit(t, repo, "update-index", "--add", "--cacheinfo", "160000", id, path)
	}
	runGit(t, repo, "commit", "--quiet", "--message=Change")
	return runGit(t, repo, "rev-parse", "HEAD")
}

// serveGit offers the repositories below root to the user "me" with the password "secret".
func serveGit(t *testing.T, root string) (plain, withPassword string) {
	git, err := exec.LookPath("git")
	check(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, strings.Replace(server.URL, "://", "://me:secret@", 1)
}

func gitSource(url string) stacks.Source {
	return stacks.Source{Kind: stacks.FromGit, Location: stacks.Word{Text: url}}
}

func configureGit(t *testing.T, settings map[string]string) {
	for name, value := range settings {
		runGit(t, "", "config", "--global", name, value)
	}
}

func TestResolveRef(t *testing.T) {
	useGit(t)
	repo := t.TempDir()
	first := commit(t, repo, files{"a": "1"}, nil)
	runGit(t, repo, "tag", "--annotate", "--message=Release", "v1.0.0")
	runGit(t, repo, "tag", "both")
	second := commit(t, repo, files{"a": "2"}, nil)
	runGit(t, repo, "branch", "both")
	for ref, want := range map[string]string{"v1.0.0": first, "main": second, "HEAD": second, "both": first, "refs/heads/both": second, strings.ToUpper(first): first} {
		if got, err := ResolveRef(t.Context(), repo, ref); got != want {
			t.Errorf("%s is %s (%v), want %s", ref, got, err, want)
		}
	}
	for ref, cure := range map[string]string{"1.0.0": `Did you mean "v1.0.0"?`, first[:8]: "give its full ID", "--help": "has no tag or branch"} {
		_, err := ResolveRef(t.Context(), repo, ref)
		wantError(t, err, cure)
	}
}

func TestGitTreeIsExactlyTheCommit(t *testing.T) {
	useGit(t)
	repo, hooks := t.TempDir(), t.TempDir()
	want := files{
		".gitattributes": "* text filter=upper ident\nkept export-ignore\nversion export-subst\n",
		"kept":           "a\nb\n", "version": "$Format:%H$ $Id$\n", "bin/run": "#!/bin/sh\n", "é\t\"": "", "link": "-> kept",
	}
	pin := Pin{Commit: commit(t, repo, want, nil)}
	commit(t, repo, files{"later": ""}, nil)
	files{"reference-transaction": "#!/bin/sh\nexit 1\n"}.writeTo(t, hooks)
	configureGit(t, map[string]string{
		"core.autocrlf": "true", "core.symlinks": "false", "core.hooksPath": hooks,
		"filter.upper.smudge": "tr a-z A-Z", "safe.bareRepository": "explicit",
	})
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(hooks, "absent"))
	t.Setenv("GIT_WORK_TREE", hooks)
	newProject(t, nil).wantFiles(gitSource(repo), pin, want)
}

func TestGitServers(t *testing.T) {
	useGit(t)
	root := t.TempDir()
	repo, want := filepath.Join(root, "repo"), files{"a": "1"}
	pin := Pin{Commit: commit(t, repo, want, nil)}
	commit(t, repo, files{"a": "2"}, nil)
	url, withPassword := serveGit(t, root)

	_, err := newProject(t, nil).load(gitSource(url+"/repo"), pin)
	wantError(t, err, "works without a prompt")
	_, err = newProject(t, nil).load(gitSource(withPassword+"/repo"), Pin{Commit: strings.Repeat("1", 40)})
	if wantError(t, err, "has no commit 1111", "stackbuild lock --update"); strings.Contains(err.Error(), "secret") {
		t.Errorf("the password shows in %v", err)
	}

	configureGit(t, map[string]string{
		"credential.helper":          "!echo username=me; echo password=secret; true",
		"url." + url + "/.insteadOf": url + "/moved/",
	})
	// Under the first protocol, a server refuses a commit that no ref names.
	for _, version := range []string{"2", "0"} {
		configureGit(t, map[string]string{"protocol.version": version})
		p, src := newProject(t, nil), gitSource(url+"/moved/repo")
		p.offline = true
		if _, err := p.load(src, pin); !errors.Is(err, download.ErrOffline) {
			t.Errorf("offline with a cold cache: %v", err)
		}
		for _, p.offline = range []bool{false, true} {
			p.wantFiles(src, pin, want)
		}
	}
}

func TestSubmodules(t *testing.T) {
	useGit(t)
	root := t.TempDir()
	_, url := serveGit(t, root)
	module := func(path, url string) string {
		return "[submodule \"My." + path + "\"]\npath = " + path + "\nurl = " + url + "\n"
	}
	inner := commit(t, root+"/other/inner", files{"i": "pinned"}, nil)
	commit(t, root+"/other/inner", files{"i": "later"}, nil)
	middleModules := module("in ner", "../inner")
	middle := commit(t, root+"/other/middle", files{".gitmodules": middleModules}, map[string]string{"in ner": inner})
	topModules := module("lib/m", "../../other/middle") + module("off", "../absent") + "update = none\n"
	top := commit(t, root+"/team/top", files{".gitmodules": topModules}, map[string]string{"lib/m": middle, "off": inner, "stray": inner})
	for _, base := range []string{url, root} {
		newProject(t, nil).wantFiles(gitSource(base+"/team/top"), Pin{Commit: top}, files{
			".gitmodules": topModules, "lib/m/.gitmodules": middleModules, "lib/m/in ner/i": "pinned", "off/": "", "stray/": "",
		})
	}

	local := commit(t, root+"/local", files{".gitmodules": module("m", root+"/other/inner")}, map[string]string{"m": inner})
	_, err := newProject(t, nil).load(gitSource(url+"/local"), Pin{Commit: local})
	wantError(t, err, "submodule m:", "a path on this machine")
}

func TestSubmoduleURL(t *testing.T) {
	for _, c := range []struct{ parent, url, want string }{
		{"https://example.org/a/b.git/", "../c.git", "https://example.org/a/c.git"},
		{"https://example.org/a", "../../../c", "https://example.org/c"},
		{"git@example.org:a/b.git", "../../c/d", "git@example.org:c/d"},
		{"file:///a/b", "./c", "file:///a/b/c"},
		{"/a/b", "git@example.org:c", "git@example.org:c"},
	} {
		if got := submoduleURL(c.parent, c.url); got != c.want {
			t.Errorf("%s from %s is %s, want %s", c.url, c.parent, got, c.want)
		}
	}
}

func TestBadGitSources(t *testing.T) {
	useGit(t)
	p, pin := newProject(t, nil), Pin{Commit: strings.Repeat("1", 40)}
	t.Chdir(p.dir)
	const option = "--upload-pack=touch ran"
	_, err := ResolveRef(t.Context(), option, "main")
	wantError(t, err, "git ls-remote:")
	_, err = p.load(gitSource(option), pin)
	wantError(t, err, "git fetch:")
	if _, err := os.Stat("ran"); err == nil {
		t.Error("a URL was taken for an option")
	}

	_, err = p.load(gitSource(p.dir), Pin{Commit: "--all"})
	wantError(t, err, "run: stackbuild lock")
	t.Setenv("PATH", p.dir)
	_, err = p.load(gitSource(p.dir), pin)
	wantError(t, err, errNoGit.Error())
}
