package conda

import (
	"bytes"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/cache"
)

func TestPackageReadsBackAsWritten(t *testing.T) {
	w := newWorkshop(t)
	p := w.orbit(map[string]string{"bin/orbit": "program"}, link("bin/alias", "orbit"))
	p.Depends, p.RunExports, p.License = []string{"__glibc >=2.38"}, []string{"orbit >=1.2"}, "MIT"
	p.Summary, p.Description = `"quoted" $(id) {{ jinja }} größe`, "one\n\ntwo\\"
	p.Licenses = w.orbit(map[string]string{"LICENSE": "terms"}).Files
	contents := w.readBack(p)
	if !slices.Equal(contents.Files, p.Files) {
		t.Errorf("the files are %v, want %v", contents.Files, p.Files)
	}
	metadata, err := contents.Metadata(w.store)
	w.must(err)
	want := Metadata{Name: "orbit", Version: "1.2.0", Build: "h0_0", Subdir: "linux-64", Depends: p.Depends, License: "MIT", Timestamp: 1709209800_000}
	if !reflect.DeepEqual(metadata, want) {
		t.Errorf("the metadata is %+v, want %+v", metadata, want)
	}
	about, err := decode[aboutFile](w.store, contents.Info, "info/about.json")
	if err != nil || about.Summary != p.Summary || about.Description != p.Description {
		t.Errorf("about.json holds %+v: %v", about, err)
	}
	for name, want := range map[string]string{"info/licenses/LICENSE": "terms", "info/run_exports.json": `{"weak":["orbit>=1.2"]}`} {
		if got := strings.Join(strings.Fields(w.text(contents.Info, name)), ""); got != want {
			t.Errorf("%s holds %s, want %s", name, got, want)
		}
	}
	paths, err := decode[pathsFile](w.store, contents.Info, pathsPath)
	w.must(err)
	if want := (pathEntry{Path: "bin/alias", Type: "softlink", SHA256: cache.Sum([]byte("program")).String(), Size: 7}); paths.Paths[0] != want {
		t.Errorf("the link is listed as %+v, want %+v", paths.Paths[0], want)
	}
}

func TestBytesDependOnThePackageAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var first []byte
	for _, cores := range []int{1, 3, 16} {
		runtime.GOMAXPROCS(cores)
		w := newWorkshop(t)
		p := w.orbit(map[string]string{"share/several-jobs": strings.Repeat("line @\n", 80_000)})
		p.Time = p.Time.In(time.FixedZone("", cores*1800))
		if content, _ := w.pack(p); first == nil {
			first = content
		} else if !bytes.Equal(content, first) {
			t.Errorf("%d cores and another time zone gave other bytes", cores)
		}
	}
}

func TestIllegalPackagesAreRefused(t *testing.T) {
	w := newWorkshop(t)
	for want, spoil := range map[string]func(*Package){
		`"Orbit" is not a conda package name`:         func(p *Package) { p.Name = "Orbit" },
		`"1.0-rc1" is not a conda version`:            func(p *Package) { p.Version = "1.0-rc1" },
		`"gfx90a:xnack-" is not a conda build string`: func(p *Package) { p.Build = "gfx90a:xnack-" },
		`shorten it to 64 characters`:                 func(p *Package) { p.Build = strings.Repeat("b", 65) },
		`holds a number above 2147483647`:             func(p *Package) { p.Version = "20240229123000" },
		`cannot be dated before 1970`:                 func(p *Package) { p.Time = time.Time{} },
		`the build prefix cannot be "/opt/"`:          func(p *Package) { p.Placeholder = "/opt/" },
		`conda keeps info/ for itself`:                func(p *Package) { p.Files = cache.Tree{link("info/dir", "x")} },
		`conda cannot list the path "caf\xe9"`:        func(p *Package) { p.Files = cache.Tree{link("caf\xe9", "x")} },
	} {
		p := w.orbit(nil)
		spoil(&p)
		var out bytes.Buffer
		if _, err := Write(w.store, &out, p); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("wrote %d bytes, with the error %v; want %s", out.Len(), err, want)
		}
	}
}
