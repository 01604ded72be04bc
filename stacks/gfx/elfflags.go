package gfx

import "fmt"

// ABIVersionV4 is the ELF ABI version of code object v4, the first that can
// record a feature as "any".
const ABIVersionV4 = 2

// FromELFFlags returns the target of a code object, given its e_flags and the
// ABI version in its identification bytes.
func FromELFFlags(flags uint32, abiVersion byte) Target {
	var t Target
	machine := byte(flags)
	switch {
	case abiVersion >= ABIVersionV4:
		settings := [4]Setting{Any, Any, Off, On} // The first means "not supported".
		t.XNACK, t.SRAMECC = settings[flags>>8&3], settings[flags>>10&3]
	case abiVersion == 0 && flags <= 3:
		// The first v2 objects name no processor here: the bits are xnack and the trap handler.
		machine, t.XNACK = 0, onOrOff(flags&1)
	default:
		t.XNACK, t.SRAMECC = onOrOff(flags&0x100), onOrOff(flags&0x200)
	}
	p, known := findProcessor(func(p processor) bool { return p.machine == machine })
	if !known || machine == 0 {
		t.Processor = fmt.Sprintf("gfx-unknown-0x%02x", machine)
		return t
	}
	t.Processor = p.name
	return p.restrict(t)
}

func onOrOff(bit uint32) Setting {
	if bit != 0 {
		return On
	}
	return Off
}
