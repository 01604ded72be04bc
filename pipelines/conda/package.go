// Package conda writes and reads .conda packages, and writes the channel that
// serves them, as CEPs 26 and 33 to 36 describe. It knows the formats only:
// callers decide what a package holds and depends on.
package conda

import (
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.org/stackbuild/cache"
)

// Package is everything that determines the bytes of one .conda.
type Package struct {
	Name, Version, Build string
	BuildNumber          int
	Subdir               string

	Depends, Constrains, TrackFeatures []string
	RunExports                         []string // weak ones

	License, Summary, Description, Homepage string
	Licenses                                cache.Tree // for info/licenses

	// Placeholder is the prefix that the files were built for. Installers replace it.
	Placeholder string
	// Files are relative to the prefix. Empty folders are left out: conda installs none.
	Files cache.Tree
	Time  time.Time
}

const noarch = "noarch"

// Subdir returns the folder of a channel that serves a Debian architecture.
func Subdir(arch string) string {
	switch arch {
	case "all":
		return noarch
	case "amd64":
		return "linux-64"
	case "arm64":
		return "linux-aarch64"
	case "ppc64el":
		return "linux-ppc64le"
	}
	return "linux-" + arch
}

// Path returns the package's place in a channel.
func (p Package) Path() string { return p.Subdir + "/" + p.stem() + ".conda" }

func (p Package) stem() string { return p.Name + "-" + p.Version + "-" + p.Build }

const (
	maxIdentifier = 64
	segments      = `[a-z0-9]+([._][a-z0-9]+)*`
)

var (
	legalName    = regexp.MustCompile(`^_?[a-z0-9]+([._-][a-z0-9]+)*[._-]?$`)
	legalVersion = regexp.MustCompile(`^([0-9]+!)?` + segments + `_?(\+` + segments + `)?$`)
	legalBuild   = regexp.MustCompile(`^[A-Za-z0-9_.+]+$`)
	legalSubdir  = regexp.MustCompile(`^(noarch|[a-z0-9]+-[a-z0-9]+)$`)
	legalFeature = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	number       = regexp.MustCompile(`[0-9]+`)
)

func (p Package) check() error {
	var problems []error
	identifier := func(what, value string, legal *regexp.Regexp, cure string) {
		if !legal.MatchString(value) {
			problems = append(problems, fmt.Errorf("%q is not a conda %s; use %s", value, what, cure))
		} else if len(value) > maxIdentifier {
			problems = append(problems, fmt.Errorf("the %s %q is too long for conda; shorten it to %d characters", what, value, maxIdentifier))
		}
	}
	identifier("package name", p.Name, legalName, "a-z and 0-9, with a single . _ or - between words")
	identifier("version", p.Version, legalVersion, "a-z and 0-9, with a single . or _ between parts")
	identifier("build string", p.Build, legalBuild, "letters, digits and . _ +")
	identifier("subdir", p.Subdir, legalSubdir, "one such as linux-64 or noarch")
	for _, feature := range p.TrackFeatures {
		identifier("feature", feature, legalFeature, "letters, digits and . _ -")
	}
	for _, digits := range number.FindAllString(p.Version, -1) {
		if _, err := strconv.ParseInt(digits, 10, 32); err != nil {
			problems = append(problems, fmt.Errorf("the version %q holds a number above %d; divide it with a dot", p.Version, math.MaxInt32))
		}
	}
	if p.BuildNumber < 0 {
		problems = append(problems, fmt.Errorf("the build number is %d; use 0 or more", p.BuildNumber))
	}
	if p.Time.Unix() < 0 {
		problems = append(problems, errors.New("a package cannot be dated before 1970; set SOURCE_DATE_EPOCH to the seconds since then"))
	}
	if p.Placeholder != "" && (!path.IsAbs(p.Placeholder) || path.Clean(p.Placeholder) != p.Placeholder || p.Placeholder == "/") {
		problems = append(problems, fmt.Errorf("the build prefix cannot be %q; use an absolute folder with no slash at its end", p.Placeholder))
	}
	for _, file := range p.Files {
		if top, _, _ := strings.Cut(file.Path, "/"); top == "info" || top == "conda-meta" {
			problems = append(problems, fmt.Errorf("conda keeps %s/ for itself; install %s elsewhere, such as below share/", top, file.Path))
		} else if strings.ToValidUTF8(file.Path, "") != file.Path {
			problems = append(problems, fmt.Errorf("conda cannot list the path %q; rename the file in UTF-8", file.Path))
		}
	}
	return errors.Join(problems...)
}
