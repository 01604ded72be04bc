package cache

import (
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// An archive is a tree's distinct files, back to back and compressed; the listing
// says where each ends. One request then moves a tree, however many files it has.

// blobs returns each distinct file once, in the order of the paths.
func (t Tree) blobs() []Blob {
	var blobs []Blob
	seen := map[Blob]bool{}
	for _, entry := range t {
		if entry.Kind == File && !seen[entry.Blob] {
			seen[entry.Blob], blobs = true, append(blobs, entry.Blob)
		}
	}
	return blobs
}

func (s *Store) writeArchive(w io.Writer, t Tree) error {
	encoder, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	if err != nil {
		return err
	}
	for _, b := range t.blobs() {
		if err := s.CopyTo(encoder, b); err != nil {
			return errors.Join(err, encoder.Close())
		}
	}
	return encoder.Close()
}

func (s *Store) readArchive(r io.Reader, t Tree) error {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	for _, b := range t.blobs() {
		if err := s.addChecked(decoder, b); err != nil {
			return err
		}
	}
	return nil
}
