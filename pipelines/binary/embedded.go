package binary

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	fatbinSection    = ".hip_fatbin"
	newDriverSection = ".llvm.offloading"
)

var errNewDriver = errors.New("device code in the format of clang's new offload driver cannot be read; compile with --no-offload-new-driver")

// embeddedBundles returns the device code in a host file's sections.
func embeddedBundles(f *elf.File, file *io.SectionReader) ([]Bundle, error) {
	var bundles []Bundle
	var relocatable Bundle // With -fgpu-rdc each entry has a section, named after it.
	for _, s := range f.Sections {
		id, isEntry := strings.CutPrefix(s.Name, bundleMagic)
		if s.Size == 0 || (!isEntry && s.Name != fatbinSection && s.Name != newDriverSection) {
			continue
		}
		content := io.NewSectionReader(file, int64(s.Offset), int64(s.FileSize))
		var err error
		switch {
		case s.Type == elf.SHT_NOBITS:
			err = errors.New("its device code was removed")
		case s.Name == newDriverSection:
			err = errNewDriver
		case s.Name == fatbinSection:
			var found []Bundle
			found, err = readBundles(content)
			bundles = append(bundles, found...)
		case !isHostEntry(id):
			var code Code
			code, err = readEntry(id, content, content.Size())
			relocatable.Codes = append(relocatable.Codes, code)
		}
		if err != nil {
			return nil, fmt.Errorf("section %q: %w", s.Name, err)
		}
	}
	if len(relocatable.Codes) > 0 {
		bundles = append(bundles, relocatable)
	}
	return bundles, nil
}
