package debian

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

func wantFiles(t *testing.T, store *cache.Store, tree cache.Tree, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, entry := range tree {
		got[entry.Path] = string(must(store.Bytes(entry.Blob)))
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnpackReadsWhatDpkgWrites(t *testing.T) {
	testenv.Need(t, "dpkg-deb")
	const control = "Package: xx\nVersion: 1\nArchitecture: all\nMaintainer: T <t@example.org>\nDescription: x\n"
	r := newRepository(t)
	r.put("tree/DEBIAN/control", []byte(control))
	r.put("tree/usr/bin/x", []byte("program"))
	check(t, os.Chmod(filepath.Join(r.dir, "tree/DEBIAN"), 0o755))
	for _, compression := range []string{"none", "gzip", "xz", "zstd"} {
		t.Run(compression, func(t *testing.T) {
			deb := filepath.Join(t.TempDir(), "x.deb")
			must(exec.Command("dpkg-deb", "-Z"+compression, "--build", filepath.Join(r.dir, "tree"), deb).Output())
			whole, store := string(must(os.ReadFile(deb))), newStore(t)
			contents := must(Unpack(store, strings.NewReader(whole), nil))
			wantFiles(t, store, contents.Control, map[string]string{"control": control})
			wantFiles(t, store, contents.Data, map[string]string{"usr/bin/x": "program"})

			for size := len(whole) - 2; size > 8; size -= 37 { // The last byte may be padding.
				if _, err := Unpack(store, strings.NewReader(whole[:size]), nil); err == nil {
					t.Fatalf("%d of %d bytes passed for a package", size, len(whole))
				}
			}
		})
	}
}

func TestUnpackKeepsOnlyWhatIsAskedFor(t *testing.T) {
	store := newStore(t)
	keep := func(path string) bool { return !strings.HasPrefix(path, "doc/") }
	contents := must(Unpack(store, strings.NewReader(debOf("./doc/a", "text", "./bin/x", "program", "./doc/x", "=>./bin/x")), keep))
	wantFiles(t, store, contents.Data, map[string]string{"bin/x": "program"})
	if _, stored := store.Find(cache.Sum([]byte("text"))); stored {
		t.Error("a dropped file was stored")
	}

	var noise []byte // It lies beyond what the first pass has read when it fails.
	for sum := cache.Sum(nil); len(noise) < 1<<20; sum = cache.Sum(sum[:]) {
		noise = append(noise, sum[:]...)
	}
	deb := debOf("./doc/a", "text", "./bin/a", "=>./doc/a", "./doc/noise", string(noise), "./bin/z", "last")
	wantFiles(t, store, must(Unpack(store, strings.NewReader(deb), keep)).Data, map[string]string{"bin/a": "text", "bin/z": "last"})
}

func TestUnpackRefuses(t *testing.T) {
	good := debOf("x", "content")
	withData := func(members ...string) string {
		return arOf(append([]string{"debian-binary", "2.0\n", "_note", "odd", "control.tar/", tarOf()}, members...)...)
	}
	for message, deb := range map[string]string{
		"not a .deb file":                       "<html>",
		"data.tar.gz: the package is cut short": good[:len(good)-20],
		"damaged member header":                 strings.Replace(good, "`\n", "  ", 1),
		"invalid checksum":                      good[:len(good)-8] + "12345678",
		"has no data.tar":                       withData(),
		`has "data.tar.lz4" in place of`:        withData("data.tar.lz4", ""),
		"data.tar.xz: ":                         withData("data.tar.xz", ""),
		"leads outside":                         debOf("../x", "content"),
		"not in the archive":                    debOf("x", "=>y"),
	} {
		t.Run(message, func(t *testing.T) {
			_, err := Unpack(newStore(t), strings.NewReader(deb), func(string) bool { return true })
			wantError(t, err, message)
		})
	}
}

func TestUnpackDropsADamagedCacheFile(t *testing.T) {
	store, deb := newStore(t), debOf("x", "content")
	blob := must(store.AddBytes([]byte(deb), false))
	check(t, os.WriteFile(store.Path(blob), []byte("?"+deb[1:]), 0o644))
	r := must(store.Open(blob))
	defer r.Close()
	_, err := Unpack(store, r, nil)
	wantError(t, err, "has been dropped")
}

func FuzzUnpack(f *testing.F) {
	f.Add(debOf("x", "content", "y", "=>x"))
	f.Add(arOf("debian-binary", "2.0\n", "control.tar", "", "data.tar", tarOf("x", "content")))
	f.Add(arOf("debian-binary", "2.0\n", "control.tar.zst", "\x28\xb5\x2f\xfd", "data.tar.xz", "\xfd7zXZ\x00"))
	store := newStore(f)
	f.Fuzz(func(t *testing.T, deb string) {
		contents, err := Unpack(store, strings.NewReader(deb), nil)
		if err == nil && (!store.HasAll(contents.Control) || !store.HasAll(contents.Data)) {
			t.Error("a listed file is not in the store")
		}
	})
}
