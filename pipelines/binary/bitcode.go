package binary

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"example.org/stackbuild/stacks/gfx"
)

const bitcodeMagic = "BC\xc0\xde"

// Block IDs and record codes of LLVM IR.
const (
	moduleBlock          = 8
	attributeGroupsBlock = 10
	tripleRecord         = 2
	sectionNameRecord    = 5
)

// module is what the start of an IR module says about its target.
type module struct {
	triple     string
	processors [2]string // The first two that its functions name.
	features   gfx.Target
	sections   map[string]bool // Only those that hold device code.
}

func identifyBitcode(r *bufio.Reader, size int64) (payload, error) {
	s := &bitstream{r: r, size: size}
	m := readModule(s)
	if s.err != nil {
		return payload{}, s.err
	}
	arch, _, _ := strings.Cut(m.triple, "-")
	switch {
	case arch == "amdgcn" || arch == "amdgpu":
		target, err := m.target()
		return payload{kind: Bitcode, code: Code{Target: target}}, err
	case strings.HasPrefix(arch, "nvptx") || strings.HasPrefix(arch, "spir") || arch == "r600":
		return payload{kind: Bitcode}, nil
	case m.sections[fatbinSection]:
		return payload{}, errors.New("device code inside host bitcode cannot be read; compile HIP files without -flto")
	case m.sections[newDriverSection]:
		return payload{}, errNewDriver
	case arch == "":
		return payload{}, nil
	case arch == "x86_64":
		arch = "amd64"
	case arch == "aarch64":
		arch = "arm64"
	}
	return payload{kind: Object, arch: arch}, nil
}

// readModule stops where the globals begin. LLVM writes the attributes, the
// triple and the section names before them, and abbreviates none of these.
func readModule(s *bitstream) module {
	m := module{sections: map[string]bool{}}
	width := enterModule(s)
	for s.err == nil {
		switch id := s.fixed(width); id {
		case plainRecord:
			switch code, text := s.record(); {
			case code == tripleRecord:
				m.triple = text
			case code == sectionNameRecord && (text == fatbinSection || text == newDriverSection):
				m.sections[text] = true
			}
		case enterBlock:
			if b := s.block(); b.id == attributeGroupsBlock {
				m.readAttributeGroups(s, b.width)
			} else {
				s.skip(b)
			}
		default:
			if id != endBlock && m.triple == "" {
				s.fail(errors.New("it has no plain target triple before its globals"))
			}
			return m
		}
	}
	return m
}

// enterModule returns the width of the IDs in the module's block.
func enterModule(s *bitstream) uint {
	s.fixed(uint(8 * len(bitcodeMagic)))
	for s.fixed(topLevelWidth) == enterBlock {
		b := s.block()
		if b.id == moduleBlock {
			return b.width
		}
		s.skip(b)
	}
	s.fail(errors.New("it holds no module"))
	return 0
}

func (m *module) readAttributeGroups(s *bitstream, width uint) {
	for id := s.fixed(width); id != endBlock; id = s.fixed(width) {
		if id != plainRecord {
			s.fail(errors.New("its attributes are not plain records"))
			return
		}
		_, group := s.record()
		processor := stringAttribute(group, "target-cpu")
		if !strings.HasPrefix(processor, "gfx") {
			continue
		}
		if m.processors[0] == "" {
			m.processors[0] = processor
		} else if processor != m.processors[0] {
			m.processors[1] = processor
		}
		m.addFeatures(stringAttribute(group, "target-features"))
	}
	s.align()
}

// stringAttribute finds a pair by its encoding: kind 4, then two strings ended
// by zero. The other kinds, which grow with each LLVM, need no decoding.
func stringAttribute(group, key string) string {
	_, rest, _ := strings.Cut(group, "\x04"+key+"\x00")
	value, _, _ := strings.Cut(rest, "\x00")
	return value
}

func (m *module) addFeatures(list string) {
	for feature := range strings.SplitSeq(list, ",") {
		switch feature {
		case "+xnack":
			m.features.XNACK = gfx.On
		case "-xnack":
			m.features.XNACK = gfx.Off
		case "+sramecc":
			m.features.SRAMECC = gfx.On
		case "-sramecc":
			m.features.SRAMECC = gfx.Off
		}
	}
}

// target is the zero value for code that suits any processor, as device libraries do.
func (m *module) target() (gfx.Target, error) {
	var target gfx.Target
	switch {
	case m.processors[0] == "":
		return target, nil
	case m.processors[1] != "":
		return target, fmt.Errorf("it mixes code for %q and %q", m.processors[0], m.processors[1])
	}
	err := target.UnmarshalText([]byte(m.processors[0]))
	target.XNACK, target.SRAMECC = m.features.XNACK, m.features.SRAMECC
	return target, err
}
