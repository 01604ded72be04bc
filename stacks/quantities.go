package stacks

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// ParseSize reads a number of bytes such as 512MB or 4 GiB.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	// A bare number is more often meant as megabytes than as bytes.
	if hasUnit := strings.Trim(text, "0123456789. ") != ""; err != nil || !hasUnit || size == 0 || size > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size; write it like 512MB or 4GiB", text)
	}
	return int64(size), nil
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a time; write it like 90s, 30m or 2h", text)
	}
	return duration, nil
}

func (b *block) duration(name string, fallback time.Duration) time.Duration {
	if word, ok := b.word(name); ok {
		return cmp.Or(parsed(b, "time", parseDuration, word)...)
	}
	return fallback
}
