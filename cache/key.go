package cache

import "strings"

// Key names a piece of work by its inputs, as labelled lines that a person can
// read and diff.
type Key struct {
	kind  string
	lines []string
}

// NewKey starts a key. The kind is also the folder that holds its records.
func NewKey(kind string) *Key { return &Key{kind: kind} }

// escapes is all that quoting needs here, and is several times faster than strconv.Quote.
var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Add appends one line. Values are quoted, so no two inputs give the same line.
func (k *Key) Add(label string, values ...string) *Key {
	line := append(make([]byte, 0, 256), label+":"...)
	for _, value := range values {
		line = append(line, ` "`+escapes.Replace(value)+`"`...)
	}
	k.lines = append(k.lines, string(line))
	return k
}

// Lines returns the inputs in the order in which they were added.
func (k *Key) Lines() []string { return k.lines }

// ID returns the hash of the kind and all lines.
func (k *Key) ID() Digest {
	return Sum([]byte(k.kind + "\n" + strings.Join(k.lines, "\n")))
}
