package download

import (
	"bytes"
	"io"
	"os/exec"
	"strings"
	"testing"

	"example.org/stackbuild/internal/testenv"
)

func unpack(name string, packed []byte) (string, error) {
	r, err := Decompress(name, bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestDecompress(t *testing.T) {
	for name, program := range map[string]string{"a.tar.xz": "xz", "a.gz": "gzip", "a.tgz": "gzip", "a.zst": "zstd", "a.bz2": "bzip2"} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, program)
			command := exec.Command(program, "-c")
			command.Stdin = strings.NewReader(content)
			packed, err := command.Output()
			if err != nil {
				t.Fatal(err)
			}
			// Parallel compressors write several streams in a row.
			if got, err := unpack(name, bytes.Repeat(packed, 2)); err != nil || got != content+content {
				t.Errorf("got %q, %v", got, err)
			}
			for size := 1; size < len(packed); size++ {
				if _, err := unpack(name, packed[:size]); err == nil {
					t.Errorf("%d of %d bytes passed for a whole file", size, len(packed))
				}
			}
		})
	}
	if got, err := unpack("a.tar", []byte(content)); err != nil || got != content {
		t.Errorf("got %q, %v", got, err)
	}
}
