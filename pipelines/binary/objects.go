package binary

import (
	"debug/elf"
	"fmt"
	"io"
)

// EachELF visits a host's ELF file, or each one in an archive with its member's
// name. Any other file, GPU code included, has nothing to visit.
func EachELF(r io.ReaderAt, size int64, visit func(member string, f *elf.File) error) (err error) {
	// debug/elf is not hardened against damaged input.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged ELF file: %v", cause)
		}
	}()
	one := func(member string, content *io.SectionReader) error {
		head, err := bytesAt(content, 0, min(headSize, content.Size()))
		if err != nil || !hasMagic(head, elf.ELFMAG) || isCodeObject(head) {
			return err
		}
		f, err := openELF(content)
		if err != nil {
			return fmt.Errorf("damaged ELF file: %w", plainEOF(err))
		}
		return visit(member, f)
	}
	file := io.NewSectionReader(r, 0, size)
	if head, err := bytesAt(file, 0, int64(len(archiveMagic))); err == nil && hasMagic(head, archiveMagic) {
		return eachMember(file, one)
	}
	return one("", file)
}
