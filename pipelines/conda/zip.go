package conda

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"time"
)

type member struct {
	name     string
	checksum uint32
	content  *io.SectionReader
}

func smallMember(name string, content []byte) member {
	return member{name, crc32.ChecksumIEEE(content), io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))}
}

// writeZip states each size before the member, not after it as archive/zip would:
// clients unpack while they download, and cannot find the end of stored data otherwise.
func writeZip(w io.Writer, modified time.Time, members ...member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := m.header(modified)
		content, err := archive.CreateRaw(header)
		if err != nil {
			return err
		}
		header.Extra = nil // In the central directory archive/zip adds the ZIP64 field itself.
		if _, err := io.Copy(content, m.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// From PKWARE's APPNOTE, sections 4.4 and 4.5.3.
const (
	plainVersion = 20
	zip64Version = 45
	zip64FieldID = 1
	firstZipYear = 1980
	lastZipYear  = 2107
)

func (m member) header(modified time.Time) *zip.FileHeader {
	size := uint64(m.content.Size())
	header := &zip.FileHeader{
		Name: m.name, Method: zip.Store, CRC32: m.checksum, CompressedSize64: size, UncompressedSize64: size,
		CreatorVersion: zip64Version, ReaderVersion: plainVersion,
	}
	header.SetMode(0o644)
	if modified.UTC().Year() < firstZipYear || modified.UTC().Year() > lastZipYear {
		modified = time.Date(firstZipYear, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	header.SetModTime(modified) //nolint:staticcheck // CreateRaw ignores Modified, the field that replaces it.
	if size >= math.MaxUint32 {
		order := binary.LittleEndian
		header.ReaderVersion = zip64Version
		header.Extra = order.AppendUint16(order.AppendUint16(nil, zip64FieldID), 2*8)
		header.Extra = order.AppendUint64(order.AppendUint64(header.Extra, size), size)
	}
	return header
}
