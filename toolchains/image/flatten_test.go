package image

import (
	"strings"
	"testing"

	"example.org/stackbuild/cache"
)

// tree reads paths; one that ends in a slash is an empty folder.
func tree(t *testing.T, paths string) cache.Tree {
	var entries []cache.Entry
	for name := range strings.FieldsSeq(paths) {
		entry := cache.Entry{Path: strings.TrimSuffix(name, "/")}
		if entry.Path != name {
			entry.Kind = cache.EmptyDir
		}
		entries = append(entries, entry)
	}
	files, err := cache.NewTree(entries)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestFlatten(t *testing.T) {
	for name, c := range map[string]struct{ lower, upper, want string }{
		"a file goes":               {"a/b a/c", "a/.wh.b", "a/c"},
		"its folder stays":          {"a/b", "a/.wh.b", "a/"},
		"a folder goes":             {"a/b/c ab", ".wh.a", "ab"},
		"a folder is emptied":       {"a/b/c d", "a/.wh..wh..opq a/e", "a/e d"},
		"the root is emptied":       {"a/b c", ".wh..wh..opq d", "d"},
		"only lower layers lose":    {"a/b", ".wh.a a/c", "a/c"},
		"a file becomes a folder":   {"a", "a/b", "a/b"},
		"a folder becomes a file":   {"a/b", "a", "a"},
		"an empty folder adds none": {"a/b", "a/", "a/b"},
		"a folder is made anew":     {"a/b", ".wh.a a/", "a/"},
	} {
		got, err := flatten([]cache.Tree{tree(t, c.lower), tree(t, c.upper)})
		if changes := tree(t, c.want).Changes(got); err != nil || len(changes) > 0 {
			t.Errorf("%s: %v, %q", name, err, changes)
		}
	}
}
