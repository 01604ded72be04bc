// Package isa finds the CPU level that machine code needs. It goes by the
// encodings, which takes a fraction of a disassembler's time.
package isa

import (
	"debug/elf"
	"errors"
	"io"
	"slices"

	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
)

// Revision changes with the rules of this package, since their results are cached.
const Revision = "1"

// Beyond is the level of an extension that no level includes.
const Beyond stacks.Level = "beyond"

// Extension is a group of instructions above the baseline.
type Extension struct {
	Name  string
	Level stacks.Level
}

// asksCPU stands for an instruction that reads the CPU's features.
var asksCPU = &Extension{}

// Use is the first place at which a file has an extension's instructions.
type Use struct {
	Extension
	Member  string
	Address uint64
}

// RunsOn reports whether a CPU of a level has the instructions.
func (u Use) RunsOn(level stacks.Level) bool { return u.Level != Beyond && level.Includes(u.Level) }

// dispatchSymbols are how compiled code learns the CPU's features.
var dispatchSymbols = []string{"__cpu_model", "__cpu_features2", "__cpu_indicator_init", "__x86_get_cpu_features", "__x86_get_cpuid_feature_leaf", "__aarch64_cpu_features", "getauxval"}

// atomicsProbe is all that shows of libgcc's choice between kinds of atomics, which
// most arm64 code has. It says nothing of other extensions.
const atomicsProbe = "__getauxval"

// Unguarded returns the extensions that a file or archive uses, unless it
// shows signs of choosing its code at run time.
func Unguarded(r io.ReaderAt, size int64) ([]Use, error) {
	var uses []Use
	var dispatches, guardsAtomics bool
	err := binary.EachELF(r, size, func(member string, f *elf.File) error {
		decode := map[elf.Machine]func([]byte) (int, *Extension){elf.EM_X86_64: decodeX86, elf.EM_AARCH64: decodeArm}[f.Machine]
		if decode == nil || f.Class != elf.ELFCLASS64 {
			return nil
		}
		symbols, err := symbolsOf(f)
		if err != nil {
			return err
		}
		for _, symbol := range symbols {
			dispatches = dispatches || elf.ST_TYPE(symbol.Info) == elf.STT_GNU_IFUNC || slices.Contains(dispatchSymbols, symbol.Name)
			guardsAtomics = guardsAtomics || symbol.Name == atomicsProbe
		}
		for _, section := range f.Sections {
			isCode := section.Type == elf.SHT_PROGBITS && section.Flags&elf.SHF_EXECINSTR != 0
			if dispatches || !isCode && (section.Type != elf.SHT_RELA || f.Type == elf.ET_REL) { //nolint:misspell // It is ELF's name.
				continue
			}
			data, err := section.Data()
			if err != nil {
				return err
			}
			if !isCode {
				dispatches = callsResolver(f, data)
				continue
			}
			for at := 0; at < len(data); {
				length, extension := decode(data[at:])
				if extension == asksCPU {
					dispatches = true
				} else if extension != nil && !slices.ContainsFunc(uses, func(u Use) bool { return u.Extension == *extension }) {
					uses = append(uses, Use{*extension, member, section.Addr + uint64(at)})
				}
				at += length
			}
		}
		return nil
	})
	return slices.DeleteFunc(uses, func(u Use) bool { return dispatches || guardsAtomics && u.Extension == *lse }), err
}

func symbolsOf(f *elf.File) ([]elf.Symbol, error) {
	read := f.DynamicSymbols
	if f.Type == elf.ET_REL {
		read = f.Symbols
	}
	symbols, err := read()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	return symbols, err
}

// callsResolver finds an ifunc that is not exported, and so has left only a relocation.
func callsResolver(f *elf.File, relocations []byte) bool {
	const entrySize, typeOffset = 24, 8
	indirect := map[elf.Machine]uint32{elf.EM_X86_64: uint32(elf.R_X86_64_IRELATIVE), elf.EM_AARCH64: uint32(elf.R_AARCH64_IRELATIVE)}[f.Machine]
	for entry := range slices.Chunk(relocations, entrySize) {
		if len(entry) == entrySize && f.ByteOrder.Uint32(entry[typeOffset:]) == indirect {
			return true
		}
	}
	return false
}
