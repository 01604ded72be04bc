package binary

import (
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
)

// maxNoteSize is far above what linkers write.
const maxNoteSize = 1 << 20

func readHostELF(file *io.SectionReader) (info Info, err error) {
	// debug/elf is not hardened against damaged input.
	defer func() {
		if cause := recover(); cause != nil {
			info, err = Info{}, fmt.Errorf("damaged ELF file: %v", cause)
		}
	}()
	f, err := openELF(file)
	if err != nil {
		return Info{}, fmt.Errorf("damaged ELF file: %w", plainEOF(err))
	}
	if f.Type != elf.ET_REL && f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN {
		return Info{}, nil
	}
	info.Arch = elfArch(f)
	if info.BuildID, err = buildID(f); err != nil {
		return Info{}, fmt.Errorf("build ID: %w", plainEOF(err))
	}
	if isSplitDebug(f) {
		info.Kind = Debug
		return info, nil
	}
	if err := readLoaderNeeds(f, &info); err != nil {
		return Info{}, fmt.Errorf("dynamic linking tables: %w", plainEOF(err))
	}
	if info.Kind, err = elfKind(f, info.SONAME); err != nil {
		return Info{}, err
	}
	if info.Bundles, err = embeddedBundles(f, file); err != nil {
		return Info{}, err
	}
	return info, nil
}

// openELF also checks that every section with content lies in the file.
func openELF(file *io.SectionReader) (*elf.File, error) {
	headers := &rationedReader{file, maxTableSize}
	f, err := elf.NewFile(headers)
	if err != nil {
		return nil, err
	}
	headers.left = math.MaxInt64
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOBITS && s.Type != elf.SHT_NULL && !within(s.Offset, s.FileSize, file.Size()) {
			return nil, errOutside(fmt.Sprintf("section %q", s.Name), s.Offset, s.FileSize, file.Size())
		}
	}
	return f, nil
}

// rationedReader stops elf.NewFile from loading most of a large file because a
// damaged header says that it is all section names.
type rationedReader struct {
	r    io.ReaderAt
	left int64
}

func (r *rationedReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, fmt.Errorf("its headers claim more than %d bytes", maxTableSize)
	}
	return r.r.ReadAt(p, offset)
}

func elfArch(f *elf.File) string {
	if f.Class == elf.ELFCLASS64 && f.Data == elf.ELFDATA2LSB {
		switch f.Machine {
		case elf.EM_X86_64:
			return "amd64"
		case elf.EM_AARCH64:
			return "arm64"
		}
	}
	return f.Machine.String()
}

func elfKind(f *elf.File, soname string) (Kind, error) {
	switch f.Type {
	case elf.ET_REL:
		return Object, nil
	case elf.ET_EXEC:
		return Program, nil
	}
	// An interpreter proves nothing: libc has one, and a static PIE has none.
	// Linkers older than DF_1_PIE still give DT_DEBUG to programs alone.
	flags, flagsErr := f.DynValue(elf.DT_FLAGS_1)
	debugHook, debugErr := f.DynValue(elf.DT_DEBUG)
	if err := errors.Join(flagsErr, debugErr); err != nil {
		return Other, plainEOF(err)
	}
	if (len(flags) > 0 && elf.DynFlag1(flags[0])&elf.DF_1_PIE != 0) || (len(debugHook) > 0 && soname == "") {
		return Program, nil
	}
	return Library, nil
}

// isSplitDebug recognises a file that keeps the headers of its loaded sections
// but, notes aside, none of their content.
func isSplitDebug(f *elf.File) bool {
	found := false
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 && s.Type != elf.SHT_NOBITS && s.Type != elf.SHT_NOTE {
			return false
		}
		hollow := s.Type == elf.SHT_NOBITS && (s.Flags&elf.SHF_EXECINSTR != 0 || s.Name == ".dynamic")
		found = found || hollow || strings.HasPrefix(s.Name, ".debug_")
	}
	return found
}

func buildID(f *elf.File) (string, error) {
	const headerSize, gnuBuildID = 12, 3
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOTE || s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		notes, err := io.ReadAll(io.LimitReader(s.Open(), maxNoteSize))
		if err != nil {
			return "", err
		}
		alignment := uint64(4)
		if s.Addralign == 8 {
			alignment = 8
		}
		align := func(n uint64) uint64 { return (n + alignment - 1) &^ (alignment - 1) }
		for len(notes) >= headerSize {
			nameEnd := headerSize + uint64(f.ByteOrder.Uint32(notes))
			end := align(nameEnd) + uint64(f.ByteOrder.Uint32(notes[4:]))
			if end > uint64(len(notes)) {
				break // Other vendors' notes need not follow the format.
			}
			if f.ByteOrder.Uint32(notes[8:]) == gnuBuildID && string(notes[headerSize:nameEnd]) == "GNU\x00" {
				return hex.EncodeToString(notes[align(nameEnd):end]), nil
			}
			notes = notes[min(align(end), uint64(len(notes))):]
		}
	}
	return "", nil
}
