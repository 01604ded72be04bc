package binary

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"
	// Real bundles have a few dozen entries with IDs of about 50 bytes.
	maxEntries  = 4096
	maxIDLength = 1024
)

// isPlainBundle is false for text that merely starts with the magic word.
func isPlainBundle(head []byte) bool {
	count, found := bytes.CutPrefix(head, []byte(bundleMagic))
	isText := len(count) > 0 && !slices.ContainsFunc(count, func(b byte) bool { return b < '\t' || b == 0xff })
	return found && !isText
}

// readBundles reads bundles that lie back to back, with only zeros between
// them. It steps by their sizes, since their content may hold the magic words.
func readBundles(data *io.SectionReader) ([]Bundle, error) {
	var bundles []Bundle
	var compressed compressedReader
	defer compressed.close()
	for offset := int64(0); ; {
		padding, err := leadingZeros(tail(data, offset))
		if err != nil {
			return nil, err
		}
		if offset += padding; offset == data.Size() {
			break
		}
		bundle, length, err := readBundle(tail(data, offset), &compressed)
		if err != nil {
			return nil, fmt.Errorf("bundle %d at offset %d: %w", len(bundles)+1, offset, err)
		}
		bundles = append(bundles, bundle)
		offset += length
	}
	if len(bundles) == 0 {
		return nil, errors.New("it holds only zeros instead of device code")
	}
	return bundles, nil
}

func leadingZeros(data *io.SectionReader) (int64, error) {
	r := bufio.NewReader(data)
	for count := range data.Size() {
		if b, err := r.ReadByte(); err != nil || b != 0 {
			return count, plainEOF(err)
		}
	}
	return data.Size(), nil
}

// readBundle reads the bundle at the start of data and returns its length.
func readBundle(data *io.SectionReader, compressed *compressedReader) (Bundle, int64, error) {
	head, err := bytesAt(data, 0, min(headSize, data.Size()))
	if err != nil {
		return Bundle{}, 0, err
	}
	if isCompressedBundle(head) {
		return compressed.read(data)
	}
	codes, length, err := readPlainBundle(bufio.NewReader(data), data.Size())
	return Bundle{Codes: codes}, length, err
}

type bundleEntry struct {
	id           string
	offset, size int64
}

// readPlainBundle reads a bundle of at most limit bytes in one pass, so that r
// may be a decompressor. It returns how many bytes it took.
func readPlainBundle(r io.Reader, limit int64) ([]Code, int64, error) {
	entries, position, err := readEntryTable(r, limit)
	if err != nil {
		return nil, 0, err
	}
	slices.SortStableFunc(entries, func(a, b bundleEntry) int { return cmp.Compare(a.offset, b.offset) })
	var codes []Code
	for _, entry := range entries {
		if isHostEntry(entry.id) && entry.size == 0 {
			continue
		}
		if entry.offset < position && entry.size > 0 {
			return nil, 0, fmt.Errorf("entry %q overlaps what comes before it", entry.id)
		}
		err := skip(r, max(entry.offset-position, 0))
		if err == nil && isHostEntry(entry.id) {
			err = skip(r, entry.size)
		} else if err == nil {
			var code Code
			code, err = readEntry(entry.id, r, entry.size)
			codes = append(codes, code)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("entry %q: %w", entry.id, err)
		}
		position = entry.offset + entry.size
	}
	return codes, position, nil
}

// readEntryTable returns the entries and the offset at which the table ends.
func readEntryTable(r io.Reader, limit int64) ([]bundleEntry, int64, error) {
	const countSize, rowSize = 8, 24
	magic, err := readFields[[len(bundleMagic)]byte](r)
	if err != nil {
		return nil, 0, err
	}
	if string(magic[:]) != bundleMagic {
		return nil, 0, errors.New("this is not the start of an offload bundle")
	}
	count, err := readFields[uint64](r)
	if err != nil {
		return nil, 0, err
	}
	if count == 0 || count > maxEntries {
		return nil, 0, fmt.Errorf("it claims %d entries", count)
	}
	var entries []bundleEntry
	end := int64(len(bundleMagic) + countSize)
	for range count {
		row, err := readFields[struct{ Offset, Size, IDLength uint64 }](r)
		if err != nil {
			return nil, 0, err
		}
		if row.IDLength > maxIDLength {
			return nil, 0, fmt.Errorf("an entry claims an ID of %d bytes", row.IDLength)
		}
		id := make([]byte, row.IDLength)
		if _, err := io.ReadFull(r, id); err != nil {
			return nil, 0, plainEOF(err)
		}
		if !within(row.Offset, row.Size, limit) {
			return nil, 0, errOutside(fmt.Sprintf("entry %q", id), row.Offset, row.Size, limit)
		}
		entries = append(entries, bundleEntry{string(id), int64(row.Offset), int64(row.Size)})
		end += rowSize + int64(len(id))
	}
	return entries, end, nil
}
