package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/cache"
)

// These commands play the servers that sources and toolchains come from, on loopback.
func init() {
	scriptCommands["servefiles"] = serveFiles
	scriptCommands["hashfile"] = hashFile
	scriptCommands["aptarchive"] = writeAptArchive
	scriptCommands["pushimage"] = pushImage
}

// servefiles VAR DIR sets VAR to the URL of a folder.
func serveFiles(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs(args[1]))))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}

// hashfile VAR FILE sets VAR to a file's SHA-256.
func hashFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], cache.Sum([]byte(ts.ReadFile(args[1]))).String())
}

var archiveKeys cache.Once[string, *openpgp.Entity]

// aptarchive DIR SUITE LIST writes a signed amd64 archive, and its key as DIR.gpg.
// Each line of LIST is "AREA NAME VERSION [DEPENDS]". A package's file is
// DIR/pool/NAME_VERSION.deb; one that is only resolved need not exist.
func writeAptArchive(ts *testscript.TestScript, _ bool, args []string) {
	dir, suite := ts.MkAbs(args[0]), args[1]
	indexes := map[string]string{}
	for line := range strings.Lines(ts.ReadFile(args[2])) {
		words := strings.Fields(line)
		file := fmt.Sprintf("pool/%s_%s.deb", words[1], words[2])
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			content = []byte(file)
		}
		indexes[path.Join(words[0], "binary-amd64/Packages")] += fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: amd64\nDepends: %s\nFilename: %s\nSize: %d\nSHA256: %s\n\n",
			words[1], words[2], strings.Join(words[3:], " "), file, len(content), cache.Sum(content))
	}
	write := func(name, text string) {
		ts.Check(os.MkdirAll(filepath.Dir(name), 0o755))
		ts.Check(os.WriteFile(name, []byte(text), 0o644))
	}
	release := "Suite: " + suite + "\nDate: Sat, 09 Aug 2025 10:11:12 UTC\nSHA256:\n"
	for name, index := range indexes {
		write(filepath.Join(dir, "dists", suite, name), index)
		release += fmt.Sprintf(" %s %d %s\n", cache.Sum([]byte(index)), len(index), name)
	}

	key, err := archiveKeys.Do(dir, func() (*openpgp.Entity, error) {
		return openpgp.NewEntity("Archive", "", "archive@example.org", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	})
	ts.Check(err)
	var public, signed bytes.Buffer
	ts.Check(key.Serialize(&public))
	signer, err := clearsign.Encode(&signed, key.PrivateKey, nil)
	ts.Check(err)
	_, err = io.WriteString(signer, release)
	ts.Check(err)
	ts.Check(signer.Close())
	write(dir+".gpg", public.String())
	write(filepath.Join(dir, "dists", suite, "InRelease"), signed.String())
}

// pushimage VAR ARCH TAR... sets VAR to the pinned name of an image with these layers.
func pushImage(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	ts.Defer(server.Close)
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: args[1], RootFS: v1.RootFS{Type: "layers"}})
	ts.Check(err)
	for _, file := range args[2:] {
		layer, err := tarball.LayerFromFile(ts.MkAbs(file), tarball.WithCompressedCaching)
		ts.Check(err)
		image, err = mutate.AppendLayers(image, layer)
		ts.Check(err)
	}
	digest, err := image.Digest()
	ts.Check(err)
	pinned, err := name.NewDigest(server.Listener.Addr().String() + "/base@" + digest.String())
	ts.Check(err)
	ts.Check(remote.Write(pinned, image))
	ts.Setenv(args[0], pinned.String())
}
