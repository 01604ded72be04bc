package debian

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

var releaseDate = time.Date(2025, 8, 9, 10, 11, 12, 0, time.UTC)

// testRepository is a signed repository, in a folder that a loopback server serves.
type testRepository struct {
	*httptest.Server
	t    *testing.T
	dir  string
	key  *openpgp.Entity
	sums string
}

func newRepository(t *testing.T) *testRepository {
	r := &testRepository{t: t, dir: t.TempDir(), key: newKey()}
	r.Server = httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	t.Cleanup(r.Close)
	return r
}

func newKey() *openpgp.Entity {
	return must(openpgp.NewEntity("Test", "", "test@example.org", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}))
}

func publicKey(t *testing.T, key *openpgp.Entity) []byte {
	var out bytes.Buffer
	check(t, key.Serialize(&out))
	return out.Bytes()
}

func armoredKey(t *testing.T, key *openpgp.Entity) string {
	var out strings.Builder
	w := must(armor.Encode(&out, openpgp.PublicKeyType, nil))
	must(w.Write(publicKey(t, key)))
	check(t, w.Close())
	return out.String() + "\n"
}

func (r *testRepository) put(name string, content []byte) File {
	full := filepath.Join(r.dir, name)
	check(r.t, os.MkdirAll(filepath.Dir(full), 0o755))
	check(r.t, os.WriteFile(full, content, 0o644))
	return File{Path: name, SHA256: cache.Sum(content), Size: int64(len(content))}
}

// index serves an index below dir, and has the next release list it.
func (r *testRepository) index(dir, name string, content []byte) File {
	f := r.put(path.Join(dir, name), content)
	r.sums += fmt.Sprintf(" %s %d %s\n", f.SHA256, f.Size, name)
	return f
}

func (r *testRepository) releaseText(fields string) string {
	return fields + "Suite: stable\nCodename: trixie\nDate: Sat, 09 Aug 2025 10:11:12 UTC\nSHA256:\n" + r.sums
}

func (r *testRepository) release(dir, fields string) []byte {
	var out bytes.Buffer
	w := must(clearsign.Encode(&out, r.key.PrivateKey, nil))
	must(w.Write([]byte(r.releaseText(fields))))
	check(r.t, w.Close())
	r.put(path.Join(dir, "InRelease"), out.Bytes())
	return out.Bytes()
}

// archive takes the repository for Debian's own.
func (r *testRepository) archive(client *download.Client) *Archive {
	keyring := filepath.Join(r.t.TempDir(), "keyring.gpg")
	check(r.t, os.WriteFile(keyring, publicKey(r.t, r.key), 0o644))
	return isolatedArchive(client, Settings{Mirror: r.URL, Snapshot: "off", Keyring: keyring})
}

// isolatedArchive sees a machine with neither apt sources nor a keyring.
func isolatedArchive(client *download.Client, s Settings) *Archive {
	a := NewArchive(client, s)
	a.machine = fstest.MapFS{}
	return a
}

func newClient(t *testing.T) *download.Client { return &download.Client{Store: newStore(t)} }

func packageStanza(name, arch string, f File) string {
	return fmt.Sprintf("Package: %s\nVersion: 1\nArchitecture: %s\nFilename: %s\nSize: %d\nSHA256: %s\n", name, arch, f.Path, f.Size, f.SHA256)
}

func gzipped(content string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return out.Bytes()
}

// tarOf takes names and contents in turn. A content "=>NAME" makes a hard link.
func tarOf(pairs ...string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for i := 0; i < len(pairs); i += 2 {
		header, content := tar.Header{Name: pairs[i], Mode: 0o644}, pairs[i+1]
		if target, ok := strings.CutPrefix(content, "=>"); ok {
			header.Typeflag, header.Linkname, content = tar.TypeLink, target, ""
		}
		header.Size = int64(len(content))
		must(0, w.WriteHeader(&header))
		must(w.Write([]byte(content)))
	}
	must(0, w.Close())
	return out.String()
}

// arOf takes names and contents in turn.
func arOf(pairs ...string) string {
	out := "!<arch>\n"
	for i := 0; i < len(pairs); i += 2 {
		out += strings.Repeat("\n", len(out)%2) + fmt.Sprintf("%-48s%-10d`\n%s", pairs[i], len(pairs[i+1]), pairs[i+1])
	}
	return out
}

func debOf(data ...string) string {
	return arOf("debian-binary", "2.0\n", "control.tar.gz", string(gzipped(tarOf("./control", "Package: x\n"))),
		"data.tar.gz", string(gzipped(tarOf(data...))))
}
