package pack

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/bmatcuk/doublestar/v4"

	"example.org/stackbuild/cache"
)

func (p *Packer) stackLicences() (cache.Tree, error) {
	var entries []cache.Entry
	for _, name := range p.Stack.LicenseFiles {
		text, err := os.ReadFile(name.Text)
		if err != nil {
			return nil, err
		}
		entry, err := p.Store.TextFile(filepath.Base(name.Text), string(text), false)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return cache.NewTree(entries)
}

var usualLicence = regexp.MustCompile(`(?i)^(licen[cs]es?|copying|notices?)([.-][\w.-]*)?$`)

// licences returns the files that the component names; else the usual ones in its
// source; else the stack's.
func (j *unitJob) licences() (cache.Tree, error) {
	var found []cache.Entry
	for _, glob := range j.Component.LicenseFiles {
		matches := j.source.Filter(func(e cache.Entry) bool {
			return e.Kind == cache.File && doublestar.MatchUnvalidated(glob.Text, e.Path)
		})
		if len(matches) == 0 {
			return nil, fmt.Errorf("%s:%d: no file of the source matches %q; give its path from the source's top", glob.Range.Filename, glob.Range.Start.Line, glob.Text)
		}
		found = append(found, matches...)
	}
	if len(found) == 0 {
		subdir := path.Clean(j.builds[0].Source.Subdir)
		found = j.source.Filter(func(e cache.Entry) bool {
			dir := path.Dir(e.Path)
			return e.Kind == cache.File && (dir == "." || dir == subdir) && usualLicence.MatchString(path.Base(e.Path))
		})
	}
	if len(found) == 0 && j.Component.License == j.Stack.License {
		return j.stackLicences()
	}
	return cache.NewTree(found)
}
