package deb

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

func orbitDocs() Docs {
	return Docs{Package: "orbit", Version: "1.2.0-1", Maintainer: "Orbit Team <team@example.org>", License: "MIT", Time: released}
}

// readable gives each file's text, as gzip unpacks it, and each link's target.
func readable(t *testing.T, store *cache.Store, files cache.Tree) map[string]string {
	texts := map[string]string{}
	for _, file := range files {
		switch {
		case file.Kind == cache.Symlink:
			texts[file.Path] = "-> " + file.Target
		case strings.HasSuffix(file.Path, ".gz"):
			texts[file.Path] = judge(t, "gzip", "--decompress", "--stdout", store.Path(file.Blob))
		default:
			content, err := store.Bytes(file.Blob)
			must(t, err)
			texts[file.Path] = string(content)
		}
	}
	return texts
}

func TestUsersTextStaysTextInDocs(t *testing.T) {
	store := newStore(t)
	for _, name := range []string{"quotes", "shell", "fields", "non-ASCII", "long"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, d := usersTexts[name], orbitDocs()
			d.Maintainer, d.Copyright, d.LicenseTexts = text+" <team@example.org>", "2020 "+words(text), []string{text}
			d.Overrides = []Override{{Tag: "no-manual-page", Reason: text}}
			files, err := DocFiles(store, d)
			must(t, err)
			docs := readable(t, store, files)

			changelog := save(t, t.TempDir(), "changelog", []byte(docs["usr/share/doc/orbit/changelog.Debian.gz"]))
			parsed := judge(t, "dpkg-parsechangelog", "--all", "--file", changelog)
			if want := "Version: 1.2.0-1\nDistribution: unstable\nUrgency: medium\nMaintainer: " + words(d.Maintainer) + "\nTimestamp: 1709209800\n"; !strings.Contains(parsed, want) {
				t.Errorf("the changelog reads as\n%s\nwant\n%s", parsed, want)
			}
			equal(t, "copyright", words(docs["usr/share/doc/orbit/copyright"]), words("Name: orbit License: MIT Copyright "+d.Copyright+" "+text))
			if overrides := docs["usr/share/lintian/overrides/orbit"]; !strings.HasSuffix(overrides, "\n# "+words(text)+"\norbit: no-manual-page\n") {
				t.Errorf("the overrides are\n%s", overrides)
			}
		})
	}
}

func TestCommonLicensesAreReferredToAndNotCopied(t *testing.T) {
	for _, license := range commonLicenses {
		text, err := os.ReadFile("/usr/share/common-licenses/" + license.file)
		if err != nil {
			testenv.Missing(t, "Debian's base-files")
		}
		if license.terms == nil {
			continue
		}
		d := orbitDocs()
		d.LicenseTexts = []string{"Our notice.\n" + string(text) + "Our exception."}
		got := d.copyright()
		if strings.Count(got, license.reference()) != 1 || len(got) > len(text)/2 || !strings.Contains(got, "Our notice.") || !strings.Contains(got, "Our exception.") {
			t.Errorf("%s became\n%s", license.file, got)
		}
	}
}

func TestNativeVersionHasAPlainChangelog(t *testing.T) {
	store, d := newStore(t), orbitDocs()
	d.Version = "1.2.0"
	files, err := DocFiles(store, d)
	must(t, err)
	names := slices.Sorted(maps.Keys(readable(t, store, files)))
	equal(t, "files", strings.Join(names, " "), "usr/share/doc/orbit/changelog.gz usr/share/doc/orbit/copyright")
}

func TestManualsAreCompressedAndLinksFollow(t *testing.T) {
	store := newStore(t)
	files, err := Compress(store, treeOf(t, store, map[string]string{
		"usr/share/man/man1/orbit.1":     "page",
		"usr/share/man/man1/empty.1":     "",
		"usr/share/man/man1/alias.1":     "-> orbit.1",
		"usr/share/man/man1/chain.1":     "-> alias.1",
		"usr/share/man/man1/elsewhere.1": "-> other.1",
		"usr/share/man/de":               "-> man1",
		"usr/share/doc/orbit/README":     "read me",
	}))
	must(t, err)
	want := map[string]string{
		"usr/share/man/man1/orbit.1.gz":     "page",
		"usr/share/man/man1/empty.1.gz":     "",
		"usr/share/man/man1/alias.1.gz":     "-> orbit.1.gz",
		"usr/share/man/man1/chain.1.gz":     "-> alias.1.gz",
		"usr/share/man/man1/elsewhere.1.gz": "-> other.1.gz",
		"usr/share/man/de":                  "-> man1",
		"usr/share/doc/orbit/README":        "read me",
	}
	if got := readable(t, store, files); !maps.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
