package debian

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.org/stackbuild/toolchains/download"
)

const (
	suiteDir  = "dists/trixie"
	mainIndex = "main/binary-amd64/Packages"
)

var someFile = File{Path: "pool/x.deb", Size: 7}

func repositoryOfOne(t *testing.T) *testRepository {
	r := newRepository(t)
	r.index(suiteDir, mainIndex+".gz", gzipped(packageStanza("x", "amd64", someFile)))
	r.release(suiteDir, "")
	return r
}

func wantIndex(t *testing.T, a *Archive, repo Repository, want ...string) {
	t.Helper()
	packages, err := a.Index(t.Context(), repo, "amd64")
	check(t, err)
	if got := versions(packages); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIndexReadsEveryField(t *testing.T) {
	r := newRepository(t)
	r.index(suiteDir, mainIndex, []byte(packageStanza("x", "amd64", someFile)+
		"Description: x\n Depends: only text\n .\nDepends: b (>= 1),\n c | d\nPre-Depends: a\nprovides: v (= 2)\n"+
		"Breaks: f\nConflicts: e\nMulti-Arch: same\nPriority: required\nEssential: yes"))
	r.release(suiteDir, "")
	repo := Repository{Name: "vendor", URL: r.URL, Suite: "trixie", Key: []byte(armoredKey(t, newKey()) + armoredKey(t, r.key))}
	got := must(isolatedArchive(newClient(t), Settings{Snapshot: "off"}).Index(t.Context(), repo, "amd64"))
	want := Package{
		Name: "x", Arch: "amd64", Version: "1", File: someFile, Depends: "a, b (>= 1), c | d", Provides: "v (= 2)",
		Conflicts: "e, f", MultiArch: "same", Priority: "required", Essential: true, Repository: "vendor", Date: releaseDate,
	}
	if len(got) != 1 || *got[0] != want {
		t.Errorf("got %+v, want %+v", got[0], want)
	}
}

func TestIndexRefuses(t *testing.T) {
	const inRelease = suiteDir + "/InRelease"
	for message, spoil := range map[string]func(*testRepository){
		"is not signed":   func(r *testRepository) { r.put(inRelease, []byte(r.releaseText(""))) },
		"check the suite": func(r *testRepository) { check(t, os.Remove(filepath.Join(r.dir, inRelease))) },
		"invalid signature": func(r *testRepository) {
			r.put(inRelease, bytes.Replace(r.release(suiteDir, ""), []byte("stable"), []byte("stab1e"), 1))
		},
		"unknown entity":        func(r *testRepository) { r.key = newKey() },
		"expired on 2025-08-16": func(r *testRepository) { r.release(suiteDir, "Valid-Until: Sat, 16 Aug 2025 10:11:12 +0000\n") },
		"is not a date":         func(r *testRepository) { r.release(suiteDir, "Valid-Until: tomorrow\n") },
		"another suite":         func(r *testRepository) { r.release(suiteDir, "Codename: bookworm\n") },
		"wrong content":         func(r *testRepository) { r.put(suiteDir+"/"+mainIndex+".gz", gzipped("")) },
		"lists no " + mainIndex: func(r *testRepository) { r.sums = ""; r.release(suiteDir, "") },
		"not a SHA-256 sum": func(r *testRepository) {
			r.index(suiteDir, mainIndex+".gz", gzipped("Package: x\nArchitecture: all\nFilename: x.deb\nSize: 1\n"))
			r.release(suiteDir, "")
		},
	} {
		t.Run(message, func(t *testing.T) {
			r := repositoryOfOne(t)
			spoil(r)
			_, err := r.archive(newClient(t)).Index(t.Context(), trixie, "amd64")
			wantError(t, err, message)
		})
	}
}

func TestIndexIgnoresTextOutsideTheSignature(t *testing.T) {
	r := repositoryOfOne(t)
	signed := string(r.release(suiteDir, ""))
	r.index(suiteDir, mainIndex+".zst", []byte("unsigned"))
	r.put(suiteDir+"/InRelease", []byte(r.releaseText("")+"\n"+signed+"\n"+r.sums))
	rel := must(r.archive(newClient(t)).release(t.Context(), trixie))
	if len(rel.files) != 1 {
		t.Errorf("got %v", rel.files)
	}
}

func TestIndexLayouts(t *testing.T) {
	x, y := packageStanza("x", "amd64", someFile), packageStanza("y", "all", someFile)
	t.Run("by hash, during an update", func(t *testing.T) {
		r := newRepository(t)
		f := r.index(suiteDir, mainIndex, []byte(x))
		r.release(suiteDir, "Acquire-By-Hash: yes\n")
		r.put(suiteDir+"/main/binary-amd64/by-hash/SHA256/"+f.SHA256.String(), []byte(x))
		r.put(f.Path, []byte(y))
		wantIndex(t, r.archive(newClient(t)), trixie, "x=1")
	})
	t.Run("a listed form is missing", func(t *testing.T) {
		r := newRepository(t)
		r.index("elsewhere", mainIndex+".gz", gzipped(x))
		r.index(suiteDir, mainIndex, []byte(x))
		r.release(suiteDir, "Acquire-By-Hash: yes\n")
		wantIndex(t, r.archive(newClient(t)), trixie, "x=1")
	})
	t.Run("two areas, and all in an index of its own", func(t *testing.T) {
		r := repositoryOfOne(t)
		r.index(suiteDir, "non-free/binary-amd64/Packages", nil)
		r.index(suiteDir, "non-free/binary-all/Packages", []byte(y))
		r.release(suiteDir, "Architectures: all amd64\n")
		wantIndex(t, r.archive(newClient(t)), Repository{Suite: "trixie", Areas: []string{"main", "non-free"}}, "x=1", "y=1")
	})
	t.Run("flat, in a folder", func(t *testing.T) {
		r := newRepository(t)
		r.index("", "Packages", []byte(x+"\n"+y+"\n\n"+packageStanza("z", "arm64", someFile)))
		r.release("", "")
		repo := Repository{Name: "vendor", URL: "file://" + r.dir, Suite: "./", Key: publicKey(t, r.key)}
		wantIndex(t, r.archive(newClient(t)), repo, "x=1", "y=1")

		repo.Key = nil
		_, err := r.archive(newClient(t)).Index(t.Context(), repo, "amd64")
		wantError(t, err, "repository vendor: it has no key")
	})
}

func TestSnapshotServesIndexesWithoutAMirror(t *testing.T) {
	r := repositoryOfOne(t)
	snapshot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, name, _ := strings.Cut(request.URL.Path, "Z/")
		http.ServeFile(w, request, filepath.Join(r.dir, name))
	}))
	defer snapshot.Close()
	a := isolatedArchive(newClient(t), Settings{Snapshot: snapshot.URL})
	a.machine = fstest.MapFS{keyringPaths[1]: {Data: publicKey(t, r.key)}}
	wantIndex(t, a, trixie, "x=1")

	_, err := isolatedArchive(newClient(t), Settings{Snapshot: "off"}).Index(t.Context(), trixie, "amd64")
	wantError(t, err, "set a mirror")
}

func TestIndexOfflineTakesTheLastGoodRelease(t *testing.T) {
	r, online := repositoryOfOne(t), newClient(t)
	offline := &download.Client{Store: online.Store, Offline: true}
	if _, err := r.archive(offline).Index(t.Context(), trixie, "amd64"); !errors.Is(err, download.ErrOffline) {
		t.Fatalf("got %v", err)
	}
	wantIndex(t, r.archive(online), trixie, "x=1")

	r.put(suiteDir+"/InRelease", []byte("a login page"))
	_, err := r.archive(online).Index(t.Context(), trixie, "amd64")
	wantError(t, err, "not signed")
	wantIndex(t, r.archive(offline), trixie, "x=1")
}

func TestDownloadedKeyringCountsOnlyForPinnedKeys(t *testing.T) {
	r, other := newRepository(t), newKey()
	keyring := slices.Concat(publicKey(t, other), publicKey(t, r.key))
	deb := r.put("pool/keyring.deb", []byte(debOf(keyringPaths[1], string(keyring))))
	r.index(suiteDir, mainIndex, []byte(packageStanza(keyringPackage, "all", deb)))
	r.release(suiteDir, "")
	trusting := func(fingerprint []byte) *Archive {
		a := isolatedArchive(newClient(t), Settings{Mirror: r.URL, Snapshot: "off"})
		a.trusted = []string{fmt.Sprintf("%X", fingerprint)}
		return a
	}
	wantIndex(t, trusting(r.key.PrimaryKey.Fingerprint), trixie, keyringPackage+"=1")

	outdated := trusting(r.key.PrimaryKey.Fingerprint)
	outdated.machine = fstest.MapFS{keyringPaths[0]: {Data: publicKey(t, other)}}
	wantIndex(t, outdated, trixie, keyringPackage+"=1")

	_, err := trusting(other.PrimaryKey.Fingerprint).Index(t.Context(), trixie, "amd64")
	wantError(t, err, "no good signature")
}

func TestSource(t *testing.T) {
	r := newRepository(t)
	var index string
	for _, version := range []string{"1.9-1", "1.10-1", "1.10~rc1-1"} {
		index += fmt.Sprintf("Package: thunk\nVersion: %s\nFormat: 3.0 (quilt)\nChecksums-Sha256:\n %s 7 thunk_%[1]s.dsc\nDirectory: pool/t\n\n", version, someFile.SHA256)
	}
	r.index(suiteDir, "main/source/Sources.gz", gzipped(index))
	r.release(suiteDir, "")
	a := r.archive(newClient(t))

	want := SourcePackage{"thunk", "1.10-1", "3.0 (quilt)", []File{{Path: "pool/t/thunk_1.10-1.dsc", Size: 7}}, releaseDate}
	if got := must(a.Source(t.Context(), trixie, "thunk")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	_, err := a.Source(t.Context(), trixie, "think")
	if unknown, ok := errors.AsType[*UnknownError](err); !ok || *unknown != (UnknownError{"think", "thunk"}) {
		t.Errorf("got %v", err)
	}
}
