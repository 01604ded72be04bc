package inspect

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/conda"
	"example.org/stackbuild/pipelines/deb"
)

// FuzzRead wants an error, or a report that is safe to show on a terminal.
func FuzzRead(f *testing.F) {
	store, err := cache.Open(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	spirv := "\x03\x02\x23\x07\x00\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00"
	entry, err := store.TextFile("share/\x1b[2Jkernel.spv", spirv, false)
	var asDeb, asConda bytes.Buffer
	files, date := cache.Tree{entry}, time.Unix(1e9, 0)
	_, debErr := deb.Write(store, &asDeb, deb.Package{Name: "seed", Version: "1", Arch: "all", Maintainer: "Team <team@example.org>", Summary: "Seed", Files: files, Time: date})
	_, condaErr := conda.Write(store, &asConda, conda.Package{Name: "seed", Version: "1", Build: "0", Subdir: "noarch", Files: files, Time: date})
	if err := errors.Join(err, debErr, condaErr); err != nil {
		f.Fatal(err)
	}
	f.Add(asDeb.Bytes())
	f.Add(asConda.Bytes())

	f.Fuzz(func(t *testing.T, data []byte) {
		name := filepath.Join(t.TempDir(), "file")
		writeErr := os.WriteFile(name, data, 0o644)
		file, err := os.Open(name)
		if err = errors.Join(writeErr, err); err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		report, err := Read(store, file)
		if isSeed := bytes.Equal(data, asDeb.Bytes()) || bytes.Equal(data, asConda.Bytes()); isSeed && len(report.Files) != 1 {
			t.Fatalf("a whole package gives %+v, %v", report, err)
		}
		var text strings.Builder
		if err := report.Print(&text); err != nil || strings.ContainsFunc(text.String(), func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) {
			t.Errorf("printed %q, %v", text.String(), err)
		}
	})
}
