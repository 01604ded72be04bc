package inspect

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"example.org/stackbuild/pipelines/binary"
)

// Print writes the report for people.
func (r Report) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(label string, values ...string) {
		if text := strings.Join(values, ", "); strings.TrimSpace(text) != "" {
			fmt.Fprintf(table, "%s\t%s\n", label, printable(text))
		}
	}
	if r.Package != "" {
		row("package", r.Package+" "+r.Version, r.Format, r.Arch)
		row("depends", r.Depends...)
		row("needs", r.Needed...)
		for _, target := range r.GPUTargets {
			row(target.String(), humanize.IBytes(uint64(r.GPUBytes[target])))
		}
	}
	for _, f := range r.Files {
		if r.Package != "" {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, printable(f.Path))
		row("  kind", string(f.Kind), humanize.IBytes(uint64(f.Size)))
		row("  arch", f.Arch)
		row("  soname", f.SONAME)
		row("  needs", f.Needed...)
		row("  run path", strings.Join(f.RunPaths, ":"))
		for _, target := range f.GPUTargets {
			having := slices.DeleteFunc(slices.Clone(f.Bundles), func(b binary.Bundle) bool {
				return !slices.ContainsFunc(b.Codes, func(c binary.Code) bool { return c.Target == target })
			})
			size := humanize.IBytes(uint64(f.GPUBytes[target]))
			if len(f.Bundles) > 1 {
				size += fmt.Sprintf(" in %d of %d bundles", len(having), len(f.Bundles))
			}
			row("  "+target.String(), size)
		}
	}
	return table.Flush()
}

// printable keeps a stranger's text from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
