package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// checkDeviceCode wants every target in every bundle, since the runtime looks
// for a kernel only in the bundle of its own translation unit. Loose files hold
// one target each, so those of a kind must cover the list between them.
func (f *Findings) checkDeviceCode(s Subject) {
	cure := "Compile with $HIPFLAGS, or for each of $GPU_TARGETS; in CMake, leave CMAKE_HIP_ARCHITECTURES and GPU_TARGETS as they are given."
	if !s.Component.ShipsGFX {
		cure = `Add device_code = ["gfx"] to the component, so that its build is given the list. ` + cure
	}
	hasGFX, hasSPIRV := false, false
	loose, firstLoose := map[binary.Kind][]gfx.Target{}, map[binary.Kind]string{}
	for _, file := range s.Files {
		hasSPIRV = hasSPIRV || file.Info.Kind == binary.SPIRV
		bundles := slices.DeleteFunc(file.Info.AllBundles(), func(b binary.Bundle) bool { return len(b.Codes) == 0 })
		for i, bundle := range bundles {
			hasGFX = true
			var has []gfx.Target
			for _, code := range bundle.Codes {
				has = append(has, code.Target)
			}
			missing, surplus := without(s.GFX, has), without(has, s.GFX)
			if kind := file.Info.Kind; file.Info.IsLooseDeviceCode() && len(has) == 1 {
				if missing = nil; loose[kind] == nil {
					firstLoose[kind] = file.Shown
				}
				loose[kind] = append(loose[kind], has...)
			}
			if len(missing)+len(surplus) > 0 {
				f.Add(stacks.AuditDeviceCode, file.Shown, "has the wrong GPU code in bundle %d of %d: %s. %s", i+1, len(bundles), difference(missing, surplus), cure)
			}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(loose)) {
		if missing := without(s.GFX, loose[kind]); len(missing) > 0 {
			f.Add(stacks.AuditDeviceCode, firstLoose[kind], "and the other %s files do not cover the gfx list: %s. %s", kind, difference(missing, nil), cure)
		}
	}
	if s.Component.ShipsGFX && !hasGFX {
		f.Add(stacks.AuditDeviceCode, "", "%s ships no gfx code at all: %s. %s", s.Component.Name, difference(s.GFX, nil), cure)
	}
	if s.Component.ShipsSPIRV && !hasSPIRV {
		f.Add(stacks.AuditDeviceCode, "", `%s ships no SPIR-V module. Compile one with $SPIRV_CC and install it into $GPUDIR, or take "spirv" out of device_code.`, s.Component.Name)
	}
}

func without(all, some []gfx.Target) []gfx.Target {
	return slices.DeleteFunc(slices.Clone(all), func(t gfx.Target) bool { return slices.Contains(some, t) })
}

func difference(missing, surplus []gfx.Target) string {
	var parts []string
	if len(missing) > 0 {
		parts = append(parts, "missing "+strings.Join(stacks.GFXNames(missing), ", "))
	}
	if len(surplus) > 0 {
		parts = append(parts, "surplus "+strings.Join(stacks.GFXNames(surplus), ", "))
	}
	return strings.Join(parts, "; ")
}

// Host code reaches its data by 32-bit offsets, and the device code lies between them.
const (
	linkLimit = 2 << 30
	nearLimit = linkLimit * 3 / 4
)

func sizeWarning(file File) string {
	if file.Info.IsLooseDeviceCode() {
		return ""
	}
	// Compressed bundles take less room than their code, and never more than the file.
	total := min(file.Info.DeviceBytes(), file.Size)
	if total < nearLimit {
		return ""
	}
	sizes := file.Info.BytesPerTarget()
	var parts []string
	for _, target := range file.Info.Targets() {
		parts = append(parts, target.String()+" "+humanize.IBytes(uint64(sizes[target])))
	}
	return fmt.Sprintf(`%s holds %s of device code (%s), and linking fails at 2 GiB. `+
		`The ways out: gpu = "split" in the output, fewer targets through exclude_gfx, --offload-compress, or loose code objects.`,
		file.Shown, humanize.IBytes(uint64(total)), strings.Join(parts, ", "))
}
