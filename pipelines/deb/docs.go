package deb

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"example.org/stackbuild/cache"
)

// Docs is what the documents that Policy asks of every package say.
type Docs struct {
	Package, Source, Version, Maintainer, Homepage string

	License      string   // an SPDX expression
	Copyright    string   // holders or whole notices, one to a line; may be empty
	LicenseTexts []string // may be empty
	Overrides    []Override
	Time         time.Time
}

// Override tells lintian that one of its findings is intended.
type Override struct {
	Tag    string // optionally followed by the context to match
	Reason string
}

// DocFiles returns a package's copyright file, changelog and lintian overrides.
// They name no architecture, so Multi-Arch: same packages can share them.
func DocFiles(store *cache.Store, d Docs) (cache.Tree, error) {
	if d.Source == "" {
		d.Source = d.Package
	}
	if err := errors.Join(checkName(d.Package), checkName(d.Source), checkVersion(d.Version), checkTime(d.Time)); err != nil {
		return nil, err
	}
	dir := "usr/share/doc/" + d.Package
	changelog := dir + "/changelog.Debian"
	if !strings.Contains(d.Version, "-") { // Without a revision a package counts as native.
		changelog = dir + "/changelog"
	}
	files, err := textTree(store, map[string]string{
		dir + "/copyright": d.copyright(),
		changelog:          d.changelog(),
		"usr/share/lintian/overrides/" + d.Package: d.overrides(),
	})
	if err != nil {
		return nil, err
	}
	return Compress(store, files)
}

func (d Docs) changelog() string {
	return fmt.Sprintf("%s (%s) unstable; urgency=medium\n\n  * Packaged by stackbuild.\n\n -- %s  %s\n",
		d.Source, d.Version, oneLine(d.Maintainer), d.Time.UTC().Format(time.RFC1123Z))
}

func (d Docs) overrides() string {
	var text strings.Builder
	add := func(o Override) { fmt.Fprintf(&text, "# %s\n%s: %s\n", oneLine(o.Reason), d.Package, oneLine(o.Tag)) }
	if strings.HasSuffix(d.Version, "-1") {
		add(Override{"initial-upload-closes-no-bugs", "This is no upload to Debian, so there is no request for it to close."})
	}
	for _, override := range d.Overrides {
		add(override)
	}
	return text.String()
}
