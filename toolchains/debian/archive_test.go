package debian

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"example.org/stackbuild/toolchains/download"
)

func TestFetchFallsBackToTheSnapshot(t *testing.T) {
	const name, content = "pool/g++_1%3a2~rc1_amd64.deb", "package"
	for _, holder := range []string{"mirror", "snapshot/20250810T101112Z", "snapshot/20250809T101112Z"} {
		t.Run(holder, func(t *testing.T) {
			server := newRepository(t)
			file := server.put(filepath.Join(holder, name), []byte(content))
			file.Path = name
			a := isolatedArchive(newClient(t), Settings{Mirror: server.URL + "/mirror/", Snapshot: server.URL + "/snapshot"})
			if got := must(a.client.Store.Bytes(must(a.Fetch(t.Context(), trixie, file, releaseDate)))); string(got) != content {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestFetchOfADroppedFileNamesTheRemedy(t *testing.T) {
	server := newRepository(t)
	file := server.put("snapshot/20250809T101112Z/pool/x.deb", []byte("package"))
	file.Path = "pool/x.deb"
	for snapshot, repo := range map[string]Repository{
		"off":                    trixie,
		server.URL + "/empty":    trixie,
		server.URL + "/snapshot": {Name: "vendor", URL: server.URL}, // It holds only Debian's own files.
	} {
		_, err := isolatedArchive(newClient(t), Settings{Mirror: server.URL, Snapshot: snapshot}).Fetch(t.Context(), repo, file, releaseDate)
		wantError(t, err, "`stackbuild lock --update`")
	}
}

func TestFetchOffline(t *testing.T) {
	server := newRepository(t)
	file := server.put("pool/x.deb", []byte("package"))
	a := server.archive(&download.Client{Store: newStore(t), Offline: true})
	_, err := a.Fetch(t.Context(), trixie, file, releaseDate)
	if !errors.Is(err, download.ErrOffline) || strings.Contains(err.Error(), "--update") {
		t.Errorf("got %v", err)
	}

	must(a.client.Store.AddBytes([]byte("package"), false))
	a.mirror = func() string { t.Error("a stored file needs no mirror"); return "" }
	must(a.Fetch(t.Context(), trixie, file, releaseDate))
}

func TestMachineMirror(t *testing.T) {
	const (
		main   = "etc/apt/sources.list"
		parts  = "etc/apt/sources.list.d/"
		signed = "Components: main\nSigned-By: /usr/share/keyrings/debian-archive-keyring.gpg\n\n"
		want   = "http://mirror.example/debian"
	)
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"no apt":   {nil, ""},
		"one line": {map[string]string{main: "# deb http://old.example/debian trixie main\ndeb-src http://src.example/debian trixie main\ndeb [ arch=amd64 ] " + want + " trixie main # ours\n"}, want},
		"security first": {map[string]string{parts + "debian.sources": "Types: deb\nURIs: http://mirror.example/debian-security\nSuites: trixie-security\n" + signed +
			"Types: deb deb-src\n# a comment\nURIs: " + want + "\nSuites: trixie trixie-updates\n" + signed}, want},
		"disabled": {map[string]string{parts + "debian.sources": "Enabled: no\nTypes: deb\nURIs: " + want + "\nSuites: trixie\n" + signed}, ""},
		"vendors": {map[string]string{
			main:             "deb [signed-by=/etc/apt/keyrings/v.gpg] http://vendor.example/debian trixie main\n",
			parts + "a.list": "deb http://vendor.example/debian stable main\n",
		}, ""},
		"any file name": {map[string]string{parts + "site.list": "deb " + want + " trixie main\ndeb " + want + " trixie-updates main\n"}, want},
		"Ubuntu":        {map[string]string{main: "deb http://mirror.example/ubuntu noble main\ndeb http://mirror.example/ubuntu noble-updates main\n"}, ""},
		"a disc":        {map[string]string{main: "deb cdrom:[Debian 13]/ trixie main\ndeb [\ndeb\n"}, ""},
		"a list of mirrors": {map[string]string{
			parts + "debian.sources":      "Types: deb\nURIs: mirror+file:///etc/apt/mirrors/debian.list\nSuites: trixie\n" + signed,
			"etc/apt/mirrors/debian.list": "# nearest first\n" + want + "\n",
		}, want},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := machineMirror(root); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
