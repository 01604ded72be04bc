package deb

import (
	"fmt"
	"io"
	"time"
)

// maxMemberSize is the most that the ten digits of an ar header can say.
const maxMemberSize = 9_999_999_999

var errTooLarge = fmt.Errorf("it compresses to more than %.1f GiB, the most that a .deb can hold; "+
	`set gpu = "split", or divide the component`, float64(maxMemberSize)/(1<<30))

type member struct {
	name    string
	size    int64
	content io.Reader
}

func writeAr(w io.Writer, modified time.Time, members ...member) error {
	if _, err := io.WriteString(w, "!<arch>\n"); err != nil {
		return err
	}
	for _, m := range members {
		const owner, group, mode = 0, 0, 0o100644
		if _, err := fmt.Fprintf(w, "%-16s%-12d%-6d%-6d%-8o%-10d`\n", m.name, modified.Unix(), owner, group, mode, m.size); err != nil {
			return err
		}
		if _, err := io.CopyN(w, m.content, m.size); err != nil {
			return err
		}
		if m.size%2 == 1 {
			if _, err := io.WriteString(w, "\n"); err != nil {
				return err
			}
		}
	}
	return nil
}

// memberWriter fails as soon as a member outgrows its room, not gigabytes later.
type memberWriter struct {
	w          io.Writer
	size, room int64
}

func (m *memberWriter) Write(p []byte) (int, error) {
	if m.size+int64(len(p)) > m.room {
		return 0, errTooLarge
	}
	n, err := m.w.Write(p)
	m.size += int64(n)
	return n, err
}
