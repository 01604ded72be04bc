package dist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/pipelines/manifest"
)

func inReport(name string) bool { return strings.HasPrefix(name, ReportDir+"/") }

// change is what it takes to make one part of the folder right.
type change struct {
	files       map[string]File
	write, drop []string
}

func (f *Folder) plan(files map[string]File, inPart func(name string) bool) (change, error) {
	c := change{files: files}
	for name, file := range files {
		if f.Holds(name, file.Blob.Digest) {
			known := f.ledger[name]
			known.Inputs = file.inputs
			f.ledger[name] = known
			continue
		}
		_, ours := f.ledger[name]
		if _, err := os.Lstat(f.path(name)); err == nil && !ours && !f.recovered {
			return c, fmt.Errorf("%s is in the way, and stackbuild did not write it; move it, or choose another folder with --out", f.path(name))
		}
		c.write = append(c.write, name)
	}
	// Packages go before the indexes that name them, and the manifest last.
	rank := func(name string) int {
		return slices.Index([]bool{strings.HasSuffix(name, ".deb") || strings.HasSuffix(name, ".conda"), name != manifest.Name, true}, true)
	}
	slices.SortFunc(c.write, func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	for name, known := range f.ledger {
		if _, wanted := files[name]; wanted || !inPart(name) || name == ledgerPath {
			continue
		}
		_ = os.Remove(partialName(f.path(name))) // A killed run may have left it.
		if f.Holds(name, known.SHA256) {
			c.drop = append(c.drop, name)
		} else {
			delete(f.ledger, name) // It is gone, or someone else's by now.
		}
	}
	return c, nil
}

// Publish makes these all of stackbuild's files outside the report. Where the
// folder holds nothing else, they appear in one step.
func (f *Folder) Publish(files map[string]File) error {
	_ = os.RemoveAll(StagingDir(f.dir)) // A killed run may have left it.
	c, err := f.plan(files, func(name string) bool { return !inReport(name) })
	if err != nil || len(c.write)+len(c.drop) == 0 {
		return err
	}
	if f.canSwap() {
		before := maps.Clone(f.ledger)
		if err := f.swap(c); !errors.Is(err, errCannotSwap) {
			return err
		}
		f.ledger = before
	}
	return f.applyInPlace(c)
}

// Report makes these the files of the report.
func (f *Folder) Report(files map[string]File) error {
	c, err := f.plan(files, inReport)
	if err != nil {
		return err
	}
	return f.applyInPlace(c)
}

func (f *Folder) applyInPlace(c change) error {
	// The ledger goes first, so that a later run knows what a killed one has left.
	unrecorded := false
	for _, name := range c.write {
		if _, recorded := f.ledger[name]; !recorded {
			f.ledger[name], unrecorded = stamp{SHA256: c.files[name].Blob.Digest}, true
		}
	}
	if unrecorded {
		if err := f.saveLedger(f.dir); err != nil {
			return err
		}
	}
	if err := f.write(f.dir, c.write, c.files); err != nil {
		return err
	}
	for _, name := range c.drop {
		if err := os.Remove(f.path(name)); err != nil {
			return err
		}
		delete(f.ledger, name)
		for dir := filepath.Dir(name); dir != "." && os.Remove(f.path(dir)) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return f.saveLedger(f.dir)
}

// StagingDir returns where the next content of a folder is put together.
func StagingDir(dir string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".stackbuild-staging")
}

// canSwap reports whether the folder holds only stackbuild's files, and is not in use as the working folder.
func (f *Folder) canSwap() bool {
	working, err := RealPath(".")
	if err != nil || strings.HasPrefix(working+"/", f.dir+"/") {
		return false
	}
	dirs := map[string]bool{".": true, ReportDir: true}
	for name := range f.ledger {
		for dir := filepath.Dir(name); !dirs[dir]; dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	err = fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		_, ours := f.ledger[strings.TrimSuffix(name, partialName(""))]
		if entry.IsDir() && dirs[name] || entry.Type().IsRegular() && (ours || strings.HasPrefix(name, ledgerPath)) {
			return nil
		}
		return errCannotSwap
	})
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

var errCannotSwap = errors.New("the folder cannot be replaced as a whole")

func (f *Folder) swap(c change) (err error) {
	staging := StagingDir(f.dir)
	old, missing := os.Stat(f.dir)
	if os.MkdirAll(filepath.Dir(staging), 0o755) != nil || os.Mkdir(staging, 0o755) != nil || missing == nil && os.Chmod(staging, old.Mode()) != nil {
		return errCannotSwap
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staging)) }()
	for _, name := range slices.Concat(c.drop, c.write) {
		delete(f.ledger, name)
	}
	for name := range f.ledger {
		kept := filepath.Join(staging, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o755), os.Link(f.path(name), kept)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errCannotSwap
		}
	}
	if err := f.write(staging, c.write, c.files); err != nil {
		return err
	}
	if err := f.saveLedger(staging); err != nil {
		return err
	}
	move := exchange
	if missing != nil {
		move = os.Rename
	}
	if move(staging, f.dir) != nil {
		return errCannotSwap
	}
	return nil
}
