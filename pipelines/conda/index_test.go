package conda

import (
	"strings"
	"testing"

	"example.org/stackbuild/stacks"
)

func TestMicromambaSolvesAcrossSubdirsAndUpgrades(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	data := w.orbit(map[string]string{"share/data": "data"})
	data.Name, data.Subdir = "orbit-data", Subdir("all")
	build := func(name string, number int, arch string) Package {
		p := w.orbit(map[string]string{"bin/orbit": name, "share/only-" + name: ""})
		p.Build, p.BuildNumber, p.Subdir, p.Depends = name, number, Subdir(arch), []string{"orbit-data >=1.2,<2", ""}
		return p
	}
	demoted := build("demoted", 20, "amd64")
	demoted.TrackFeatures = []string{"orbit_demoted"}
	c, prefix := w.publish(data, demoted, build("old", 9, "amd64"), build("new", 10, "amd64"), build("foreign", 30, "arm64")), t.TempDir()+"/env"
	if got := c.solve("orbit"); !strings.Contains(got, "orbit-1.2.0-new.conda") {
		t.Errorf("micromamba chose %s", got)
	}
	c.run("create", prefix, "orbit=*=old")
	c.run("install", prefix, "orbit=*=new")
	files := c.installed(prefix)
	if len(files) != 3 || w.text(files, "bin/orbit") != "new" || w.text(files, "share/data") != "data" {
		t.Errorf("the upgrade left %v", files)
	}
}

func TestMicromambaInstallsAMetapackage(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	if got := w.publish(w.orbit(nil)).run("create", t.TempDir()+"/env", "orbit"); got != "orbit-1.2.0-h0_0.conda" {
		t.Errorf("micromamba installed %q", got)
	}
}

func TestMicromambaSortsCandidatesFirst(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	var packages []Package
	for _, text := range []string{"0.9", "1.0.0-dev1", "1.0.0-alpha1", "1.0.0-beta.2", "v1.0.0-rc1", "1.0.0-rc2", "1.0.0-rc10", "1.0.0", "1.0.0+git5", "1.0.1"} {
		version, err := stacks.ParseVersion(text)
		w.must(err)
		p := w.orbit(nil)
		p.Version = version.Conda()
		packages = append(packages, p)
	}
	c := w.publish(packages...)
	for i, later := range packages[1:] {
		if got, want := c.solve("orbit<"+later.Version), packages[i].stem()+".conda"; got != want {
			t.Errorf("the newest before %s is %s, want %s", later.Version, got, want)
		}
	}
}

func TestIndexRefusesWhatClientsWouldMiss(t *testing.T) {
	w := newWorkshop(t)
	p := w.orbit(nil)
	_, index := w.pack(p)
	for want, packages := range map[string][]Indexed{
		"two packages would be written to " + p.Path(): {{Index: index, Path: p.Path()}, {Index: index, Path: p.Path()}},
		"put it at linux-64/a.conda":                   {{Index: index, Path: "noarch/a.conda"}},
	} {
		if _, err := Index(packages); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}
