package gfx

import "slices"

type processor struct {
	name           string
	machine        byte   // The low byte of a code object's e_flags; 0 if there is none.
	xnack, sramecc bool   // Whether a target ID may set the feature.
	generic        string // The generic target whose code it runs.
}

// processors follows LLVM's ELF.h and its AMDGPU target parser. LLVM has since
// dropped gfx940 and gfx941, but older compilers still build for them.
var processors = []processor{
	{name: "gfx600", machine: 0x20},
	{name: "gfx601", machine: 0x21},
	{name: "gfx602", machine: 0x3a},
	{name: "gfx700", machine: 0x22},
	{name: "gfx701", machine: 0x23},
	{name: "gfx702", machine: 0x24},
	{name: "gfx703", machine: 0x25},
	{name: "gfx704", machine: 0x26},
	{name: "gfx705", machine: 0x3b},
	{name: "gfx801", machine: 0x28, xnack: true},
	{name: "gfx802", machine: 0x29},
	{name: "gfx803", machine: 0x2a},
	{name: "gfx805", machine: 0x3c},
	{name: "gfx810", machine: 0x2b, xnack: true},

	{name: "gfx900", machine: 0x2c, xnack: true, generic: "gfx9-generic"},
	{name: "gfx902", machine: 0x2d, xnack: true, generic: "gfx9-generic"},
	{name: "gfx904", machine: 0x2e, xnack: true, generic: "gfx9-generic"},
	{name: "gfx906", machine: 0x2f, xnack: true, sramecc: true, generic: "gfx9-generic"},
	{name: "gfx908", machine: 0x30, xnack: true, sramecc: true},
	{name: "gfx909", machine: 0x31, xnack: true, generic: "gfx9-generic"},
	{name: "gfx90a", machine: 0x3f, xnack: true, sramecc: true},
	{name: "gfx90c", machine: 0x32, xnack: true, generic: "gfx9-generic"},
	{name: "gfx940", machine: 0x40, xnack: true, sramecc: true},
	{name: "gfx941", machine: 0x4b, xnack: true, sramecc: true},
	{name: "gfx942", machine: 0x4c, xnack: true, sramecc: true, generic: "gfx9-4-generic"},
	{name: "gfx950", machine: 0x4f, xnack: true, sramecc: true, generic: "gfx9-4-generic"},

	{name: "gfx1010", machine: 0x33, xnack: true, generic: "gfx10-1-generic"},
	{name: "gfx1011", machine: 0x34, xnack: true, generic: "gfx10-1-generic"},
	{name: "gfx1012", machine: 0x35, xnack: true, generic: "gfx10-1-generic"},
	{name: "gfx1013", machine: 0x42, xnack: true, generic: "gfx10-1-generic"},
	{name: "gfx1030", machine: 0x36, generic: "gfx10-3-generic"},
	{name: "gfx1031", machine: 0x37, generic: "gfx10-3-generic"},
	{name: "gfx1032", machine: 0x38, generic: "gfx10-3-generic"},
	{name: "gfx1033", machine: 0x39, generic: "gfx10-3-generic"},
	{name: "gfx1034", machine: 0x3e, generic: "gfx10-3-generic"},
	{name: "gfx1035", machine: 0x3d, generic: "gfx10-3-generic"},
	{name: "gfx1036", machine: 0x45, generic: "gfx10-3-generic"},

	{name: "gfx1100", machine: 0x41, generic: "gfx11-generic"},
	{name: "gfx1101", machine: 0x46, generic: "gfx11-generic"},
	{name: "gfx1102", machine: 0x47, generic: "gfx11-generic"},
	{name: "gfx1103", machine: 0x44, generic: "gfx11-generic"},
	{name: "gfx1150", machine: 0x43, generic: "gfx11-generic"},
	{name: "gfx1151", machine: 0x4a, generic: "gfx11-generic"},
	{name: "gfx1152", machine: 0x55, generic: "gfx11-generic"},
	{name: "gfx1153", machine: 0x58, generic: "gfx11-generic"},
	{name: "gfx1154", machine: 0x57, generic: "gfx11-generic"},
	{name: "gfx1170", machine: 0x5d, generic: "gfx11-7-generic"},
	{name: "gfx1171", machine: 0x5e, generic: "gfx11-7-generic"},
	{name: "gfx1172", machine: 0x5c, generic: "gfx11-7-generic"},

	{name: "gfx1200", machine: 0x48, generic: "gfx12-generic"},
	{name: "gfx1201", machine: 0x4e, generic: "gfx12-generic"},
	{name: "gfx1250", machine: 0x49, generic: "gfx12-5-generic"},
	{name: "gfx1250-strict", machine: 0xeb},
	{name: "gfx1251", machine: 0x5a, generic: "gfx12-5-generic"},
	{name: "gfx1310", machine: 0x50, generic: "gfx13-generic"},

	{name: "gfx9-generic", machine: 0x51, xnack: true},
	{name: "gfx9-4-generic", machine: 0x5f, xnack: true, sramecc: true},
	{name: "gfx10-1-generic", machine: 0x52, xnack: true},
	{name: "gfx10-3-generic", machine: 0x53},
	{name: "gfx11-generic", machine: 0x54},
	{name: "gfx11-7-generic", machine: 0x62},
	{name: "gfx12-generic", machine: 0x59},
	{name: "gfx12-5-generic", machine: 0x5b},
	{name: "gfx13-generic", machine: 0x63},

	{name: "amdgcnspirv"},
}

func processorNamed(name string) (processor, bool) {
	return findProcessor(func(p processor) bool { return p.name == name })
}

func findProcessor(match func(processor) bool) (processor, bool) {
	if i := slices.IndexFunc(processors, match); i >= 0 {
		return processors[i], true
	}
	return processor{}, false
}
