package binary

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	compressedMagic = "CCOB"
	methodZlib      = 0
	methodZstd      = 1
	// The window is held in memory. LLVM's is at most half of this.
	maxZstdWindow = 256 << 20
)

// isCompressedBundle also looks at the high byte of the version, which is zero
// in any version to come and in no text.
func isCompressedBundle(head []byte) bool {
	return hasMagic(head, compressedMagic) && len(head) > 5 && head[5] == 0
}

type compressedHeader struct {
	method     uint16
	plainSize  uint64
	plainMD5   [8]byte // The first half of the sum.
	start, end int64   // Of the compressed stream. Version 1 records no end and leaves it 0.
}

func readCompressedHeader(data *io.SectionReader) (compressedHeader, error) {
	r := tail(data, int64(len(compressedMagic)))
	common, err := readFields[struct{ Version, Method uint16 }](r)
	if err != nil {
		return compressedHeader{}, err
	}
	h := compressedHeader{method: common.Method}
	var totalSize uint64
	switch common.Version {
	case 1:
		var size uint32
		size, err = readFields[uint32](r)
		h.start, h.plainSize = 20, uint64(size)
	case 2:
		var sizes [2]uint32
		sizes, err = readFields[[2]uint32](r)
		h.start, totalSize, h.plainSize = 24, uint64(sizes[0]), uint64(sizes[1])
	case 3:
		var sizes [2]uint64
		sizes, err = readFields[[2]uint64](r)
		h.start, totalSize, h.plainSize = 32, sizes[0], sizes[1]
	default:
		err = fmt.Errorf("version %d of the compressed format is not known", common.Version)
	}
	if err != nil {
		return h, err
	}
	if h.plainMD5, err = readFields[[8]byte](r); err != nil {
		return h, err
	}
	if h.plainSize >= math.MaxInt64 {
		return h, fmt.Errorf("it claims to unpack to %d bytes", h.plainSize)
	}
	if common.Version > 1 && (totalSize <= uint64(h.start) || totalSize > uint64(data.Size())) {
		return h, fmt.Errorf("it claims %d compressed bytes where %d are left", totalSize, data.Size())
	}
	h.end = int64(totalSize)
	return h, nil
}

// compressedReader lets the bundles of one section share a zstd window.
type compressedReader struct{ zstd *zstd.Decoder }

func (c *compressedReader) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
}

// read reads the compressed bundle at the start of data and returns its length.
func (c *compressedReader) read(data *io.SectionReader) (Bundle, int64, error) {
	h, err := readCompressedHeader(data)
	if err != nil {
		return Bundle{}, 0, err
	}
	stream := tail(data, h.start)
	if h.end != 0 {
		stream = io.NewSectionReader(data, h.start, h.end-h.start)
	}
	var codes []Code
	var length int64
	switch h.method {
	case methodZlib:
		codes, length, err = readZlib(stream, h)
	case methodZstd:
		codes, length, err = c.readZstd(stream, h)
	default:
		err = fmt.Errorf("compression method %d is not known", h.method)
	}
	if err == nil && h.end != 0 && length != stream.Size() {
		err = fmt.Errorf("its compressed stream has %d bytes, not the %d that it claims", length, stream.Size())
	}
	return Bundle{Codes: codes, Compressed: true}, h.start + length, plainEOF(err)
}

func readZlib(stream *io.SectionReader, h compressedHeader) ([]Code, int64, error) {
	// Given a ByteReader, zlib takes no byte past its end, which tells the length.
	buffered := bufio.NewReader(stream)
	plain, err := zlib.NewReader(buffered)
	if err != nil {
		return nil, 0, err
	}
	codes, err := readUnpacked(plain, h)
	if err != nil {
		return nil, 0, err
	}
	position, err := stream.Seek(0, io.SeekCurrent)
	return codes, position - int64(buffered.Buffered()), err
}

func (c *compressedReader) readZstd(stream *io.SectionReader, h compressedHeader) ([]Code, int64, error) {
	var err error
	length := stream.Size()
	if h.end == 0 {
		if length, err = zstdFrameLength(stream); err != nil {
			return nil, 0, err
		}
	}
	if c.zstd == nil {
		c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxZstdWindow))
		if err != nil {
			return nil, 0, err
		}
	}
	if err := c.zstd.Reset(io.NewSectionReader(stream, 0, length)); err != nil {
		return nil, 0, err
	}
	codes, err := readUnpacked(c.zstd, h)
	return codes, length, err
}

// zstdFrameLength steps over a frame's blocks (RFC 8878, section 3.1.1).
func zstdFrameLength(stream *io.SectionReader) (int64, error) {
	const blockHeaderSize, repeatedByte, checksumSize = 3, 1, 4
	head, err := bytesAt(stream, 0, min(zstd.HeaderMaxSize, stream.Size()))
	if err != nil {
		return 0, err
	}
	var frame zstd.Header
	if err := frame.Decode(head); err != nil {
		return 0, err
	}
	length := int64(frame.HeaderSize)
	for last := false; !last; {
		raw, err := bytesAt(stream, length, blockHeaderSize)
		if err != nil {
			return 0, err
		}
		block := int64(little.Uint32(append(raw, 0)))
		size := block >> 3
		if block>>1&3 == repeatedByte {
			size = 1
		}
		last, length = block&1 != 0, length+blockHeaderSize+size
	}
	if frame.HasCheckSum {
		length += checksumSize
	}
	if length > stream.Size() {
		return 0, errCutShort
	}
	return length, nil
}

// readUnpacked reads the plain bundle inside and holds it to the header's claims.
func readUnpacked(plain io.Reader, h compressedHeader) ([]Code, error) {
	size := int64(h.plainSize)
	// LLVM writes zstd without a checksum, so only this sum reveals damage.
	sum := md5.New()
	r := bufio.NewReader(io.TeeReader(io.LimitReader(plain, size+1), sum))
	codes, taken, err := readPlainBundle(r, size)
	if err != nil {
		return nil, err
	}
	rest, err := io.Copy(io.Discard, r)
	switch {
	case err != nil:
		return nil, err
	case taken+rest != size:
		return nil, fmt.Errorf("it does not unpack to the %d bytes that it claims", size)
	case !bytes.HasPrefix(sum.Sum(nil), h.plainMD5[:]):
		return nil, errors.New("its content does not match its checksum")
	}
	return codes, nil
}
