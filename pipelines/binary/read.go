package binary

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

var little = binary.LittleEndian

var errCutShort = errors.New("the data ends early")

// headSize is enough to tell all formats apart.
const headSize = 32

// Read describes the file of the given size in r. A file in no format that it
// knows has the kind Other. Errors do not name the file; the caller does.
func Read(r io.ReaderAt, size int64) (Info, error) {
	return read(io.NewSectionReader(r, 0, max(size, 0)), 0)
}

// read is Read for a file that lies inside depth archives.
func read(file *io.SectionReader, depth int) (Info, error) {
	head, err := bytesAt(file, 0, min(headSize, file.Size()))
	switch {
	case err != nil:
		return Info{}, err
	case isCodeObject(head), hasMagic(head, bitcodeMagic), isSPIRV(head):
		return readLoosePayload(file)
	case hasMagic(head, elf.ELFMAG):
		return readHostELF(file)
	case isPlainBundle(head), isCompressedBundle(head):
		bundles, err := readBundles(file)
		if err != nil {
			return Info{}, err
		}
		return Info{Kind: OffloadBundle, Bundles: bundles}, nil
	case hasMagic(head, archiveMagic):
		return readArchive(file, depth)
	case hasMagic(head, thinArchiveMagic):
		return Info{}, errors.New("a thin archive holds only the paths of its members; make it without ar's T option")
	}
	return Info{}, nil
}

func hasMagic(head []byte, magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }

// within reports whether a claimed range lies in size bytes, without overflowing.
func within(offset, length uint64, size int64) bool {
	return offset <= uint64(size) && length <= uint64(size)-offset
}

// tail returns the rest of file from offset on, with a read position of its own.
func tail(file *io.SectionReader, offset int64) *io.SectionReader {
	return io.NewSectionReader(file, offset, file.Size()-offset)
}

// bytesAt allocates length bytes, so callers bound it first.
func bytesAt(file *io.SectionReader, offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, length), data)
	return data, plainEOF(err)
}

func readFields[T any](r io.Reader) (T, error) {
	var fields T
	err := binary.Read(r, little, &fields)
	return fields, plainEOF(err)
}

func skip(r io.Reader, length int64) error {
	_, err := io.CopyN(io.Discard, r, length)
	return plainEOF(err)
}

// plainEOF keeps io.EOF from reaching callers, who would take it for a normal end.
func plainEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return err
}

func errOutside(what string, offset, length uint64, size int64) error {
	return fmt.Errorf("%s claims %d bytes at offset %d, but there are only %d in all", what, length, offset, size)
}
