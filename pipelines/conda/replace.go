package conda

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
)

// maxString bounds the text from a placeholder to the end of its C string.
const maxString = 16 << 20

// replaceInBinary keeps every offset: a C string that shrinks is padded with NULs.
func replaceInBinary(w io.Writer, r io.Reader, placeholder, prefix string) error {
	old := []byte(placeholder)
	pieces := bufio.NewScanner(r)
	pieces.Buffer(make([]byte, scanSize), maxString)
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !bytes.HasPrefix(data, old) {
			return cutBefore(old, data, atEOF)
		}
		if end := bytes.IndexByte(data[len(old):], 0); end >= 0 {
			return piece(data, len(old)+end+1)
		} else if atEOF {
			return piece(data, len(data))
		}
		return 0, nil, nil
	})
	for pieces.Scan() {
		text := pieces.Bytes()
		if bytes.HasPrefix(text, old) && text[len(text)-1] == 0 { // conda leaves a string with no end as it is.
			shorter := bytes.ReplaceAll(text, old, []byte(prefix))
			clear(text[copy(text, shorter):])
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the prefix is part of a string longer than %d MiB; end the path with a NUL byte", maxString>>20)
	}
	return pieces.Err()
}

// replaceInText also mends a "#!" line that the kernel would not take.
func replaceInText(w io.Writer, r io.Reader, placeholder, prefix string) error {
	rest := bufio.NewReaderSize(r, scanSize)
	head, err := rest.Peek(scanSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if line, _, whole := bytes.Cut(head, []byte("\n")); bytes.HasPrefix(line, []byte("#!")) && (whole || err != nil) {
		if _, err := io.WriteString(w, relocateShebang(string(line), placeholder, prefix)); err != nil {
			return err
		}
		if _, err := rest.Discard(len(line)); err != nil {
			return err
		}
	}

	old := []byte(placeholder)
	pieces := bufio.NewScanner(rest)
	pieces.Buffer(make([]byte, scanSize), maxString)
	pieces.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if bytes.HasPrefix(data, old) {
			return len(old), []byte(prefix), nil
		}
		return cutBefore(old, data, atEOF)
	})
	for pieces.Scan() {
		if _, err := w.Write(pieces.Bytes()); err != nil {
			return err
		}
	}
	return pieces.Err()
}

// cutBefore is a bufio.SplitFunc for the bytes that are sure to precede the next placeholder.
func cutBefore(placeholder, data []byte, atEOF bool) (int, []byte, error) {
	if start := bytes.Index(data, placeholder); start >= 0 {
		return piece(data, start)
	} else if atEOF {
		return piece(data, len(data))
	}
	return piece(data, len(data)-len(placeholder)+1)
}

func piece(data []byte, length int) (int, []byte, error) {
	if length <= 0 {
		return 0, nil, nil
	}
	return length, data[:length], nil
}

// maxShebang is the longest first line that Linux took before 5.1; conda keeps to it.
const maxShebang = 127

var shebang = regexp.MustCompile(`^#! *(/(?:\\ |[^ \t\r])*)(.*)$`)

func relocateShebang(line, placeholder, prefix string) string {
	if rest, found := strings.CutPrefix(line, "#!"+placeholder); found {
		line = "#!" + strings.ReplaceAll(prefix, " ", `\ `) + strings.ReplaceAll(rest, placeholder, prefix)
	} else {
		line = strings.ReplaceAll(line, placeholder, prefix)
	}
	match := shebang.FindStringSubmatch(line)
	if match == nil {
		return line
	}
	dir, program := path.Split(match[1])
	if len(line) > maxShebang || strings.Contains(dir, `\ `) {
		return "#!/usr/bin/env " + program + match[2]
	}
	return line
}
