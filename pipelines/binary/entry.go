package binary

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"example.org/stackbuild/stacks/gfx"
)

func isHostEntry(id string) bool { return strings.HasPrefix(id, "host-") }

// readEntry reads the next size bytes of r as a bundle's device entry.
func readEntry(id string, r io.Reader, size int64) (Code, error) {
	label, err := entryTarget(id)
	if err != nil {
		return Code{}, err
	}
	p, err := readPayload(r, size)
	switch {
	case err != nil:
		return Code{}, err
	case p.kind == Object || p.kind == Other:
		return Code{}, errors.New("it is not an AMDGPU code object, GPU bitcode or SPIR-V")
	case label.Processor == "" && p.code.Target.Processor == "":
		return Code{}, errors.New("neither its ID nor its code names a processor")
	case label.Processor == "":
		return p.code, nil
	case p.kind == SPIRV && strings.HasPrefix(label.Processor, "gfx"):
		return Code{}, fmt.Errorf("it is labelled %s but holds SPIR-V", label)
	case !p.agreesWith(label):
		return Code{}, fmt.Errorf("it is labelled %s but holds code for %s", label, p.code.Target)
	}
	p.code.Target = label
	return p.code, nil
}

// entryTarget reads an ID of the form KIND-ARCH-VENDOR-OS[-ENVIRONMENT][-TARGET].
// The target is the zero value if the ID has none.
func entryTarget(id string) (gfx.Target, error) {
	fields := strings.SplitN(id, "-", 5)
	if len(fields) < 4 {
		return gfx.Target{}, errors.New("its ID lacks an offload kind or a triple")
	}
	text := strings.Join(fields[4:], "")
	// Older compilers leave out the environment, and gfx11-generic has a dash of its own.
	if _, rest, found := strings.Cut(text, "-"); found && !strings.HasPrefix(text, "gfx") {
		text = rest
	}
	var target gfx.Target
	if text == "" {
		return target, nil
	}
	err := target.UnmarshalText([]byte(text))
	return target, err
}

// agreesWith reports whether nothing in the code contradicts its label.
func (p payload) agreesWith(label gfx.Target) bool {
	own := p.code.Target
	if own.Processor == "" {
		return true
	}
	// Two names that are both unknown cannot be compared.
	if own.Processor != label.Processor && (own.Known() || (label.Known() && !p.unnamedProcessor)) {
		return false
	}
	same := func(labelled, actual gfx.Setting) bool {
		return labelled == actual || (labelled == gfx.Any && p.lacksAny)
	}
	return same(label.XNACK, own.XNACK) && same(label.SRAMECC, own.SRAMECC)
}
