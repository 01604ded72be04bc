package parity

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
)

// Revision changes with what Read finds, since that is cached.
const Revision = "1"

// Read returns the public names of installed files: those of Fortran modules, and of
// the libraries in the absolute folder lib. A static library counts only if no shared
// one of its name says which symbols are public.
func Read(store *cache.Store, files cache.Tree, lib string) ([]Name, error) {
	var names []Name
	for _, entry := range files {
		var read func(*os.File, int64) ([]Name, error)
		stem, isStatic := strings.CutSuffix(entry.Path, ".a")
		_, isAlsoShared := files.Lookup(stem + ".so")
		switch {
		case entry.Kind != cache.File, isStatic && isAlsoShared:
			continue
		case path.Ext(entry.Path) == ".mod":
			read = moduleNames
		case "/"+path.Dir(entry.Path) == lib:
			read = exports
		default:
			continue
		}
		file, err := os.Open(store.Path(entry.Blob))
		if err != nil {
			return nil, err
		}
		found, err := read(file, entry.Size)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", path.Base(entry.Path), err)
		}
		for _, name := range found {
			name.File = stacks.Shown(entry.Path)
			if name.Kind == Fortran {
				name.Module = strings.TrimSuffix(path.Base(entry.Path), ".mod")
			}
			names = append(names, name)
		}
	}
	return names, nil
}

var (
	// byproducts come from the linker, from HIP's bundling and from gfortran's type tables.
	byproducts    = regexp.MustCompile(`^(_init|_fini|_end|_edata|__bss_start|__bss_end__|__bss_start__|__end__|_bss_end__)$|^__hip_(cuid|fatbin|gpubin)|_MOD___`)
	fortranSymbol = regexp.MustCompile(`^__(\w+)_MOD_(\w+)$`)
)

// exports leaves out weak symbols: those are whichever templates the code happens to use.
func exports(file *os.File, size int64) (names []Name, err error) {
	err = binary.EachELF(file, size, func(member string, f *elf.File) error {
		read := f.Symbols
		if member == "" {
			sonames, err := f.DynString(elf.DT_SONAME)
			if err != nil {
				return err
			}
			for _, soname := range sonames {
				names = append(names, Name{Kind: Library, Text: soname})
			}
			read = f.DynamicSymbols
		}
		symbols, err := read()
		if errors.Is(err, elf.ErrNoSymbols) {
			return nil
		}
		for _, s := range symbols {
			if s.Section == elf.SHN_UNDEF || elf.ST_BIND(s.Info) != elf.STB_GLOBAL || elf.ST_VISIBILITY(s.Other) == elf.STV_HIDDEN || byproducts.MatchString(s.Name) {
				continue
			}
			if match := fortranSymbol.FindStringSubmatch(s.Name); match != nil {
				names = append(names, Name{Kind: Symbol, Text: match[2], Module: match[1]})
			} else {
				names = append(names, Name{Kind: Symbol, Text: s.Name})
			}
		}
		return err
	})
	return names, err
}

const maxModuleSize = 256 << 20

var quotedName = regexp.MustCompile(`'([A-Za-z]\w*)'`)

// moduleNames reads a gfortran module: compressed text whose last paragraph lists what `use` brings in.
func moduleNames(file *os.File, _ int64) ([]Name, error) {
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, nil // Other things are called .mod too.
	}
	text, err := io.ReadAll(io.LimitReader(unzipped, maxModuleSize))
	if err != nil || !bytes.HasPrefix(text, []byte("GFORTRAN module")) {
		return nil, err
	}
	var names []Name
	text = bytes.TrimSpace(text)
	for _, match := range quotedName.FindAllSubmatch(text[max(0, bytes.LastIndex(text, []byte("\n\n"))):], -1) {
		names = append(names, Name{Kind: Fortran, Text: strings.ToLower(string(match[1]))})
	}
	return names, nil
}
