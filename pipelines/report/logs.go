package report

import (
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// LogEnd returns the last bytes of a log as plain text, or "" if it cannot be read.
// It reads no more than those, so it cannot check the digest; copying the whole log does.
func LogEnd(store *cache.Store, log cache.Blob, size int64) string {
	file, err := os.Open(store.Path(log))
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, log.Size-size), size)) // A failure shows as a shorter text.
	text := strings.TrimRight(string(data), "\n")
	if log.Size > size {
		text = "…\n" + text[strings.IndexByte(text, '\n')+1:]
	}
	return strings.ReplaceAll(Printable(text), stacks.CondaPrefix, "$PREFIX")
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// Printable keeps what a step wrote from driving a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, colourCode.ReplaceAllString(text, ""))
}

// logShares bound the time and the space that logs take in the report. Each way to
// end has its own share, so that a thousand successes cannot crowd out a failure.
var logShares = map[Status]struct {
	count int
	size  int64
}{Failed: {200, 16 << 10}, Done: {400, 4 << 10}, Cached: {100, 2 << 10}}

// logEnds returns the ends of logs by the name of their task.
func (r Run) logEnds(store *cache.Store) map[string]string {
	ends, taken := map[string]string{}, map[Status]int{}
	for _, task := range r.Tasks {
		if share := logShares[task.Status]; task.LogPath != "" && taken[task.Status] < share.count {
			taken[task.Status]++
			ends[task.Name] = LogEnd(store, task.Log, share.size)
		}
	}
	return ends
}
