// Package verify compares rebuilt packages with someone's manifest, and with the
// packages themselves where they are at hand.
package verify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/manifest"
)

// Reference is what a rebuild is compared with.
type Reference struct {
	manifest.Manifest
	// Dir is the manifest's folder. Unless it is Whole, packages may be absent from it.
	Dir   string
	Whole bool
}

// Result is the outcome of a comparison.
type Result struct {
	Identical int `json:"identical"`
	// Unchecked counts the reference's packages that the call has left out.
	Unchecked   int          `json:"unchecked"`
	Differences []Difference `json:"differences"`
}

// Difference is a file of dist that is not as the rebuild's.
type Difference struct {
	Path    string `json:"path"`
	Problem string `json:"problem"`
	// Inputs lists what the two were not both built from.
	Inputs []string `json:"inputs,omitempty"`
	Files  []File   `json:"files,omitempty"`
}

// File is a file that differs between two packages.
type File struct {
	Path     string   `json:"path"`
	Problem  string   `json:"problem"`
	Sections []string `json:"sections,omitempty"`
	// GPUTargets are those whose code differs.
	GPUTargets []string `json:"gpu_targets,omitempty"`
	Cause      string   `json:"likely_cause,omitempty"`
}

// identity is what stays of a package when its content, and so perhaps its name, changes.
func identity(a manifest.Artifact) string {
	return fmt.Sprintf("%q %q %q %q", a.Unit, a.Package, a.CPU, a.GPUGroup)
}

// Compare matches the rebuilt packages, which are in the store, with the reference's.
// In a partial rebuild, units that it lacks count as unchecked.
func Compare(store *cache.Store, reference Reference, rebuilt manifest.Manifest, partial bool) (Result, error) {
	result := Result{Differences: []Difference{}}
	byPath, units := map[string]manifest.Artifact{}, map[string]bool{}
	for _, a := range reference.Artifacts {
		byPath[a.Path], units[a.Unit] = a, true
	}
	twins, rebuiltUnits := map[string]manifest.Artifact{}, map[string]bool{}
	renamed := map[string][]manifest.Artifact{}
	for _, a := range rebuilt.Artifacts {
		rebuiltUnits[a.Unit] = true
		if _, listed := byPath[a.Path]; listed {
			twins[a.Path] = a
		} else if units[a.Unit] {
			renamed[identity(a)] = append(renamed[identity(a)], a)
		}
	}
	for _, theirs := range reference.Artifacts {
		ours, found := twins[theirs.Path]
		if others := renamed[identity(theirs)]; !found && len(others) > 0 {
			ours, found, renamed[identity(theirs)] = others[0], true, others[1:]
		}
		switch {
		case !found && partial && !rebuiltUnits[theirs.Unit]:
			result.Unchecked++
		case !found:
			result.add(theirs.Path, "the rebuild has no such package")
		case ours.SHA256 != theirs.SHA256:
			difference, err := comparePackages(store, reference, rebuilt, theirs, ours)
			if err != nil {
				return result, err
			}
			result.Differences = append(result.Differences, difference)
		case !sameEntry(theirs, ours):
			result.add(theirs.Path, "its bytes are the same, but the manifest says other things of it")
		default:
			result.Identical++
		}
	}
	for _, others := range renamed {
		for _, a := range others {
			result.add(a.Path, "only the rebuild has this package")
		}
	}
	err := reference.checkFolder(&result)
	slices.SortStableFunc(result.Differences, func(a, b Difference) int { return cmp.Compare(a.Path, b.Path) })
	return result, err
}

// sameEntry leaves the origin aside, which an edit may change without changing the package.
func sameEntry(a, b manifest.Artifact) bool {
	a.Origin, b.Origin = manifest.Origin{}, manifest.Origin{}
	return asJSON(a) == asJSON(b)
}

func asJSON[T any](value T) string {
	text, _ := json.Marshal(value) // A manifest holds nothing that could fail.
	return string(text)
}

func (r *Result) add(path, problem string) {
	r.Differences = append(r.Differences, Difference{Path: path, Problem: problem})
}

// maxShown keeps a package in which everything differs to one screen.
const maxShown = 12

// Print writes the result for a person.
func (r Result) Print(w io.Writer) {
	// Names come from someone else's files, and must not steer the terminal.
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	for _, d := range r.Differences {
		line("%s: %s", d.Path, d.Problem)
		for _, input := range d.Inputs {
			line("  likely cause: %s", input)
		}
		for _, file := range d.Files[:min(len(d.Files), maxShown)] {
			line("  %s: %s", file.Path, file.Problem)
			for _, detail := range [][2]string{
				{"ELF sections", strings.Join(file.Sections, " ")}, {"GPU code", strings.Join(file.GPUTargets, " ")}, {"likely cause", file.Cause},
			} {
				if detail[1] != "" {
					line("    %s: %s", detail[0], detail[1])
				}
			}
		}
		if more := len(d.Files) - maxShown; more > 0 {
			line("  and %d more; --json lists all", more)
		}
	}
	summary := english.Plural(r.Identical, "package", "") + " identical, " + english.Plural(len(r.Differences), "difference", "")
	if r.Unchecked > 0 {
		summary += fmt.Sprintf(", %d not checked", r.Unchecked)
	}
	line("%s.", summary)
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
