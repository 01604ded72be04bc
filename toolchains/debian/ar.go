package debian

import (
	"errors"
	"io"
	"strconv"
	"strings"
)

var errCutShort = errors.New("the package is cut short")

// arReader reads the members of an ar archive from a stream.
type arReader struct {
	r       io.Reader
	left    int64 // of the current member
	padding int64 // Members start at even offsets.
}

func newARReader(r io.Reader) (*arReader, error) {
	const magic = "!<arch>\n"
	start, err := io.ReadAll(io.LimitReader(r, int64(len(magic))))
	if err == nil && string(start) != magic {
		err = errors.New("not a .deb file")
	}
	return &arReader{r: r}, err
}

// next moves to the following member and returns its name, or io.EOF.
func (a *arReader) next() (string, error) {
	a.left += a.padding
	if _, err := io.Copy(io.Discard, a); err != nil {
		return "", err
	}
	var header [60]byte
	if _, err := io.ReadFull(a.r, header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return "", errCutShort
	} else if err != nil {
		return "", err
	}
	name, sizeText, trailer := string(header[:16]), string(header[48:58]), string(header[58:])
	size, err := strconv.ParseInt(strings.TrimSpace(sizeText), 10, 64)
	if err != nil || size < 0 || trailer != "`\n" {
		return "", errors.New("the package has a damaged member header")
	}
	a.left, a.padding = size, size%2
	return strings.TrimRight(name, " /"), nil
}

// Read reads from the current member.
func (a *arReader) Read(p []byte) (int, error) {
	if a.left == 0 {
		return 0, io.EOF
	}
	n, err := a.r.Read(p[:min(int64(len(p)), a.left)])
	a.left -= int64(n)
	if errors.Is(err, io.EOF) && a.left > 0 {
		err = errCutShort
	}
	return n, err
}
