package binary

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	archiveMagic     = "!<arch>\n"
	thinArchiveMagic = "!<thin>\n"
	memberHeaderSize = 60
	maxArchiveDepth  = 8
)

func readArchive(file *io.SectionReader, depth int) (Info, error) {
	if depth == maxArchiveDepth {
		return Info{}, fmt.Errorf("archives are nested more than %d deep", maxArchiveDepth)
	}
	info := Info{Kind: Archive}
	err := eachMember(file, func(name string, content *io.SectionReader) error {
		member, err := read(content, depth+1)
		info.Members = append(info.Members, Member{Name: name, Info: member})
		return err
	})
	if err != nil {
		return Info{}, err
	}
	return info, nil
}

func eachMember(file *io.SectionReader, visit func(name string, content *io.SectionReader) error) error {
	longNames := io.NewSectionReader(file, 0, 0)
	for offset := int64(len(archiveMagic)); offset < file.Size(); {
		name, content, err := memberAt(file, offset)
		if err != nil {
			return fmt.Errorf("archive member at offset %d: %w", offset, err)
		}
		offset += memberHeaderSize + content.Size() + content.Size()%2
		if name == "//" {
			longNames = content
			continue
		}
		if name == "/" || name == "/SYM64/" {
			continue // The symbol index.
		}
		fullName, content, err := resolveName(name, content, longNames)
		if err != nil {
			return fmt.Errorf("name of archive member %q: %w", name, err)
		}
		if strings.HasPrefix(fullName, "__.SYMDEF") {
			continue // BSD's symbol index.
		}
		if err := visit(fullName, content); err != nil {
			return fmt.Errorf("member %q: %w", fullName, err)
		}
	}
	return nil
}

func memberAt(file *io.SectionReader, offset int64) (name string, content *io.SectionReader, err error) {
	raw, err := bytesAt(file, offset, memberHeaderSize)
	if err != nil {
		return "", nil, err
	}
	header, start := string(raw), offset+memberHeaderSize
	size, err := strconv.ParseUint(strings.TrimSpace(header[48:58]), 10, 64)
	if err != nil || header[58:] != "`\n" {
		return "", nil, errors.New("its header is damaged")
	}
	if !within(uint64(start), size, file.Size()) {
		return "", nil, errOutside("it", uint64(start), size, file.Size())
	}
	return strings.TrimRight(header[:16], " "), io.NewSectionReader(file, start, int64(size)), nil
}

// resolveName looks up a name that is too long for its header. GNU keeps those
// in a table; BSD puts each before its content, which is returned without it.
func resolveName(name string, content, longNames *io.SectionReader) (string, *io.SectionReader, error) {
	if digits, found := strings.CutPrefix(name, "#1/"); found && digits != "" {
		length, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || length < 0 || length > min(content.Size(), maxPathLength) {
			return "", nil, errors.New("its length is impossible")
		}
		text, err := bytesAt(content, 0, length)
		return strings.TrimRight(string(text), "\x00"), tail(content, length), err
	}
	if digits, found := strings.CutPrefix(name, "/"); found {
		offset, err := strconv.ParseInt(digits, 10, 64)
		if err != nil || offset < 0 || offset >= longNames.Size() {
			return "", nil, errors.New("it is not in the table of long names")
		}
		text, err := bytesAt(longNames, offset, min(longNames.Size()-offset, maxPathLength))
		if err != nil {
			return "", nil, err
		}
		line, _, _ := strings.Cut(string(text), "\n")
		name = strings.Clone(line) // Or every member would keep a page of the table alive.
	}
	return strings.TrimSuffix(name, "/"), content, nil
}
