package debian

import (
	"bytes"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
)

// debianFingerprints are the keys that a downloaded keyring may contribute.
// A suite is also signed with its predecessor's key, so these reach to Debian 14.
var debianFingerprints = []string{
	"B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8", // 12, archive
	"4D64FEC119C2029067D6E791F8D2585B8783D481", // 12, stable release
	"04B54C3CDCA79751B16BC6B5225629DF75B188BD", // 13, archive
	"41587F7DB8C774BCCF131416762F67A0B2C39DE4", // 13, stable release
}

const keyringPackage = "debian-archive-keyring"

var keyringPaths = []string{
	"usr/share/keyrings/" + keyringPackage + ".gpg",
	"usr/share/keyrings/" + keyringPackage + ".pgp",
}

// authenticate checks the signature of the InRelease file from which rel was read.
func (a *Archive) authenticate(ctx context.Context, repo Repository, rel *release, signed []byte) error {
	switch {
	case len(repo.Key) > 0:
		return verifyWith("its key", repo.Key, signed)
	case !repo.isDebian():
		return errors.New("it has no key to check its signature with")
	case a.settings.Keyring != "":
		keyring, err := os.ReadFile(a.settings.Keyring)
		if err != nil {
			return fmt.Errorf("keyring: %w", err)
		}
		return verifyWith(a.settings.Keyring, keyring, signed)
	}
	for _, path := range keyringPaths {
		if keyring, err := fs.ReadFile(a.machine, path); err == nil {
			// A machine's keyring may be older than the suite.
			if err := verifyWith("/"+path, keyring, signed); !errors.Is(err, pgperrors.ErrUnknownIssuer) {
				return err
			}
		}
	}
	keys, err := a.downloadKeys(ctx, rel)
	if err != nil {
		return fmt.Errorf("this machine lacks the key that signed InRelease, and the mirror's keyring cannot be used: %w", err)
	}
	return verify(keys, signed)
}

func verifyWith(name string, keyring, signed []byte) error {
	keys, err := parseKeys(name, keyring)
	if err != nil {
		return err
	}
	return verify(keys, signed)
}

// verify takes text that is known to hold a clear-signed message.
func verify(keys openpgp.EntityList, signed []byte) error {
	message, _ := clearsign.Decode(signed)
	signature, _, err := openpgp.VerifyDetachedSignature(keys, bytes.NewReader(message.Bytes), message.ArmoredSignature.Body, nil)
	switch {
	case err != nil:
		return fmt.Errorf("InRelease has no good signature by a trusted key: %w", err)
	case signature.Hash == crypto.MD5 || signature.Hash == crypto.SHA1 || signature.Hash == crypto.RIPEMD160:
		return fmt.Errorf("InRelease is signed with %s, which can be forged", signature.Hash)
	}
	return nil
}

// downloadKeys takes Debian's keys from a release that cannot be verified yet.
// All trust comes from the fingerprints.
func (a *Archive) downloadKeys(ctx context.Context, unverified *release) (openpgp.EntityList, error) {
	packages, err := a.readPackages(ctx, unverified, Repository{}, "amd64")
	if err != nil {
		return nil, err
	}
	p, ok := NewUniverse(packages).Lookup(keyringPackage)
	if !ok {
		return nil, &UnknownError{Name: keyringPackage}
	}
	store := a.client.Store
	blob, err := a.client.Pinned(ctx, keyringPackage, p.SHA256, joinURL(unverified.base, p.Path))
	if err != nil {
		return nil, err
	}
	deb, err := store.Open(blob)
	if err != nil {
		return nil, err
	}
	defer deb.Close()
	contents, err := Unpack(store, deb, nil)
	if err != nil {
		return nil, err
	}
	keyring, ok := contents.Data.Resolve(keyringPaths[0])
	if !ok {
		keyring, ok = contents.Data.Resolve(keyringPaths[1])
	}
	if !ok {
		return nil, fmt.Errorf("%s holds no keyring", keyringPackage)
	}
	data, err := store.Bytes(keyring.Blob)
	if err != nil {
		return nil, err
	}
	keys, err := parseKeys(keyring.Path, data)
	return slices.DeleteFunc(keys, func(key *openpgp.Entity) bool {
		return !slices.Contains(a.trusted, fmt.Sprintf("%X", key.PrimaryKey.Fingerprint))
	}), err
}

// parseKeys reads a binary keyring, or any number of armored ones in a row.
func parseKeys(name string, data []byte) (openpgp.EntityList, error) {
	armorStart := []byte("-----BEGIN PGP PUBLIC KEY BLOCK-----")
	blocks := bytes.Split(data, armorStart)[1:]
	var keys openpgp.EntityList
	var err error
	if len(blocks) == 0 {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	for _, block := range blocks {
		more, blockErr := openpgp.ReadArmoredKeyRing(bytes.NewReader(slices.Concat(armorStart, block)))
		keys, err = append(keys, more...), errors.Join(err, blockErr)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not an OpenPGP public key: %w", name, err)
	}
	return keys, nil
}
