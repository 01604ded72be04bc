package deb

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// Sign returns InRelease, Release.gpg and the public key as key.asc. The secret
// key may be armored or binary, and no error quotes any part of it.
func Sign(release, secretKey []byte, passphrase string) (map[string][]byte, error) {
	key, err := signingKey(secretKey, passphrase)
	if err != nil {
		return nil, err
	}
	config := &packet.Config{DefaultHash: crypto.SHA512, SigningKeyId: key.PublicKey.KeyId}
	inRelease, inlineErr := signInline(release, key.PrivateKey, config)
	detached, detachedErr := armored(openpgp.SignatureType, func(w io.Writer) error {
		return openpgp.DetachSign(w, key.Entity, bytes.NewReader(release), config)
	})
	public, publicErr := armored(openpgp.PublicKeyType, key.Entity.Serialize)
	if err := errors.Join(inlineErr, detachedErr, publicErr); err != nil {
		return nil, fmt.Errorf("the key cannot sign: %w; %s", err, makeNewKey)
	}
	return map[string][]byte{"InRelease": inRelease, "Release.gpg": detached, "key.asc": public}, nil
}

const (
	makeNewKey = "make one with: gpg --quick-generate-key NAME ed25519 sign"
	exportKey  = "export it with: gpg --armor --export-secret-keys KEY"
)

// signingKey reports in its own words, since a parser's errors may quote its input.
func signingKey(secretKey []byte, passphrase string) (openpgp.Key, error) {
	read := openpgp.ReadKeyRing
	if bytes.Contains(secretKey, []byte("-----BEGIN PGP")) {
		read = openpgp.ReadArmoredKeyRing
	}
	ring, err := read(bytes.NewReader(secretKey))
	if err != nil || len(ring) == 0 {
		return openpgp.Key{}, errors.New("the signing key is not an OpenPGP key; " + exportKey)
	}
	if len(ring) > 1 {
		return openpgp.Key{}, fmt.Errorf("%d signing keys were given; choose one and %s", len(ring), exportKey)
	}
	key, found := ring[0].SigningKey(time.Now())
	switch {
	case !found:
		return key, errors.New("the signing key has expired, is revoked or is not meant for signing; " + makeNewKey)
	case key.PrivateKey == nil || key.PrivateKey.Dummy():
		return key, errors.New("the signing key lacks its secret part; " + exportKey)
	case !aptAccepts(key.PublicKey) || !aptAccepts(key.Entity.PrimaryKey) || key.SelfSignature.Hash == crypto.SHA1:
		return key, errors.New("the signing key is too weak or too new for apt; " + makeNewKey)
	case key.PrivateKey.Decrypt([]byte(passphrase)) != nil:
		return key, errors.New("the signing key is locked; give its passphrase, exactly")
	}
	return key, nil
}

// aptAccepts is where gpgv, which knows nothing of RFC 9580, and sqv, which
// refuses DSA and short RSA keys, agree.
func aptAccepts(key *packet.PublicKey) bool {
	if key.Version != 4 {
		return false
	}
	if key.PubKeyAlgo == packet.PubKeyAlgoRSA {
		bits, err := key.BitLength()
		return err == nil && bits >= 2048
	}
	return slices.Contains([]packet.PublicKeyAlgorithm{packet.PubKeyAlgoEdDSA, packet.PubKeyAlgoECDSA}, key.PubKeyAlgo)
}

func signInline(release []byte, key *packet.PrivateKey, config *packet.Config) ([]byte, error) {
	var signed bytes.Buffer
	text, err := clearsign.Encode(&signed, key, config)
	if err != nil {
		return nil, err
	}
	// The line break before the signature belongs to the frame.
	_, err = text.Write(bytes.TrimSuffix(release, []byte("\n")))
	if err := errors.Join(err, text.Close()); err != nil {
		return nil, err
	}

	// clearsign omits the armor's checksum. Without one, gpgv misses the end of
	// any signature whose length needs no base64 padding.
	start := bytes.LastIndex(signed.Bytes(), []byte("-----BEGIN PGP SIGNATURE-----"))
	message := bytes.Clone(signed.Next(start))
	block, err := armor.Decode(&signed)
	if err != nil {
		return nil, err
	}
	signature, err := armored(block.Type, func(w io.Writer) error {
		_, err := io.Copy(w, block.Body)
		return err
	})
	return append(message, signature...), err
}

func armored(blockType string, write func(io.Writer) error) ([]byte, error) {
	var out bytes.Buffer
	w, err := armor.Encode(&out, blockType, nil)
	if err != nil {
		return nil, err
	}
	err = errors.Join(write(w), w.Close())
	return append(out.Bytes(), '\n'), err
}
