package download

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"io"
	"path"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// maxXZDictionary is four times what `xz -9` uses, and bounds the memory that a file can claim.
const maxXZDictionary = 256 << 20

// Decompress unpacks r as the suffix of name says. With any other suffix it
// yields r as it is. Closing the result does not close r.
func Decompress(name string, r io.Reader) (io.ReadCloser, error) {
	switch path.Ext(name) {
	case ".xz", ".txz":
		// The quickest in pure Go, with its parent therootcompany/xz; ulikunitz/xz takes 1.4 times as long.
		return opened(xz.NewReader(buffered(r), maxXZDictionary))
	case ".gz", ".tgz":
		return opened(gzip.NewReader(buffered(r)))
	case ".zst", ".tzst":
		// Without goroutines of its own, it never reads r behind the caller's back.
		unpacked, err := zstd.NewReader(buffered(r), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return unpacked.IOReadCloser(), nil
	case ".bz2", ".tbz", ".tbz2":
		return io.NopCloser(bzip2.NewReader(buffered(r))), nil
	}
	return io.NopCloser(r), nil
}

func opened(unpacked io.Reader, err error) (io.ReadCloser, error) {
	switch {
	case errors.Is(err, io.EOF): // A caller could take this for a proper end.
		return nil, io.ErrUnexpectedEOF
	case err != nil:
		return nil, err
	}
	return io.NopCloser(unpacked), nil
}

func buffered(r io.Reader) io.Reader { return bufio.NewReaderSize(r, 64<<10) }
