package deb

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// lineWidth leaves room for the space that a line starting with a dot needs.
const lineWidth = 78

// plainText returns valid UTF-8 whose only white space is spaces and newlines.
func plainText(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", "    ").Replace(text)
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.IsSpace(r)) {
			return ' '
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(plainText(text)), " ") }

// extendedDescription spells text as Policy 5.6.13 asks. Every line starts with
// a space and none is blank, so no text can start a field or end the paragraph.
func extendedDescription(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(plainText(text))) {
		if strings.TrimSpace(line) == "" {
			out.WriteString(" .\n")
			continue
		}
		for _, part := range wrap(strings.TrimRight(line, " \n")) {
			// One space and a dot are reserved; after two spaces a line is shown as it is.
			if part[0] == '.' {
				part = " " + part
			}
			out.WriteString(" " + part + "\n")
		}
	}
	return out.String()
}

// wrap breaks a long line between words and keeps its indentation.
func wrap(line string) []string {
	if utf8.RuneCountInString(line) <= lineWidth {
		return []string{line}
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
	var parts []string
	for word := range strings.FieldsSeq(line) {
		if last := len(parts) - 1; last >= 0 && utf8.RuneCountInString(parts[last]+" "+word) <= lineWidth {
			parts[last] += " " + word
		} else {
			parts = append(parts, indent+word)
		}
	}
	return parts
}
