package toolchains

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// readLock returns an empty lock if there is no file. Parsing HCL would take most
// of a run that has nothing to do, so the result is remembered.
func readLock(store *cache.Store, path string) (*Lock, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Lock{}, nil
	} else if err != nil {
		return nil, err
	}
	key := cache.NewKey("locks").Add("schema", fmt.Sprint(lockSchema)).Add("text", cache.Sum(text).String())
	if lock, ok := cache.Recall[*Lock](store, key); ok {
		return lock, nil
	}
	lock, err := parseLock(path)
	if err != nil {
		return nil, &LockError{fmt.Errorf("%s cannot be read: %w\nRestore it from version control, or make a new one with `stackbuild lock --update`", path, err)}
	}
	return lock, cache.Remember(store, key, lock)
}

func parseLock(path string) (*Lock, error) {
	body, problems, err := stacks.ParseFile(path)
	if err != nil {
		return nil, err
	}
	if err := problems.Err(); err != nil {
		return nil, errors.New(err.Error()) // Not a fault of the description.
	}
	values := map[string]cty.Value{}
	for name, attribute := range body.Attributes {
		value, diagnostics := attribute.Expr.Value(nil)
		if diagnostics.HasErrors() {
			return nil, diagnostics
		}
		values[name] = value
	}
	data, err := ctyjson.SimpleJSONValue{Value: cty.ObjectVal(values)}.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var lock Lock
	err = json.Unmarshal(data, &lock)
	if lock.Schema > lockSchema {
		return nil, fmt.Errorf("it has schema %d, from a newer stackbuild; this one reads schema %d", lock.Schema, lockSchema)
	} else if err == nil && lock.Schema != lockSchema {
		err = errors.New("it has no schema line")
	}
	return &lock, err
}

// write gives each pin one line, so that a diff of the lock lists what changed.
func (l *Lock) write(path string) error {
	var text bytes.Buffer
	text.WriteString("# Written by `stackbuild lock`. Keep it in version control, and do not edit it.\n\n")
	fmt.Fprintf(&text, "schema     = %d\ndate       = %q\nbuild_arch = %s\n\n", lockSchema, l.Date.UTC().Format(time.RFC3339), literal(l.BuildArch))
	fmt.Fprintf(&text, "commits = %s\n\ndebian_sources = %s\n\npackages = {\n", lines(l.Commits, ""), lines(l.DebianSources, ""))
	for _, list := range slices.Sorted(maps.Keys(l.Packages)) {
		fmt.Fprintf(&text, "  %s = %s\n", literal(list), lines(l.Packages[list], "  "))
	}
	text.WriteString("}\n")
	if old, _ := os.ReadFile(path); bytes.Equal(old, text.Bytes()) {
		return nil
	}
	return renameio.WriteFile(path, text.Bytes(), 0o644)
}

func lines[T any](items []T, indent string) string {
	if len(items) == 0 {
		return "[]"
	}
	var text strings.Builder
	for _, item := range items {
		text.WriteString(indent + "  " + literal(item) + ",\n")
	}
	return "[\n" + text.String() + indent + "]"
}

var templateMarks = strings.NewReplacer("${", "$${", "%{", "%%{")

// literal spells a value as JSON, which HCL reads too once its template marks are escaped.
func literal[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // The lock's types hold nothing that could fail.
	return templateMarks.Replace(strings.TrimSpace(text.String()))
}
