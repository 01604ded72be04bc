// Package cache is the content store: files named by their hash, trees that
// list them, and records that remember the result of a piece of work.
//
// Nothing in it is trusted to be whole. A missing or damaged entry is a miss.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Digest is a SHA-256 sum.
type Digest [sha256.Size]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

// ParseDigest reads 64 hexadecimal digits.
func ParseDigest(text string) (Digest, error) {
	var d Digest
	err := d.UnmarshalText([]byte(text))
	return d, err
}

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// MarshalText implements encoding.TextMarshaler.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) == hex.EncodedLen(len(d)) {
		if _, err := hex.Decode(d[:], text); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a SHA-256 sum of 64 hexadecimal digits", text)
}
