package binary

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxPathLength = 4096
	// debug/elf holds a table in memory. Those of the largest libraries are a tenth of this.
	maxTableSize = 128 << 20
)

// readLoaderNeeds fills in what the file tells the dynamic loader.
func readLoaderNeeds(f *elf.File, info *Info) error {
	for _, segment := range f.Progs {
		switch {
		case segment.Type == elf.PT_INTERP:
			path := make([]byte, min(segment.Filesz, maxPathLength))
			if _, err := io.ReadFull(segment.Open(), path); err != nil {
				return err
			}
			info.Interpreter, _, _ = strings.Cut(string(path), "\x00")
		case segment.Type == elf.PT_DYNAMIC && f.SectionByType(elf.SHT_DYNAMIC) == nil:
			return errors.New("their section header is gone; strip the file without removing section headers")
		}
	}
	if err := checkTables(f); err != nil {
		return err
	}
	values := map[elf.DynTag][]string{}
	for _, tag := range []elf.DynTag{elf.DT_SONAME, elf.DT_NEEDED, elf.DT_RPATH, elf.DT_RUNPATH} {
		var err error
		if values[tag], err = f.DynString(tag); err != nil {
			return err
		}
	}
	for _, soname := range values[elf.DT_SONAME] {
		info.SONAME = soname // The loader takes the last.
	}
	info.Needed = values[elf.DT_NEEDED]
	for _, list := range append(values[elf.DT_RPATH], values[elf.DT_RUNPATH]...) {
		info.RunPaths = append(info.RunPaths, strings.Split(list, ":")...)
	}
	return readImports(f, info)
}

// checkTables bounds the sections that debug/elf is about to load.
func checkTables(f *elf.File) error {
	for _, s := range f.Sections {
		switch s.Type {
		case elf.SHT_DYNAMIC, elf.SHT_DYNSYM, elf.SHT_GNU_VERSYM, elf.SHT_GNU_VERNEED, elf.SHT_GNU_VERDEF:
		default:
			continue
		}
		if int(s.Link) >= len(f.Sections) {
			return fmt.Errorf("section %q links to the missing section %d", s.Name, s.Link)
		}
		for _, table := range []*elf.Section{s, f.Sections[s.Link]} {
			if table.Size > maxTableSize {
				return fmt.Errorf("section %q claims %d bytes, over the limit of %d", table.Name, table.Size, maxTableSize)
			}
		}
	}
	return nil
}

func readImports(f *elf.File, info *Info) error {
	symbols, err := f.DynamicSymbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil
	} else if err != nil {
		return err
	}
	for _, s := range symbols {
		// A program's copy of a library's variable is defined, and so is no import.
		if s.Section == elf.SHN_UNDEF && s.Name != "" {
			weak := elf.ST_BIND(s.Info) == elf.STB_WEAK
			info.Imports = append(info.Imports, Symbol{Name: s.Name, Version: s.Version, Library: s.Library, Weak: weak})
		}
	}
	if f.SectionByType(elf.SHT_GNU_VERNEED) == nil {
		return nil
	}
	libraries, err := f.DynamicVersionNeeds()
	if err != nil {
		return err
	}
	info.VersionNeeds = map[string][]string{}
	for _, library := range libraries {
		for _, version := range library.Needs {
			info.VersionNeeds[library.Name] = append(info.VersionNeeds[library.Name], version.Dep)
		}
	}
	return nil
}
