// Package starter writes a first description for a project that has none. It reads
// build files as text and runs nothing, so all that it finds is a guess.
package starter

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"example.org/stackbuild/stacks"
)

// System is the program that builds a project.
type System string

// The systems.
const (
	CMake System = "cmake"
	Meson System = "meson"
	Make  System = "make"
)

// Systems are in the order of preference, since a Makefile beside another build file is often a wrapper.
var Systems = []System{CMake, Meson, Make}

var mainFiles = map[System][]string{CMake: {"CMakeLists.txt"}, Meson: {"meson.build"}, Make: {"GNUmakefile", "makefile", "Makefile"}}

// Hints are what is known of a project apart from its files. Only Arch is required.
type Hints struct {
	System                  System
	Folder, Tag, Maintainer string
	Arch                    []stacks.Arch
}

// Project is what a description is written from.
type Project struct {
	Hints
	Name, Version, Summary, License string
	Languages                       []stacks.Language
	Tools, Libraries                []string
	// Kernels is set if what it installs has GPU code.
	Kernels bool
	// Notes say what a person should check.
	Notes []string

	// main is the top build file, and rules all of them, without comments.
	main, rules string
}

// Detect looks at a project's folder.
func Detect(dir fs.FS, hints Hints) (*Project, error) {
	p := &Project{Hints: hints}
	if err := p.findSystem(dir); err != nil {
		return nil, err
	}
	if err := p.scan(dir); err != nil {
		return nil, err
	}
	p.identify(dir)
	p.findLicense(dir)
	p.findNeeds()
	if p.System != Make && !installRule.MatchString(p.rules) {
		p.note("no build file installs anything, so there will be nothing to package; add install rules")
	}
	return p, nil
}

var installRule = regexp.MustCompile(`(?i)install\w*\s*[(:]`)

func (p *Project) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Project) findSystem(dir fs.FS) error {
	var tried []string
	for _, system := range Systems {
		if p.System != "" && p.System != system {
			continue
		}
		for _, name := range mainFiles[system] {
			text, err := fs.ReadFile(dir, name)
			if tried = append(tried, name); !errors.Is(err, fs.ErrNotExist) {
				p.System, p.main = system, uncommented(string(text))
				return err
			}
		}
	}
	return fmt.Errorf("it has none of %s; run init at the top of a project", strings.Join(tried, ", "))
}

var comment = regexp.MustCompile(`(?m)(^|[ \t])#.*|\r`)

func uncommented(text string) string { return comment.ReplaceAllString(text, "") }

// declarations find a project's own words for itself. The first group is the value.
var declarations = map[System]struct{ name, version, summary string }{
	CMake: {
		`(?i)\bproject\s*\(\s*"?([\w.+-]+)["\s)]`,
		`(?i)\bproject\s*\([^)]*?\bVERSION\s+"?([\w.+-]+)`,
		`(?i)\bproject\s*\([^)]*?\bDESCRIPTION\s+"([^"$]+)"`,
	},
	Meson: {name: `\bproject\s*\(\s*'([^']+)'`, version: `\bproject\s*\([^)]*?\bversion\s*:\s*'([^']+)'`},
	Make:  {name: `(?m)^(?:NAME|PROJECT|PACKAGE)[ \t]*[:?]?=[ \t]*([\w.+-]+)[ \t]*$`, version: `(?m)^VERSION[ \t]*[:?]?=[ \t]*(\S+)`},
}

func firstGroup(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); len(match) > 1 {
		return match[1]
	}
	return ""
}

func (p *Project) identify(dir fs.FS) {
	declared := declarations[p.System]
	folderName, folderVersion := p.Folder, ""
	if match := releaseFolder.FindStringSubmatch(p.Folder); match != nil {
		folderName, folderVersion = match[1], match[2]
	}
	p.Name = cmp.Or(legalName(firstGroup(declared.name, p.main)), legalName(folderName), "project")
	p.Summary = cmp.Or(strings.Join(strings.Fields(firstGroup(declared.summary, p.main)), " "), "Programs and libraries of "+p.Name)

	file, _ := fs.ReadFile(dir, "VERSION") // Most projects have none.
	versions := []string{firstGroup(declared.version, p.main), string(file), firstGroup(`(\d+\.\d.*)`, p.Tag), folderVersion}
	for _, text := range slices.Backward(versions) {
		if version, err := stacks.ParseVersion(text); err == nil {
			p.Version = version.String()
		}
	}
	if p.Version == "" {
		p.Version = "0.1.0"
		p.note("no version was found; set version")
	}
	if !maintainer.MatchString(p.Maintainer) {
		p.Maintainer = p.Name + " maintainers <maintainers@example.org>"
		p.note("git has no user.name and user.email; set maintainer")
	}
}

var (
	maintainer = regexp.MustCompile(`^[^<>\n]+ <[^<>@\s]+@[^<>@\s]+>$`)
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
)

// legalName returns a name that both formats take, or "".
func legalName(text string) string {
	const shortest, longest = 2, 40
	name := notInName.ReplaceAllString(strings.ReplaceAll(strings.ToLower(text), "++", "xx"), "-")
	if name = strings.Trim(name[:min(len(name), longest)], "-"); len(name) < shortest {
		return ""
	}
	return name
}

// releaseFolder matches what a release's archive unpacks to.
var releaseFolder = regexp.MustCompile(`^(.+)[-_]v?(\d+(?:\.\d+)+)$`)
