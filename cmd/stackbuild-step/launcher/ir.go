package launcher

import (
	"bytes"
	"crypto/sha256"
)

// irDigest sums LLVM IR without the source offsets of inline assembly. They serve
// only error messages, and move whenever a header or a predefined macro does.
func irDigest(text []byte) string {
	const attachment = ", !srcloc "
	// The same node may also be what other metadata says, and then it matters.
	usesAsOffset, otherUses := map[string]bool{}, map[string]bool{}
	for line := range bytes.Lines(text) {
		for start := 1; ; {
			i := bytes.IndexByte(line[min(start, len(line)):], '!')
			if i < 0 {
				break
			}
			before, node := line[:start+i], nodeAt(line[start+i:])
			if bytes.HasSuffix(before, []byte(attachment)) {
				usesAsOffset[string(node)] = true
			} else if !otherUses[string(node)] {
				otherUses[string(node)] = true
			}
			start += i + 1
		}
	}
	sum := sha256.New()
	for line := range bytes.Lines(text) {
		if node := nodeAt(line); line[0] == '!' && usesAsOffset[string(node)] && !otherUses[string(node)] {
			continue
		}
		sum.Write(line)
	}
	return string(sum.Sum(nil))
}

// nodeAt returns the first byte of text and the digits that follow it.
func nodeAt(text []byte) []byte {
	end := 1
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end]
}
