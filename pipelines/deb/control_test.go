package deb

import (
	"strings"
	"testing"
)

func TestControlArchive(t *testing.T) {
	store := newStore(t)
	p := orbit(treeOf(t, store, map[string]string{"etc/orbit.conf": "setting", "usr/lib/liborbit.so.1": "abc", "usr/lib/liborbit.so": "-> liborbit.so.1"}))
	p.Name, p.Source, p.Arch, p.MultiArch, p.Section = "liborbit1", "orbit", "arm64", "same", "libs"
	p.Depends, p.Provides = []string{"libc6(>=2.38),libgcc-s1", "", "aa|bb"}, []string{"orbit-gpu (= 1.2.0-1)"}
	p.GPUTargets, p.Description = []string{"gfx906", "gfx90a:xnack-"}, "First.\n\n.second"
	p.Shlibs, p.Ldconfig = []string{"liborbit 1 liborbit1 (>= 1.2.0)"}, true
	file := packToFile(t, store, p)
	for name, want := range map[string]string{
		"control": `Package: liborbit1
Source: orbit
Version: 1.2.0-1
Architecture: arm64
Maintainer: Orbit Team <team@example.org>
Installed-Size: 7
Depends: libc6 (>= 2.38), libgcc-s1, aa | bb
Provides: orbit-gpu (= 1.2.0-1)
Section: libs
Priority: optional
Multi-Arch: same
Description: Device kernels
 First.
 .
  .second
X-Rocm-Gpu-Architecture: gfx906 gfx90a:xnack-
`,
		"conffiles": "/etc/orbit.conf\n",
		"md5sums":   "900150983cd24fb0d6963f7d28e17f72  usr/lib/liborbit.so.1\n",
		"shlibs":    "liborbit 1 liborbit1 (>= 1.2.0)\n",
		"triggers":  "activate-noawait ldconfig\n",
	} {
		equal(t, name, judge(t, "dpkg-deb", "--info", file, name), want)
	}
	equal(t, "as dpkg parses it", judge(t, "dpkg-deb", "--field", file, "Depends"), "libc6 (>= 2.38), libgcc-s1, aa | bb\n")
}

var usersTexts = map[string]string{
	"quotes":       `"double" 'single' back\slash %s ${misc:Depends}`,
	"shell":        "$(touch x) `id` ; # not a comment",
	"fields":       "one\nEssential: yes\n\nPackage: other\r\nEssential: yes\rEssential: yes",
	"blank lines":  "\n\none\n \t\n.\n\f\n\u00a0\ntwo\n\n",
	"non-ASCII":    "Größe 计算 🚀 voilà",
	"long":         strings.Repeat("many words ", 500),
	"one big word": strings.Repeat("x", 5000),
	"signature":    "-----BEGIN PGP SIGNED MESSAGE-----\n -- A <a@example.org>  Thu, 01 Jan 1970",
}

// words leaves out layout: white space, and the dots that stand for blank lines.
func words(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), " .", "")
}

func TestUsersTextStaysTextInControl(t *testing.T) {
	store := newStore(t)
	for name, text := range usersTexts {
		t.Run(name, func(t *testing.T) {
			p := orbit(nil)
			p.Summary, p.Description = text, text
			file := packToFile(t, store, p)
			show := func(format string) string { return judge(t, "dpkg-deb", "--show", "--showformat", format, file) }
			equal(t, "other fields", show("${Package} ${Essential}"), "orbit no")
			summary, description, _ := strings.Cut(show("${Description}"), "\n")
			equal(t, "summary", words(summary), words(text))
			equal(t, "description", words(description), words(text))
		})
	}
}

func TestMergeRelations(t *testing.T) {
	for given, want := range map[string]string{
		"libc6 (>= 2.9), libc6(>=2.34), libc6": "libc6 (>= 2.34)",
		"bb, aa | bb, aa | cc":                 "aa | cc, bb",
		"aa (>= 1), aa (<< 2)":                 "aa (<< 2), aa (>= 1)",
		"aa (>= 1), aa (= 1.5), aa (<< 2)":     "aa (= 1.5)",
		"aa (>= 1), aa (>> 1)":                 "aa (>> 1)",
		"aa (>= 1), aa (>= 0:1)":               "aa (>= 0:1)",
		"aa (>= 1~rc1), aa (>= 1)":             "aa (>= 1)",
		"aa:any, aa, , not legal":              "aa, aa:any, not legal",
	} {
		equal(t, given, strings.Join(MergeRelations(given), ", "), want)
	}
}
