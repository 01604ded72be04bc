package spec

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./=+-]+$`)

// Quote spells words so that a shell reads them as they are.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
