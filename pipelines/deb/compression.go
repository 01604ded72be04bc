package deb

import (
	"cmp"
	"io"
	"runtime"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
)

// Compression is how the members of a package are compressed.
type Compression int

const (
	// Gzip is the default, since lintian and Debian's archive refuse zstd.
	Gzip Compression = iota
	// Zstd is smaller and faster to unpack. It needs Debian 12 or Ubuntu 18.04.
	Zstd
)

func (c Compression) extension() string {
	if c == Zstd {
		return ".zst"
	}
	return ".gz"
}

// compress passes what write produces to w, compressed.
func (c Compression) compress(w io.Writer, write func(io.Writer) error) error {
	compressor, err := c.newWriter(w)
	if err != nil {
		return err
	}
	return cmp.Or(write(compressor), compressor.Close()) // Close repeats the error of a write.
}

// Both compressors cut their input at fixed offsets, so the number of workers
// never shows in the output. The exception is zstd with one worker, which does not cut.
func (c Compression) newWriter(w io.Writer) (io.WriteCloser, error) {
	workers := min(max(runtime.GOMAXPROCS(0), 2), 8)
	if c == Zstd {
		// Each worker holds a few windows, so the two bounds together bound memory.
		return zstd.NewWriter(w, zstd.WithConcurrentBlocks(true), zstd.WithEncoderConcurrency(workers), zstd.WithWindowSize(2<<20))
	}
	return newGzipWriter(w, 6, workers)
}

func newGzipWriter(w io.Writer, level, workers int) (io.WriteCloser, error) {
	compressor, err := pgzip.NewWriterLevel(w, level)
	if err != nil {
		return nil, err
	}
	compressor.ModTime = time.Unix(0, 0) // In a gzip header this means no time.
	return compressor, compressor.SetConcurrency(1<<20, 2*workers)
}
