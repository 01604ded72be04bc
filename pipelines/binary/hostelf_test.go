package binary

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"example.org/stackbuild/internal/testenv"
)

// built runs a script beside a few sources and returns the file "out" that it makes.
func built(t testing.TB, script string) []byte {
	t.Helper()
	testenv.Need(t, "gcc", "objcopy", "ar")
	dir := t.TempDir()
	for name, content := range map[string]string{
		"main.c":  "int main(void) { return 0; }",
		"dep.c":   "int dep(void) { return 1; }",
		"dep.map": "DEP_1 { global: dep; };",
		"use.c":   "int dep(void); __attribute__((weak)) int maybe(void); int use(void) { return dep() + maybe(); }",
		"fat.s":   ".section .hip_fatbin,\"a\"\n.balign 4096\n.incbin \"bundle\"\n.section .note.GNU-stack,\"\"\n",
		"bundle":  string(twoTargets),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return must(os.ReadFile(filepath.Join(dir, "out")))
}

func TestKindsOfHostFile(t *testing.T) {
	const fatLibrary = "gcc -g -shared -fPIC dep.c fat.s fat.s -o out"
	for name, c := range map[string]struct {
		script      string
		kind        Kind
		interpreted bool
		bundles     int
	}{
		"fixed address":    {"gcc -no-pie main.c -o out", Program, true, 0},
		"PIE":              {"gcc -pie -fPIE main.c -o out", Program, true, 0},
		"static":           {"gcc -static main.c -o out", Program, false, 0},
		"static PIE":       {"gcc -static-pie -fPIE main.c -o out", Program, false, 0},
		"object":           {"gcc -g -c dep.c -o out", Object, false, 0},
		"fat library":      {fatLibrary, Library, false, 2},
		"stripped":         {fatLibrary + "; objcopy --strip-all out", Library, false, 2},
		"debug of library": {fatLibrary + "; objcopy --only-keep-debug --compress-debug-sections out", Debug, false, 0},
		"debug of program": {"gcc main.c -o out; objcopy --only-keep-debug out", Debug, false, 0},
		"runnable library": {
			`echo 'const char i[] __attribute__((section(".interp"))) = "/ld";' >>dep.c; gcc -shared -fPIC dep.c -o out`,
			Library, true, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readBytes(built(t, c.script))
			if err != nil || got.Kind != c.kind || got.Arch != runtime.GOARCH ||
				(got.Interpreter != "") != c.interpreted || len(got.Bundles) != c.bundles {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestWhatALibraryNeeds(t *testing.T) {
	want := Info{
		Kind: Library, Arch: runtime.GOARCH, SONAME: "libuse.so.2", BuildID: "0123456789",
		Needed:       []string{"libdep.so.1"},
		RunPaths:     []string{"", "$ORIGIN", "/build/lib", ""},
		Imports:      []Symbol{{Name: "maybe", Weak: true}, {Name: "dep", Version: "DEP_1", Library: "libdep.so.1"}},
		VersionNeeds: map[string][]string{"libdep.so.1": {"DEP_1"}},
	}
	for _, tags := range []string{"--enable-new-dtags", "--disable-new-dtags"} {
		got, err := readBytes(built(t, `
			gcc -shared -fPIC dep.c -Wl,-soname,libdep.so.1,--version-script=dep.map -o libdep.so
			gcc -shared -fPIC -nostdlib use.c libdep.so -o out \
				'-Wl,-soname,libuse.so.2,--build-id=0x0123456789,-rpath,:$ORIGIN:/build/lib:,`+tags+"'"))
		slices.SortFunc(got.Imports, func(a, b Symbol) int { return len(a.Version) - len(b.Version) })
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", tags, got, err, want)
		}
	}
}

func TestAnArchiveMadeByAr(t *testing.T) {
	const name = "a-name-too-long-for-the-header.o"
	checkReadable(t, map[string]readable{"ar": {
		built(t, "gcc -c dep.c; gcc -c fat.s -o "+name+"; ar rcs out dep.o "+name),
		Info{Kind: Archive, Members: []Member{
			{"dep.o", Info{Kind: Object, Arch: runtime.GOARCH}},
			{name, Info{Kind: Object, Arch: runtime.GOARCH, Bundles: []Bundle{{Codes: twoCodes}}}},
		}},
	}})
}

func TestDamagedHostFiles(t *testing.T) {
	const tableOffset, sectionCount = 40, 60
	library := built(t, "gcc -shared -fPIC dep.c fat.s -o out")
	headless := patched(patched(library, tableOffset, make([]byte, 8)), sectionCount, make([]byte, 4))
	checkUnreadable(t, map[string]unreadable{
		"cut":                {library[:len(library)/2], "damaged ELF file: the data ends early"},
		"no section headers": {headless, "strip the file without removing section headers"},
	})
}
