package binary

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks/gfx"
)

const elfHeaderSize = 64

// payload is one piece of compiled code, loose or from a bundle.
type payload struct {
	kind Kind
	arch string // Of host bitcode.
	code Code   // Its target is the zero value if the code names no processor.

	lacksAny         bool // Before code object v4, every feature reads as on or off.
	unnamedProcessor bool // The first code objects have no processor in e_flags.
}

func isCodeObject(head []byte) bool {
	const machineOffset = 18
	return hasMagic(head, elf.ELFMAG) && len(head) >= machineOffset+2 &&
		elf.Machine(little.Uint16(head[machineOffset:])) == elf.EM_AMDGPU
}

func isSPIRV(head []byte) bool {
	return hasMagic(head, "\x03\x02\x23\x07") || hasMagic(head, "\x07\x23\x02\x03")
}

func readLoosePayload(file *io.SectionReader) (Info, error) {
	p, err := readPayload(file, file.Size())
	if err != nil {
		return Info{}, err
	}
	info := Info{Kind: p.kind, Arch: p.arch}
	if p.code.Target.Processor != "" {
		info.Bundles = []Bundle{{Codes: []Code{p.code}}}
	}
	return info, nil
}

// readPayload identifies and hashes the next size bytes of source in one pass.
func readPayload(source io.Reader, size int64) (payload, error) {
	sum := sha256.New()
	limited := &io.LimitedReader{R: source, N: size}
	r := bufio.NewReaderSize(io.TeeReader(limited, sum), int(min(size, 64<<10)))
	head, err := r.Peek(int(min(elfHeaderSize, size)))
	if err != nil {
		return payload{}, plainEOF(err)
	}
	var p payload
	switch {
	case isCodeObject(head):
		if p, err = identifyCodeObject(head, size); err != nil {
			return payload{}, fmt.Errorf("code object: %w", err)
		}
	case hasMagic(head, bitcodeMagic):
		if p, err = identifyBitcode(r, size); err != nil {
			return payload{}, fmt.Errorf("LLVM bitcode: %w", err)
		}
	case isSPIRV(head):
		const headerSize, wordSize = 20, 4
		if size < headerSize || size%wordSize != 0 {
			return payload{}, fmt.Errorf("SPIR-V: %w", errCutShort)
		}
		p.kind = SPIRV
	}
	if _, err := r.WriteTo(io.Discard); err != nil {
		return payload{}, plainEOF(err)
	}
	if limited.N > 0 {
		return payload{}, errCutShort
	}
	p.code.Size, p.code.Digest = size, cache.Digest(sum.Sum(nil))
	return p, nil
}

func identifyCodeObject(head []byte, size int64) (payload, error) {
	h, err := readFields[elf.Header64](bytes.NewReader(head))
	if err != nil {
		return payload{}, err
	}
	if elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return payload{}, errors.New("it is not a 64-bit ELF file")
	}
	// Linkers put the section table last, so this catches a file that was cut.
	if length := uint64(h.Shnum) * uint64(h.Shentsize); !within(h.Shoff, length, size) {
		return payload{}, errOutside("its section table", h.Shoff, length, size)
	}
	abiVersion := h.Ident[elf.EI_ABIVERSION]
	return payload{
		kind:             CodeObject,
		code:             Code{Target: gfx.FromELFFlags(h.Flags, abiVersion)},
		lacksAny:         abiVersion < gfx.ABIVersionV4,
		unnamedProcessor: abiVersion == 0 && h.Flags <= 3,
	}, nil
}
