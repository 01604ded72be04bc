package deb

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/stackbuild/cache"
)

// publish writes a repository into dir and returns its Release file.
func publish(t *testing.T, store *cache.Store, dir string, packages ...Package) []byte {
	var indexed []Indexed
	for _, p := range packages {
		content, control := pack(t, store, p)
		save(t, dir, p.Path(), content)
		indexed = append(indexed, Indexed{control, p.Path(), cache.Blob{Digest: cache.Sum(content), Size: int64(len(content))}})
	}
	files, err := Index("orbit", released, indexed)
	must(t, err)
	for name, content := range files {
		save(t, dir, name, content)
	}
	return files["Release"]
}

// orbitStack is a program that needs a library, which exists for two arches.
func orbitStack(t *testing.T, store *cache.Store, version string) []Package {
	program := orbit(treeOf(t, store, map[string]string{"usr/bin/orbit": "#!" + version, "etc/orbit.conf": version}))
	program.Version, program.Depends = version, []string{"liborbit1 (= " + version + ")"}
	program.Summary, program.Description = usersTexts["non-ASCII"], usersTexts["fields"]
	packages := []Package{program}
	for _, arch := range []string{"amd64", "arm64"} {
		d := orbitDocs()
		d.Package, d.Version = "liborbit1", version
		docs, err := DocFiles(store, d)
		must(t, err)
		files, err := cache.NewTree(docs, treeOf(t, store, map[string]string{"usr/lib/" + arch + "/liborbit.so.1": arch + " " + version}))
		must(t, err)
		library := orbit(files)
		library.Name, library.Version, library.Arch, library.MultiArch, library.Ldconfig = d.Package, version, arch, "same", true
		packages = append(packages, library)
	}
	return packages
}

func TestAptInstallsUpgradesAndPurges(t *testing.T) {
	t.Parallel()
	store, repository, m := newStore(t), t.TempDir(), newMachine(t)
	m.useRepository(repository, "trusted=yes")
	// The index keeps its date throughout, as it does while the lock is unchanged.
	for i, version := range []string{"1.0.0~rc1-1", "1.0.0-9", "1.0.0-10"} {
		publish(t, store, repository, orbitStack(t, store, version)...)
		m.apt("update")
		if i == 0 {
			m.apt("install", "orbit", "liborbit1:amd64", "liborbit1:arm64")
		} else {
			m.apt("upgrade")
		}
		equal(t, "program", m.read("usr/bin/orbit"), "#!"+version)
		equal(t, "conffile", m.read("etc/orbit.conf"), version)
		for _, arch := range []string{"amd64", "arm64"} {
			equal(t, "library", m.read("usr/lib/"+arch+"/liborbit.so.1"), arch+" "+version)
		}
	}
	m.apt("remove", "orbit")
	equal(t, "conffile after removal", m.read("etc/orbit.conf"), "1.0.0-10")
	m.apt("purge", "orbit", "liborbit1:amd64", "liborbit1:arm64")
	equal(t, "conffile after purging", m.read("etc/orbit.conf"), "")
	if _, err := os.Stat(m.root + "/usr"); !os.IsNotExist(err) {
		t.Errorf("purging left /usr behind: %v", err)
	}
}

func TestAptReadsAnEmptyRepository(t *testing.T) {
	t.Parallel()
	repository, m := t.TempDir(), newMachine(t)
	publish(t, newStore(t), repository)
	m.useRepository(repository, "trusted=yes")
	m.apt("update")
}

func TestIndexIgnoresOrderAndRefusesTwins(t *testing.T) {
	packages := []Indexed{{Control: "Package: aa\nArchitecture: arm64\n", Path: "pool/aa.deb"}, {Control: "Package: bb\nArchitecture: all\n", Path: "pool/bb.deb"}}
	forward, err := Index("orbit", released, packages)
	must(t, err)
	slices.Reverse(packages)
	backward, err := Index("orbit", released, packages)
	must(t, err)
	if !maps.EqualFunc(forward, backward, bytes.Equal) {
		t.Errorf("the order shows:\n%s\n%s", forward["Packages"], backward["Packages"])
	}
	if _, err := Index("orbit", released, append(packages, packages[0])); err == nil || !strings.Contains(err.Error(), "pool/bb.deb") {
		t.Errorf("two packages at one path gave the error %v", err)
	}
}
