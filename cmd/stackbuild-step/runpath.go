//go:build linux

package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// relocate turns run paths below prefix into ones from $ORIGIN. The prefix is long
// enough for that to fit in place, so nothing else in the file moves.
func relocate(path, prefix string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	parsed, err := elf.NewFile(file)
	if err != nil {
		return err
	}
	section := parsed.Section(".dynstr")
	if section == nil {
		return nil
	}
	table, err := section.Data()
	if err != nil {
		return err
	}
	origin := filepath.Dir(strings.TrimPrefix(path, spec.Destdir))
	for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		offsets, err := parsed.DynValue(tag)
		if err != nil {
			return err
		}
		for _, offset := range offsets {
			old, _, _ := bytes.Cut(table[min(offset, uint64(len(table))):], []byte{0})
			last := bytes.LastIndex(old, []byte(prefix))
			if last < 0 {
				continue
			}
			// What follows the last prefix stays: the linker may have let another string share it.
			room := make([]byte, last+len(prefix))
			relative := fromOrigin(string(old), prefix, origin)
			if len(relative) >= len(room) {
				return fmt.Errorf("its run path is too long to be made relative; shorten %q", relative)
			}
			copy(room, relative)
			if _, err := file.WriteAt(room, int64(section.Offset+offset)); err != nil {
				return err
			}
		}
	}
	return nil
}

func fromOrigin(runPath, prefix, origin string) string {
	var entries []string
	for entry := range strings.SplitSeq(runPath, ":") {
		if relative, err := filepath.Rel(origin, entry); err == nil && strings.HasPrefix(entry+"/", prefix+"/") {
			entry = strings.TrimSuffix("$ORIGIN/"+relative, "/.")
		}
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return strings.Join(entries, ":")
}
