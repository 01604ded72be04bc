package deb

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
)

// Indexed is a finished package.
type Indexed struct {
	Control string // as Write returned it
	Path    string // in the repository
	Blob    cache.Blob
}

// Index returns the files, by path, that make a folder of packages a flat
// repository, which apt knows as "deb URL ./".
func Index(name string, date time.Time, packages []Indexed) (map[string][]byte, error) {
	// Packages are finished in any order; sorting keeps that out of the index.
	packages = slices.SortedFunc(slices.Values(packages), func(a, b Indexed) int { return strings.Compare(a.Path, b.Path) })
	var list, compressed bytes.Buffer
	var arches []string
	for i, p := range packages {
		if i > 0 && p.Path == packages[i-1].Path {
			return nil, fmt.Errorf("two packages would be written to %s; give them different names", p.Path)
		}
		_, rest, found := strings.Cut(p.Control, "\nArchitecture: ")
		if !found {
			return nil, fmt.Errorf("the control file of %s names no architecture; build the package again", p.Path)
		}
		arch, _, _ := strings.Cut(rest, "\n")
		arches = append(arches, arch)
		fmt.Fprintf(&list, "%s\nFilename: %s\nSize: %d\nSHA256: %s\n\n", strings.TrimRight(p.Control, "\n"), p.Path, p.Blob.Size, p.Blob.Digest)
	}
	err := gzipBest(&compressed, func(w io.Writer) error {
		_, err := w.Write(list.Bytes())
		return err
	})
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"Packages": list.Bytes(), "Packages.gz": compressed.Bytes()}

	release := fmt.Appendf(nil, "Origin: %s\nLabel: %[1]s\nDate: %s\n", oneLine(name), date.UTC().Format(time.RFC1123))
	if len(arches) > 0 {
		release = fmt.Appendf(release, "Architectures: %s\n", strings.Join(sortedSet(arches), " "))
	}
	release = append(release, "SHA256:\n"...)
	for _, path := range []string{"Packages", "Packages.gz"} {
		release = fmt.Appendf(release, " %s %d %s\n", cache.Sum(files[path]), len(files[path]), path)
	}
	files["Release"] = release
	return files, nil
}
