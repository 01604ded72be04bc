package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/download"
)

func (fs files) tar(t *testing.T, top string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(fs)) {
		content := fs[name]
		header := tar.Header{Name: top + name, Mode: int64(modeFor(content))}
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			header.Typeflag, header.Linkname, content = tar.TypeSymlink, target, ""
		}
		header.Size = int64(len(content))
		check(t, w.WriteHeader(&header))
		_, err := io.WriteString(w, content)
		check(t, err)
	}
	check(t, w.Close())
	return out.Bytes()
}

func (fs files) zip(t *testing.T, top string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(fs)) {
		header := zip.FileHeader{Name: top + name, Method: zip.Deflate}
		content, isLink := strings.CutPrefix(fs[name], "-> ")
		if header.SetMode(modeFor(content)); isLink {
			header.SetMode(os.ModeSymlink | 0o777)
		}
		member, err := w.CreateHeader(&header)
		check(t, err)
		_, err = io.WriteString(member, content)
		check(t, err)
	}
	check(t, w.Close())
	return out.Bytes()
}

func compress(t *testing.T, program string, data []byte) []byte {
	testenv.Need(t, program)
	cmd := exec.Command(program, "-c")
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.Output()
	check(t, err)
	return out
}

// serve offers a file at a URL without a suffix, and counts the requests.
func serve(t *testing.T, content []byte) (stacks.Source, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	return stacks.Source{Kind: stacks.FromURL, Location: stacks.Word{Text: server.URL + "/get?v=1"}, SHA256: cache.Sum(content)}, &requests
}

func wordOnLine(line int, text string) stacks.Word {
	at := hcl.Pos{Line: line, Column: 1}
	return stacks.Word{Text: text, Range: hcl.Range{Filename: "stack.hcl", Start: at, End: at}}
}

var upstream = files{"configure": "#!/bin/sh", "src/a.c": "a", "link": "-> src/a.c", "m4/": ""}

func TestArchiveFormats(t *testing.T) {
	formats := map[string]func(*testing.T) []byte{
		"tar":             func(t *testing.T) []byte { return upstream.tar(t, "./x-1.0/") },
		"tar without top": func(t *testing.T) []byte { return upstream.tar(t, "") },
		"zip":             func(t *testing.T) []byte { return upstream.zip(t, "x-1.0/") },
		"zip of Windows":  func(t *testing.T) []byte { return upstream.zip(t, `x-1.0\`) },
	}
	for _, program := range []string{"gzip", "bzip2", "xz", "zstd"} {
		formats[program] = func(t *testing.T) []byte { return compress(t, program, upstream.tar(t, "x-1.0/")) }
	}
	for name, pack := range formats {
		t.Run(name, func(t *testing.T) {
			src, _ := serve(t, pack(t))
			newProject(t, nil).wantFiles(src, Pin{}, upstream)
		})
	}
}

func TestLoneFileIsNoTopFolder(t *testing.T) {
	lone := files{"a.c": "a"}
	src, _ := serve(t, lone.tar(t, ""))
	newProject(t, nil).wantFiles(src, Pin{}, lone)
}

func TestURLIsDownloadedOnceAndOnlyOnLoad(t *testing.T) {
	p := newProject(t, nil)
	src, requests := serve(t, upstream.tar(t, "x/"))
	if p.id(src, Pin{}); requests.Load() != 0 {
		t.Error("Open used the network")
	}
	p.offline = true
	if _, err := p.load(src, Pin{}); !errors.Is(err, download.ErrOffline) {
		t.Errorf("offline with a cold cache: %v", err)
	}
	p.offline = false
	p.wantFiles(src, Pin{}, upstream)
	p.offline = true
	p.wantFiles(src, Pin{}, upstream)
	check(t, os.Remove(p.fetcher().Store.Path(cache.Blob{Digest: cache.Sum([]byte("a"))})))
	p.wantFiles(src, Pin{}, upstream)
	if requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestForgottenHashFailsWithAWarmCacheToo(t *testing.T) {
	p := newProject(t, nil)
	old, _ := serve(t, upstream.tar(t, "x-1/"))
	p.wantFiles(old, Pin{}, upstream)

	next, requests := serve(t, upstream.tar(t, "x-2/"))
	stale := next
	stale.SHA256, stale.Location = old.SHA256, wordOnLine(7, next.Location.Text)
	p.wantProblem(stale, Pin{}, "stack.hcl:7", "want "+old.SHA256.String(), "got  "+next.SHA256.String())
	if p.wantFiles(next, Pin{}, upstream); requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
}

func TestArchiveCannotWriteOutside(t *testing.T) {
	outside := t.TempDir()
	for complaint, members := range map[string][]files{
		"leads outside its folder": {{"../x": ""}, {"a/../../x": ""}, {outside + "/x": ""}},
		"which is not a folder":    {{"link": "-> " + outside, "link/x": ""}},
	} {
		for _, content := range members {
			for _, archive := range [][]byte{content.tar(t, ""), content.zip(t, "")} {
				src, _ := serve(t, archive)
				newProject(t, nil).wantProblem(src, Pin{}, complaint)
			}
		}
	}
	if _, err := os.Lstat(filepath.Join(outside, "x")); err == nil {
		t.Error("a file was written outside")
	}
}

func TestNotAnArchive(t *testing.T) {
	for _, content := range []string{"", "<html>", strings.Repeat("<p>Sign in</p>", 100)} {
		src, _ := serve(t, []byte(content))
		newProject(t, nil).wantProblem(src, Pin{}, errNotArchive.Error())
	}
}

func TestSubdirOfAnArchive(t *testing.T) {
	p := newProject(t, nil)
	src, _ := serve(t, upstream.tar(t, "x-1.0/"))
	src.Subdir = wordOnLine(3, "src")
	p.wantFiles(src, Pin{}, upstream)
	for _, wrong := range []string{"scr", "x-1.0/src"} {
		src.Subdir.Text = wrong
		p.wantProblem(src, Pin{}, "stack.hcl:3", `Did you mean "src"?`)
	}
}
