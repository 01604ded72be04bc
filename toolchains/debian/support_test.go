package debian

import (
	"slices"
	"strings"
	"testing"

	"example.org/stackbuild/cache"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func newStore(t testing.TB) *cache.Store {
	store := must(cache.Open(t.TempDir()))
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

// versions returns packages as sorted "name=version".
func versions(packages []*Package) []string {
	var all []string
	for _, p := range packages {
		all = append(all, p.Name+"="+p.Version)
	}
	slices.Sort(all)
	return all
}
