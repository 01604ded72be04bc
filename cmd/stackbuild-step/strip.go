//go:build linux

package main

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// finish strips the installed host code. Files are told apart by content, so GPU
// code is left alone whatever it is called.
func finish(f spec.Finish, log *os.File) error {
	var paths []string
	err := filepath.WalkDir(spec.Destdir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	for _, path := range paths {
		if err == nil {
			if err = finishFile(f, path, log); err != nil {
				err = fmt.Errorf("%s: %w", strings.TrimPrefix(path, spec.Destdir), err)
			}
		}
	}
	return err
}

func finishFile(f spec.Finish, path string, log *os.File) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var magic [8]byte
	_, _ = file.ReadAt(magic[:], 0) // A shorter file matches no magic.
	if string(magic[:4]) == "\x03\x02\x23\x07" && f.ValidateSPIRV != "" {
		return runAll([]spec.Command{{Argv: []string{f.ValidateSPIRV, path}}}, log)
	}
	if string(magic[:]) == "!<arch>\n" {
		// An archive that strip cannot wholly read stays as it is, for the audit to judge.
		if output, err := exec.Command(f.Binutils+"strip", "--strip-debug", "-D", "-o", stripped, path).CombinedOutput(); err != nil || len(output) > 0 {
			return nil
		}
		return replace(path)
	}
	parsed, err := elf.NewFile(file)
	if err != nil || uint16(parsed.Machine) != f.Machine || parsed.Type != elf.ET_DYN && parsed.Type != elf.ET_EXEC {
		return nil
	}
	if text := parsed.Section(".text"); text != nil && text.Type == elf.SHT_NOBITS {
		return nil // The build has split its debug information itself.
	}
	if parsed.Section(".symtab") != nil {
		if err := strip(f.Binutils, path, parsed, log); err != nil {
			return err
		}
	}
	if f.Relocate == "" {
		return nil
	}
	return relocate(path, f.Relocate)
}

// stripped is on the file system of the installed files, so that it can be renamed.
const stripped = spec.Out + "/stripped"

func strip(binutils, path string, parsed *elf.File, log *os.File) error {
	var commands []spec.Command
	argv := []string{binutils + "objcopy", "--strip-unneeded", "--remove-section=.comment", "--remove-section=.note"}
	if id := buildID(parsed); len(id) > 2 && parsed.Section(".gnu_debuglink") == nil {
		debug := filepath.Join(spec.Out, spec.OutDebug, id[:2], id[2:]+".debug")
		if err := os.MkdirAll(filepath.Dir(debug), 0o755); err != nil {
			return err
		}
		commands = append(commands, spec.Command{Argv: []string{binutils + "objcopy", "--only-keep-debug", "--compress-debug-sections", path, debug}})
		argv = append(argv, "--add-gnu-debuglink="+debug)
	}
	if err := runAll(append(commands, spec.Command{Argv: append(argv, path, stripped)}), log); err != nil {
		return err
	}
	after, err := elf.Open(stripped)
	if err != nil {
		return err
	}
	defer after.Close()
	if deviceCode(parsed) != deviceCode(after) {
		return errors.New("stripping changed its device code; strip it in the build, with a tool that keeps .hip_fatbin")
	}
	return replace(path)
}

// replace renames, so that another name of the same file is stripped by itself.
func replace(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(stripped, info.Mode()), os.Rename(stripped, path))
}

func buildID(file *elf.File) string {
	const header = 16 // Three words and "GNU".
	if section := file.Section(".note.gnu.build-id"); section != nil {
		if note, err := section.Data(); err == nil && len(note) > header {
			return hex.EncodeToString(note[header:])
		}
	}
	return ""
}

func deviceCode(file *elf.File) string {
	sum := sha256.New()
	if section := file.Section(".hip_fatbin"); section != nil {
		if _, err := io.Copy(sum, section.Open()); err != nil {
			return err.Error()
		}
	}
	return string(sum.Sum(nil))
}
