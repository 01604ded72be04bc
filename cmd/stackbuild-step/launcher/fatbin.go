package launcher

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
)

// placeholder stands in for the device code while the host's is compiled, which
// then need not wait for it, nor be compiled again when only that changes.
var placeholder = []byte("stackbuild: the device code goes here")

// The places of a 64-bit ELF file's offsets and sizes.
const (
	headerTableOffset = 0x28
	sectionHeaderSize = 64
	sectionOffset     = 24
	sectionSize       = 32
)

// embed returns a host object with a bundle in the place of the placeholder, as
// the compiler would have written it. It fails for any object that is not laid
// out as LLVM does it: sections back to back at their alignment, then their table.
func embed(object, bundle []byte) ([]byte, bool) {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
		return nil, false
	}
	fatbin := slices.IndexFunc(file.Sections, func(s *elf.Section) bool { return s.Name == ".hip_fatbin" })
	if fatbin < 0 { // It has no kernels.
		return object, !bytes.Contains(object, placeholder)
	}
	symbols, err := file.Symbols()
	if err != nil || slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return int(s.Section) == fatbin && s.Size+s.Value > 0 }) {
		return nil, false
	}
	if same, ok := layOut(object, file, fatbin, placeholder); !ok || !bytes.Equal(same, object) {
		return nil, false
	}
	return layOut(object, file, fatbin, bundle)
}

func layOut(object []byte, file *elf.File, fatbin int, bundle []byte) ([]byte, bool) {
	order := make([]int, 0, len(file.Sections))
	for i := 1; i < len(file.Sections); i++ {
		order = append(order, i)
	}
	// Of sections at one offset, the empty ones come first.
	stored := func(i int) uint64 {
		if file.Sections[i].Type == elf.SHT_NOBITS {
			return 0
		}
		return file.Sections[i].FileSize
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(file.Sections[a].Offset, file.Sections[b].Offset), cmp.Compare(min(stored(a), 1), min(stored(b), 1)))
	})

	table := slices.Clone(object[binary.LittleEndian.Uint64(object[headerTableOffset:]):])
	out := slices.Clone(object[:binary.Size(elf.Header64{})])
	pad := func(alignment uint64) {
		alignment = max(alignment, 1)
		out = append(out, make([]byte, (alignment-uint64(len(out))%alignment)%alignment)...)
	}
	for _, i := range order {
		section, header := file.Sections[i], table[i*sectionHeaderSize:]
		content := object[section.Offset : section.Offset+stored(i)]
		if i == fatbin {
			rest, found := bytes.CutPrefix(content, placeholder)
			if !found {
				return nil, false
			}
			content = slices.Concat(bundle, rest)
			binary.LittleEndian.PutUint64(header[sectionSize:], uint64(len(content)))
		}
		pad(section.Addralign)
		binary.LittleEndian.PutUint64(header[sectionOffset:], uint64(len(out)))
		out = append(out, content...)
	}
	pad(8)
	binary.LittleEndian.PutUint64(out[headerTableOffset:], uint64(len(out)))
	return append(out, table...), true
}
