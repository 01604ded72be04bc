package conda

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func relocatable(w workshop) Package {
	filler := strings.Repeat("x", scanSize-100)
	return w.orbit(map[string]string{
		"bin/where":             "#!/bin/sh\necho '@'\n",
		"bin/own-interpreter":   "#!@/bin/sh -e\necho @\n",
		"bin/spaced":            "#! @/bin/sh\n",
		"bin/prefix-argument":   "#!/bin/awk -f @/share/script\n",
		"lib/liborbit.so.1":     "\x7fELF\x00@/lib:@/lib64\x00between\x00-I@\x00@\x00end",
		"lib/across-reads.so":   "\x00" + filler + "@/lib\x00",
		"lib/late-nul.so":       "@/lib" + filler + filler + "\x00",
		"lib/plain.so":          "\x00no prefix",
		"share/orbit.pc":        "prefix=@\r\nboth=@@\n@",
		"share/across-reads":    filler + "@",
		"share/empty":           "",
		"share/größe $(id) 'x'": "@",
		"share/" + strings.Repeat("long/", 30) + "name": "@",
	}, link("lib/liborbit.so", "liborbit.so.1"), link("bin/absolute", placeholder+"/share/orbit.pc"), link("lib64", "lib"))
}

func TestInstallAtAgreesWithMicromamba(t *testing.T) {
	for name, folder := range map[string]func(room int) string{
		"short":     func(int) string { return "env" },
		"non-ASCII": func(int) string { return "größe" },
		"longest":   func(room int) string { return strings.Repeat("l", room) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t)
			p, parent := relocatable(w), t.TempDir()
			prefix := filepath.Join(parent, folder(len(placeholder)-len(parent)-1))
			c := w.publish(p)
			c.run("create", prefix, "orbit")
			theirs := c.installed(prefix)
			ours, err := w.readBack(p).InstallAt(w.store, prefix)
			w.must(err)
			if len(ours) != len(theirs) {
				t.Errorf("micromamba installed %d files, not %d", len(theirs), len(ours))
			}
			for _, file := range ours {
				if !slices.Contains(theirs, file) {
					t.Errorf("%s:\n    InstallAt %.400q\nmicromamba %.400q", file.Path, w.text(ours, file.Path), w.text(theirs, file.Path))
				}
			}

			padding := strings.Repeat("\x00", len(placeholder)-len(prefix))
			for name, want := range map[string]string{
				"lib/liborbit.so": "\x7fELF\x00@/lib:@/lib64\x00" + padding + padding + "between\x00-I@\x00" + padding + "@\x00" + padding + "end",
				"bin/absolute":    "prefix=@\r\nboth=@@\n@",
			} {
				if got := w.text(theirs, name); got != strings.ReplaceAll(want, "@", prefix) {
					t.Errorf("%s holds %q", name, got)
				}
			}
			if out, err := exec.Command(prefix + "/bin/where").Output(); err != nil || string(out) != prefix+"\n" {
				t.Errorf("the installed script said %q: %v", out, err)
			}
		})
	}
}

func TestPrefixLongerThanABinaryPlaceholderIsRefused(t *testing.T) {
	w := newWorkshop(t)
	_, err := w.readBack(w.orbit(map[string]string{"lib/a.so": "@\x00"})).InstallAt(w.store, placeholder+"x")
	if want := "lib/a.so has room for a prefix of 255 bytes, not 256; install into a shorter path"; err == nil || err.Error() != want {
		t.Errorf("got the error %v, want %s", err, want)
	}
}

func TestStreamedReplacementEqualsReplacementInMemory(t *testing.T) {
	const old = "/old/old"
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{old, "/old", "/", "x", "\n", "\x00"})).Draw(t, "pieces"), "")
		prefix := rapid.SampledFrom([]string{"/n", "/old", "/new/new"}).Draw(t, "prefix")
		inBinary := strings.SplitAfter(content, "\x00")
		for i, text := range inBinary[:len(inBinary)-1] {
			shorter := strings.ReplaceAll(text, old, prefix)
			inBinary[i] = shorter + strings.Repeat("\x00", len(text)-len(shorter))
		}
		for mode, want := range map[fileMode]string{textMode: strings.ReplaceAll(content, old, prefix), binaryMode: strings.Join(inBinary, "")} {
			var got bytes.Buffer
			replace, err := pathEntry{Mode: mode, Placeholder: old}.replacer(prefix)
			if err == nil {
				err = replace(&got, iotest.OneByteReader(strings.NewReader(content)), old, prefix)
			}
			if err != nil || got.String() != want {
				t.Fatalf("%s: got %q, %v; want %q", mode, &got, err, want)
			}
		}
	})
}
