// Package deb writes Debian packages and the flat apt repository that serves them.
// It knows the formats only: callers decide what a package holds and depends on.
package deb

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.org/stackbuild/cache"
)

// Package is everything that determines the bytes of one .deb.
type Package struct {
	Name       string
	Version    string // in full, with the revision
	Arch       string
	Source     string // the name of the source package
	Maintainer string
	Section    string
	Homepage   string
	MultiArch  string

	// These two stay text whatever they hold.
	Summary, Description string

	// Each element may be a comma list. Empty ones are left out.
	Depends, Recommends, Provides, Conflicts, Replaces []string

	GPUTargets  []string
	BuildIDs    []string          // any marks a -dbgsym package
	Shlibs      []string          // lines of the shlibs file
	Ldconfig    bool              // refresh the loader's cache after installing
	Scripts     map[string]string // postinst and its like, by name
	Files       cache.Tree
	Time        time.Time // of every member
	Compression Compression
}

// Path returns the package's place in a repository. As in Debian's archive, the
// epoch is no part of it.
func (p Package) Path() string {
	version := p.Version[strings.Index(p.Version, ":")+1:]
	return fmt.Sprintf("pool/%s_%s_%s.deb", p.Name, version, p.Arch)
}

// Debian Policy 5.6.1, 5.6.8 and 5.6.12.
const (
	namePattern    = `[a-z0-9][a-z0-9+.-]+`
	archPattern    = `[a-z0-9][a-z0-9-]*`
	versionPattern = `(?:[0-9]{1,9}:)?[0-9](?:[A-Za-z0-9.+~-]*[A-Za-z0-9.+~])?`
)

var (
	legalName      = regexp.MustCompile(`^` + namePattern + `$`)
	legalArch      = regexp.MustCompile(`^` + archPattern + `$`)
	legalVersion   = regexp.MustCompile(`^` + versionPattern + `$`)
	legalMultiArch = regexp.MustCompile(`^(|no|same|foreign|allowed)$`)
)

func (p Package) check() error {
	problems := []error{checkName(p.Name), checkVersion(p.Version), checkTime(p.Time)}
	refuse := func(format string, value string) { problems = append(problems, fmt.Errorf(format, value)) }
	if p.Source != "" {
		problems = append(problems, checkName(p.Source))
	}
	if !legalArch.MatchString(p.Arch) {
		refuse("%q is not a Debian architecture; use one such as amd64, arm64 or all", p.Arch)
	}
	if !legalMultiArch.MatchString(p.MultiArch) {
		refuse("Multi-Arch cannot be %q; use same, foreign or allowed", p.MultiArch)
	}
	if p.MultiArch == "same" && p.Arch == "all" {
		refuse("Multi-Arch cannot be %q for the architecture all; use foreign", p.MultiArch)
	}
	if oneLine(p.Maintainer) == "" {
		refuse("the maintainer %q is empty; give one as NAME <ADDRESS>", p.Maintainer)
	}
	if oneLine(p.Summary) == "" {
		refuse("the summary %q is empty; describe the package in one line", p.Summary)
	}
	for _, file := range p.Files {
		// dpkg keeps its lists of files by the line, and trims those of conffiles.
		if strings.Contains(file.Path, "\n") || isConffile(file) && file.Path != strings.TrimSpace(file.Path) {
			refuse("dpkg cannot track the path %q; rename the file", "/"+file.Path)
		}
	}
	return errors.Join(problems...)
}

func checkName(name string) error {
	if !legalName.MatchString(name) {
		return fmt.Errorf("%q is not a Debian package name; use two or more of a-z 0-9 + . - and start with a letter or digit", name)
	}
	return nil
}

func checkVersion(version string) error {
	if !legalVersion.MatchString(version) {
		return fmt.Errorf("%q is not a Debian version; start with a digit and use only letters, digits and . + ~ -", version)
	}
	return nil
}

func checkTime(t time.Time) error {
	if t.Unix() < 0 || t.Year() > 9999 {
		return fmt.Errorf("a package cannot be dated %s; set SOURCE_DATE_EPOCH to the seconds since 1970", t.UTC().Format(time.DateOnly))
	}
	return nil
}

// checkLine refuses a value that would end its field and start another.
func checkLine(label, value string) error {
	if strings.ContainsFunc(value, unicode.IsControl) || !utf8.ValidString(value) {
		return fmt.Errorf("%s cannot be %q; write it as one line of UTF-8 text", label, value)
	}
	return nil
}
