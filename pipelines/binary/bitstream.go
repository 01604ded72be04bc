package binary

import (
	"bufio"
	"errors"
	"fmt"
)

// The built-in abbreviation IDs of LLVM's bitstream.
const (
	endBlock      = 0
	enterBlock    = 1
	plainRecord   = 3
	topLevelWidth = 2
)

// maxRecordLength is far above the longest attribute group or module-level assembly.
const maxRecordLength = 16 << 20

// bitstream reads LLVM's container format forwards. After the first error every
// read gives zero, which also means the end of a block, and err holds the cause.
type bitstream struct {
	r       *bufio.Reader
	size    int64
	offset  int64 // Bytes taken from r.
	pending uint64
	count   uint // Of the bits in pending.
	err     error
}

func (s *bitstream) fail(err error) {
	if s.err == nil {
		s.err = plainEOF(err)
	}
}

// fixed reads a number of at most 32 bits.
func (s *bitstream) fixed(width uint) uint64 {
	for s.count < width && s.err == nil {
		b, err := s.r.ReadByte()
		s.fail(err)
		s.pending |= uint64(b) << s.count
		s.count, s.offset = s.count+8, s.offset+1
	}
	if s.err != nil {
		return 0
	}
	value := s.pending & (1<<width - 1)
	s.pending, s.count = s.pending>>width, s.count-width
	return value
}

// variable reads a number in chunks whose top bit says that another follows.
func (s *bitstream) variable(width uint) uint64 {
	var value uint64
	more := uint64(1) << (width - 1)
	for shift := uint(0); shift < 64; shift += width - 1 {
		chunk := s.fixed(width)
		value |= (chunk &^ more) << shift
		if chunk&more == 0 {
			return value
		}
	}
	s.fail(errors.New("a number has more than 64 bits"))
	return 0
}

type block struct {
	id     uint64
	width  uint // Of the abbreviation IDs inside.
	length int64
}

// block reads what follows enterBlock.
func (s *bitstream) block() block {
	id, width := s.variable(8), s.variable(4)
	s.align()
	length := int64(s.fixed(32)) * 4
	if width < topLevelWidth || width > 32 {
		s.fail(fmt.Errorf("block %d claims IDs of %d bits", id, width))
	} else if length > s.size-s.offset {
		s.fail(errCutShort)
	}
	return block{id, uint(width), length}
}

// skip passes over a block that was just entered.
func (s *bitstream) skip(b block) {
	if s.err == nil {
		s.fail(skip(s.r, b.length))
		s.offset += b.length
	}
}

// align moves to a multiple of 32 bits, as the start and the end of a block do.
func (s *bitstream) align() {
	s.pending, s.count = 0, 0
	s.fixed(uint(-s.offset&3) * 8)
}

// record reads what follows plainRecord, with one byte for each operand. Only
// text matters here, so larger numbers all become 0xff.
func (s *bitstream) record() (code uint64, text string) {
	code, length := s.variable(6), s.variable(6)
	if length > maxRecordLength {
		s.fail(fmt.Errorf("a record claims %d operands", length))
	}
	var operands []byte
	for ; length > 0 && s.err == nil; length-- {
		operands = append(operands, byte(min(s.variable(6), 0xff)))
	}
	return code, string(operands)
}
