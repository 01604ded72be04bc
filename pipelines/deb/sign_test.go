package deb

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

var (
	edwardsKey = packet.Config{Algorithm: packet.PubKeyAlgoEdDSA}
	rsaKey     = packet.Config{Algorithm: packet.PubKeyAlgoRSA, RSABits: 2048}
)

func newSecretKey(t *testing.T, config packet.Config, passphrase string) []byte {
	entity, err := openpgp.NewEntity("Orbit Team", "", "team@example.org", &config)
	must(t, err)
	if passphrase != "" {
		must(t, entity.EncryptPrivateKeys([]byte(passphrase), nil))
	}
	key, err := armored(openpgp.PrivateKeyType, func(w io.Writer) error { return entity.SerializePrivateWithoutSigning(w, nil) })
	must(t, err)
	return key
}

func TestAptChecksTheSignature(t *testing.T) {
	for name, c := range map[string]struct {
		key               packet.Config
		passphrase, other string
	}{
		"InRelease by EdDSA":   {edwardsKey, "sésame $(x)", "Release.gpg"},
		"InRelease by RSA":     {rsaKey, "", "Release.gpg"},
		"Release.gpg by EdDSA": {edwardsKey, "", "InRelease"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, repository, m := newStore(t), t.TempDir(), newMachine(t)
			files, err := Sign(publish(t, store, repository, orbitStack(t, store, "1.0-1")...), newSecretKey(t, c.key, c.passphrase), c.passphrase)
			must(t, err)
			delete(files, c.other)
			for name, content := range files {
				save(t, repository, name, content)
			}
			m.useRepository(repository, "signed-by="+repository+"/key.asc")
			m.apt("update")
			m.apt("install", "orbit")
			equal(t, "program", m.read("usr/bin/orbit"), "#!1.0-1")
		})
	}
}

func TestAptRefusesAReleaseEditedAfterSigning(t *testing.T) {
	t.Parallel()
	repository, m := t.TempDir(), newMachine(t)
	files, err := Sign(publish(t, newStore(t), repository, orbit(nil)), newSecretKey(t, edwardsKey, ""), "")
	must(t, err)
	must(t, os.Remove(repository+"/Release"))
	save(t, repository, "InRelease", bytes.Replace(files["InRelease"], []byte("Label: orbit"), []byte("Label: other"), 1))
	m.useRepository(repository, "signed-by="+save(t, repository, "key.asc", files["key.asc"]))
	if out, err := m.tryApt("update"); err == nil || !strings.Contains(out, "is not signed") {
		t.Errorf("apt-get update: %v\n%s", err, out)
	}
}

func TestUnfitKeysAreRefused(t *testing.T) {
	signed, err := Sign([]byte("Origin: orbit\n"), newSecretKey(t, edwardsKey, ""), "")
	must(t, err)
	expired := edwardsKey
	expired.Time, expired.KeyLifetimeSecs = func() time.Time { return released }, 60
	for want, key := range map[string][]byte{
		"is not an OpenPGP key":  []byte("hunter2"),
		"lacks its secret part":  signed["key.asc"],
		"is locked":              newSecretKey(t, edwardsKey, "passphrase"),
		"has expired":            newSecretKey(t, expired, ""),
		"is too weak or too new": newSecretKey(t, packet.Config{Algorithm: packet.PubKeyAlgoEd25519, V6Keys: true}, ""),
	} {
		if _, err := Sign(nil, key, "wrong"); err == nil || !strings.HasPrefix(err.Error(), "the signing key "+want) {
			t.Errorf("got the error %v, want: the signing key %s", err, want)
		}
	}
}
