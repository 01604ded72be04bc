// Package audit checks finished packages for the faults that leave a build green
// and its packages wrong.
package audit

import (
	"fmt"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// File is a file of a package, with its path below the root folder.
type File struct {
	cache.Entry
	Info binary.Info
	// Shown is its path in messages.
	Shown string
}

// Subject is all that one build of a component ships.
type Subject struct {
	Component *stacks.Component
	Arch      stacks.Arch
	// GFX is what each piece of device code must be compiled for.
	GFX   []gfx.Target
	Files []File
}

// Finding is a fault. Its message ends with the cure.
type Finding struct {
	Audit   stacks.Audit
	File    string // empty for a fault of the whole component
	Message string
}

// Findings fail a build.
type Findings []Finding

// Add records a fault.
func (f *Findings) Add(audit stacks.Audit, file, format string, args ...any) {
	*f = append(*f, Finding{audit, file, fmt.Sprintf(format, args...)})
}

// mostShown keeps one fault that is in every file from burying the others.
const mostShown = 20

func (f Findings) Error() string {
	var lines []string
	for _, finding := range f[:min(len(f), mostShown)] {
		lines = append(lines, fmt.Sprintf("audit %q: %s", finding.Audit, strings.TrimSpace(finding.File+" "+finding.Message)))
	}
	if len(f) > mostShown {
		lines = append(lines, fmt.Sprintf("and %d more", len(f)-mostShown))
	}
	return strings.Join(lines, "\n") + "\n" +
		fmt.Sprintf(`If a file is right as it is, add to the component: waive %q { files = ["…"], reason = "…" }`, f[0].Audit)
}

// Unwaived returns, as an error, the findings that the component does not excuse.
func (f Findings) Unwaived(c *stacks.Component) error {
	var left Findings
	seen := map[Finding]bool{}
	for _, finding := range f {
		excuses := func(w stacks.Waiver) bool {
			return w.Audit == finding.Audit && (finding.File != "" && stacks.MatchFile(w.Files, finding.File) || slices.Contains(w.Files, "**"))
		}
		if !seen[finding] && !slices.ContainsFunc(c.Waivers, excuses) {
			seen[finding], left = true, append(left, finding)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return left
}

// Check runs every audit that needs only the files.
func Check(store *cache.Store, s Subject) (findings Findings, warnings []string, err error) {
	for _, file := range s.Files {
		findings.checkArch(s, file)
		findings.checkRunPaths(file)
		if err := findings.checkBuildPaths(store, file); err != nil {
			return nil, nil, err
		}
		if warning := sizeWarning(file); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	findings.checkDeviceCode(s)
	return findings, warnings, nil
}

func (f *Findings) checkArch(s Subject, file File) {
	check := func(name, arch string) {
		switch {
		case arch == "" || arch == string(s.Arch):
		case s.Arch == stacks.All:
			f.Add(stacks.AuditArch, file.Shown, `%sis %s code, but the component has arch = "all". Remove that line, or do not install the file.`, name, arch)
		default:
			f.Add(stacks.AuditArch, file.Shown, "%sis %s code in a package for %s. The build called another compiler than the target's: use $CC, $CXX, $FC or $HIPCXX.", name, arch, s.Arch)
		}
	}
	if file.Info.Kind != binary.Archive {
		check("", file.Info.Arch)
	}
	for _, member := range file.Info.Members {
		check("has a member "+member.Name+" that ", member.Info.Arch)
	}
}
