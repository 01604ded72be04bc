package stacks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// Problems are the faults of a description, each with its place. As an error it
// means that the description is wrong, not that a build failed.
type Problems struct {
	files       map[string]*hcl.File
	diagnostics hcl.Diagnostics
	seen        map[string]bool
}

// NewProblems starts a list for faults that only show once the toolchain or the
// sources are known.
func (s *Stack) NewProblems() *Problems { return &Problems{files: s.problems.files} }

// Problem returns a single fault as an error.
func (s *Stack) Problem(at hcl.Range, summary, detail string, args ...any) error {
	problems := s.NewProblems()
	problems.Add(at, summary, detail, args...)
	return problems
}

// Add records a fault. The detail ends with the cure.
func (p *Problems) Add(at hcl.Range, summary, detail string, args ...any) {
	p.extend(hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at}})
}

// Absorb adds the faults that an error holds. Any other error is returned.
func (p *Problems) Absorb(err error) error {
	if other, ok := errors.AsType[*Problems](err); ok {
		p.extend(other.diagnostics)
		return nil
	}
	return err
}

// First returns the first fault on one line.
func (p *Problems) First() string { return p.diagnostics[0].Error() }

// extend skips repeats, since a block is evaluated once for each target.
func (p *Problems) extend(diagnostics hcl.Diagnostics) {
	for _, d := range diagnostics {
		if d.Subject == nil {
			d.Subject = &hcl.Range{}
		}
		if p.seen == nil {
			p.seen = map[string]bool{}
		}
		if text := d.Error(); !p.seen[text] {
			p.seen[text] = true
			p.diagnostics = append(p.diagnostics, d)
		}
	}
}

// Err returns the list as an error, or nil if it is empty.
func (p *Problems) Err() error {
	if len(p.diagnostics) == 0 {
		return nil
	}
	return p
}

func (p *Problems) Error() string { return p.diagnostics.Error() }

// Print shows every fault with its source line, in the order of the files.
func (p *Problems) Print(w io.Writer, color bool) error {
	slices.SortStableFunc(p.diagnostics, func(a, b *hcl.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Subject.Filename, b.Subject.Filename), cmp.Compare(a.Subject.Start.Byte, b.Subject.Start.Byte))
	})
	return hcl.NewDiagnosticTextWriter(w, p.files, 0, color).WriteDiagnostics(p.diagnostics)
}

// Suggest returns a sentence that offers the nearest choice, or else lists them.
func Suggest[T ~string](given string, choices []T) string {
	best, bestDistance := T(""), max(2, len(given)/3)+1
	for _, choice := range choices {
		d := levenshtein.Distance(strings.ToLower(given), string(choice), nil)
		if strings.HasPrefix(string(choice), given+"_") {
			d = 1
		}
		if d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	const mostListed = 30
	switch {
	case best != "":
		return fmt.Sprintf("Did you mean %q?", best)
	case len(choices) == 0:
		return "There is none to choose from."
	case len(choices) > mostListed:
		return "Check the spelling."
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "The choices are: " + strings.Join(names, ", ") + "."
}

// vocabulary is a closed set of words, with the other ways in which people spell them.
type vocabulary[T ~string] struct {
	what    string
	values  []T
	aliases map[string]T
}

func (v vocabulary[T]) parse(text string) (T, error) {
	plain := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "_", "-")
	if slices.Contains(v.values, T(plain)) {
		return T(plain), nil
	}
	if value, ok := v.aliases[plain]; ok {
		return value, nil
	}
	return "", fmt.Errorf("%q is not a known %s. %s", text, v.what, Suggest(plain, v.values))
}

// sentence makes an error's text fit for a diagnostic's detail.
func sentence(err error) string {
	text := err.Error()
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	return text
}
