package deb

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/cache"
)

func TestDpkgUnpacksTheTreeThatWasPacked(t *testing.T) {
	store := newStore(t)
	long := strings.Repeat("a-long-folder/", 30) + strings.Repeat("n", 200)
	files, err := cache.NewTree(treeOf(t, store, map[string]string{
		"usr/bin/orbit":             "#!/bin/sh\n",
		"usr/lib/liborbit.so":       "-> liborbit.so.1",
		"usr/lib/liborbit.so.1":     "library",
		"usr/share/empty":           "",
		"usr/share/größe $(id) \\n": "odd name",
		"usr/share/" + long:         "long name",
		"usr/share/far":             "-> " + long,
	}), []cache.Entry{{Path: "var/lib/orbit", Kind: cache.EmptyDir}})
	must(t, err)
	for name, compression := range compressions {
		t.Run(name, func(t *testing.T) {
			p := orbit(files)
			p.Compression, p.Time = compression, released.Add(time.Millisecond) // A fraction would call for PAX too.
			file, dir := packToFile(t, store, p), t.TempDir()
			judge(t, "dpkg-deb", "--extract", file, dir)
			got, err := store.AddDir(dir)
			must(t, err)
			if !slices.Equal(got, files) {
				t.Errorf("unpacked %v, want %v", got, files)
			}
			archive := tar.NewReader(strings.NewReader(judge(t, "dpkg-deb", "--fsys-tarfile", file)))
			for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
				must(t, err)
				if header.Format != tar.FormatGNU || header.Uid != 0 || header.Gid != 0 || !header.ModTime.Equal(released) {
					t.Errorf("want GNU format, root and the package's time: %+v", header)
				}
			}
			newMachine(t).install(file)
		})
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It cannot fail.
	return string(data)
}

func TestBytesDependOnThePackageAlone(t *testing.T) {
	// Enough for several of either compressor's jobs.
	contents := map[string]string{"usr/lib/big": strings.Repeat(noise(20_000)+"text", 1000), "etc/orbit": "setting"}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, compression := range compressions {
		digests := map[cache.Digest]bool{}
		for _, cores := range []int{1, 3, 16} {
			runtime.GOMAXPROCS(cores)
			store := newStore(t)
			p := orbit(treeOf(t, store, contents))
			p.Compression, p.Time = compression, released.In(time.FixedZone("", cores*1800))
			content, _ := pack(t, store, p)
			digests[cache.Sum(content)] = true
		}
		if len(digests) != 1 {
			t.Errorf("%s gave %d different packages", name, len(digests))
		}
	}
}

func TestPayloadPastTheArLimitIsRefused(t *testing.T) {
	store := newStore(t)
	for name, compression := range compressions {
		// The small payload overflows as the compressor closes, the large one before.
		for _, size := range []int{2000, 40 << 20} {
			p := orbit(treeOf(t, store, map[string]string{"usr/lib/big": noise(size)}))
			p.Compression = compression
			var out bytes.Buffer
			err := p.write(store, &out, "Package: orbit\n", 1000)
			if err == nil || out.Len() > 0 {
				t.Fatalf("%s: wrote %d bytes, with the error %v", name, out.Len(), err)
			}
			equal(t, name, err.Error(), `it compresses to more than 9.3 GiB, the most that a .deb can hold; set gpu = "split", or divide the component`)
		}
	}
}

func TestDamagedStoreFileIsNeverPacked(t *testing.T) {
	store := newStore(t)
	files := treeOf(t, store, map[string]string{"usr/lib/orbit": "right"})
	must(t, os.WriteFile(store.Path(files[0].Blob), []byte("wrong"), 0o644))
	var out bytes.Buffer
	if _, err := Write(store, &out, orbit(files)); err == nil || out.Len() > 0 {
		t.Errorf("wrote %d bytes, with the error %v", out.Len(), err)
	}
}

func TestIllegalPackagesAreRefused(t *testing.T) {
	store := newStore(t)
	for want, spoil := range map[string]func(*Package){
		`"orbit_gfx90a" is not a Debian package name`: func(p *Package) { p.Name = "orbit_gfx90a" },
		`"v1.0" is not a Debian version`:              func(p *Package) { p.Version = "v1.0" },
		`"x86_64" is not a Debian architecture`:       func(p *Package) { p.Arch = "x86_64" },
		`Multi-Arch cannot be "same"`:                 func(p *Package) { p.MultiArch = "same" },
		`the summary "\n" is empty`:                   func(p *Package) { p.Summary = "\n" },
		`Maintainer cannot be "A\nEssential: yes"`:    func(p *Package) { p.Maintainer = "A\nEssential: yes" },
		`Depends cannot hold "libc6 >= 2"`:            func(p *Package) { p.Depends = []string{"libc6 >= 2"} },
		`Conflicts cannot hold "aa | bb"`:             func(p *Package) { p.Conflicts = []string{"aa | bb"} },
		`Provides cannot hold "aa (>= 1)"`:            func(p *Package) { p.Provides = []string{"aa (>= 1)"} },
		`a package cannot be dated 0001-01-01`:        func(p *Package) { p.Time = time.Time{} },
		`dpkg cannot track the path "/a\nb"`:          func(p *Package) { p.Files = treeOf(t, store, map[string]string{"a\nb": ""}) },
	} {
		p := orbit(nil)
		spoil(&p)
		var out bytes.Buffer
		if _, err := Write(store, &out, p); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("wrote %d bytes, with the error %v; want %s", out.Len(), err, want)
		}
	}
}
