package debian

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"example.org/stackbuild/cache"
)

// stanza is one paragraph of a control file. Its values are slices of the file's
// text, which is what makes an index of 68,000 packages quick to read.
type stanza []field

type field struct{ name, value string }

// get returns a field's value, or "". Further lines keep their line breaks.
func (s stanza) get(name string) string {
	for _, f := range s {
		if len(f.name) == len(name) && strings.EqualFold(f.name, name) {
			return strings.TrimSpace(f.value)
		}
	}
	return ""
}

// list joins fields that hold comma-separated lists, on one line.
func (s stanza) list(names ...string) string {
	var joined string
	for _, name := range names {
		value := strings.ReplaceAll(s.get(name), "\n", "")
		if joined != "" && value != "" {
			joined += ", "
		}
		joined += value
	}
	return joined
}

// stanzas yields the paragraphs of text. Each is valid only until the next.
func stanzas(text string) iter.Seq[stanza] {
	return func(yield func(stanza) bool) {
		var current stanza
		var valueStart, lineEnd int
		for line := range strings.Lines(text) {
			lineEnd += len(line)
			switch {
			case line[0] <= ' ' && strings.TrimSpace(line) == "":
				if len(current) > 0 && !yield(current) {
					return
				}
				current = current[:0]
			case line[0] == ' ' || line[0] == '\t':
				if len(current) > 0 {
					current[len(current)-1].value = text[valueStart:lineEnd]
				}
			default:
				name, value, _ := strings.Cut(line, ":")
				current = append(current, field{name, value})
				valueStart = lineEnd - len(value)
			}
		}
		if len(current) > 0 {
			yield(current)
		}
	}
}

// parseChecksums reads lines of the form "SHA256 SIZE PATH".
func parseChecksums(text string) ([]File, error) {
	var files []File
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) != 3 {
			return nil, fmt.Errorf("%q is not a hash, a size and a path", strings.TrimSpace(line))
		}
		file, err := parseFile(words[2], words[0], words[1])
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func parseFile(path, sha256, size string) (File, error) {
	file := File{Path: strings.TrimPrefix(path, "./")}
	var err error
	if file.SHA256, err = cache.ParseDigest(sha256); err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	if file.Size, err = strconv.ParseInt(size, 10, 64); err != nil || file.Size < 0 {
		return File{}, fmt.Errorf("%s: %q is not a size", path, size)
	}
	return file, nil
}
