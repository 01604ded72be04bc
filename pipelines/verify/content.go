package verify

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
)

// maxExamined bounds the memory that a guess at a cause takes.
const maxExamined = 32 << 20

// piece is an ELF section, or a whole file of another kind.
type piece struct{ open func() io.Reader }

// followers change whenever anything else does.
var followers = []string{".note.gnu.build-id", ".gnu_debuglink"}

// look adds the sections that differ, and what the bytes suggest.
func (f *File) look(store *cache.Store, theirs, ours cache.Blob) error {
	a, errA := os.Open(store.Path(theirs))
	b, errB := os.Open(store.Path(ours))
	defer a.Close()
	defer b.Close()
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	theirPieces, ourPieces := pieces(a, theirs.Size), pieces(b, ours.Size)
	var found []finding
	for _, name := range slices.Sorted(maps.Keys(theirPieces)) {
		theirs, ours := theirPieces[name], ourPieces[name]
		delete(ourPieces, name)
		if ours.open != nil && theirs.digest() == ours.digest() {
			continue
		}
		if name != "" {
			f.Sections = append(f.Sections, name)
		}
		if ours.open != nil && !slices.Contains(followers, name) {
			found = append(found, examine(theirs.head(), ours.head()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ourPieces)) {
		if name != "" {
			f.Sections = append(f.Sections, name)
		}
	}
	best := finding{vague, "its debug information, which the debug package shows, or its ELF headers"}
	if len(found) > 0 {
		best = slices.MaxFunc(found, func(a, b finding) int { return cmp.Compare(a.certainty, b.certainty) })
	}
	if f.Cause == "" || best.certainty > vague {
		f.Cause = best.cause
	}
	return nil
}

// pieces has a file that is not ELF under the empty name.
func pieces(file *os.File, size int64) map[string]piece {
	parsed, err := elf.NewFile(file)
	if err != nil || len(parsed.Sections) == 0 {
		return map[string]piece{"": {func() io.Reader { return io.NewSectionReader(file, 0, size) }}}
	}
	sections := map[string]piece{}
	for _, section := range parsed.Sections {
		if section.Name != "" && section.Type != elf.SHT_NOBITS {
			sections[section.Name] = piece{func() io.Reader { return io.LimitReader(section.Open(), cache.MaxUnpackedBytes) }}
		}
	}
	return sections
}

// A section that breaks off is compared as far as it goes.
func (p piece) digest() cache.Digest {
	sum := sha256.New()
	_, _ = io.Copy(sum, p.open())
	return cache.Digest(sum.Sum(nil))
}

func (p piece) head() []byte {
	data, _ := io.ReadAll(io.LimitReader(p.open(), maxExamined))
	return data
}

type certainty int

const (
	vague certainty = iota
	likely
	evident
)

type finding struct {
	certainty certainty
	cause     string
}

var timePattern = regexp.MustCompile(`\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?|\d\d:\d\d:\d\d(\.\d+)?|[A-Z][a-z]{2} [ \d]\d \d{4}|\b[12]\d{9}(\.\d+|\d{3}|\d{6}|\d{9})?\b`)

// examine guesses why two pieces differ.
func examine(a, b []byte) finding {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	if theirs, ours := timeAt(a, at), timeAt(b, at); theirs != "" && ours != "" {
		return finding{evident, fmt.Sprintf("a timestamp (%s, in the rebuild %s); take the time from $SOURCE_DATE_EPOCH", theirs, ours)}
	}
	const gzipTimeStart, gzipTimeEnd = 4, 8
	if bytes.HasPrefix(a, []byte("\x1f\x8b")) && at >= gzipTimeStart && at < gzipTimeEnd {
		return finding{evident, "a timestamp in the gzip header; use gzip -n"}
	}
	if len(a) == len(b) && at < len(a) && slices.Equal(sortedWords(a), sortedWords(b)) {
		return finding{likely, "the same parts in another order, as from directory order or parallel jobs; sort what find, readdir or a wildcard gives"}
	}
	return finding{vague, fmt.Sprintf("a random value, the job count or the order of inputs (%s, in the rebuild %s)", excerpt(a, at), excerpt(b, at))}
}

// timeAt returns the date or time that covers an offset.
func timeAt(data []byte, at int) string {
	const reach = 40
	start := max(0, at-reach)
	near := data[start:min(len(data), at+reach)]
	for _, match := range timePattern.FindAllIndex(near, -1) {
		if match[0] <= at-start && at-start < match[1] {
			return string(near[match[0]:match[1]])
		}
	}
	return ""
}

func sortedWords(data []byte) []string {
	words := strings.FieldsFunc(string(data), func(r rune) bool { return r <= ' ' || strings.ContainsRune(`,;:"`, r) })
	slices.Sort(words)
	return words
}

func excerpt(data []byte, at int) string {
	return fmt.Sprintf("%+q", data[max(0, at-4):min(len(data), at+12)])
}
