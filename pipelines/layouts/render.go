package layouts

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"text/tabwriter"
)

const gap = 2

// Print writes the table. Columns that do not fit into a width above 0 go into a further one.
func (t Table) Print(w io.Writer, width int) error {
	lines := [][]string{{fmt.Sprintf("%s %s, %s", t.Stack, t.Version, t.Arch)}}
	for _, layout := range t.Layouts {
		lines[0] = append(lines[0], layout.Name)
	}
	for _, row := range t.Rows {
		line := []string{row.Component + ": " + row.Name}
		for _, place := range row.Places {
			line = append(line, cmp.Or(place.Dir, "-"))
		}
		lines = append(lines, line)
	}
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], len(cell))
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, gap, ' ', 0)
	for start, end := 1, 1; start < len(widths); start = end {
		for used := widths[0]; end < len(widths) && (end == start || width <= 0 || used+gap+widths[end] <= width); end++ {
			used += gap + widths[end]
		}
		if start > 1 {
			fmt.Fprintln(table)
		}
		for _, line := range lines {
			fmt.Fprint(table, line[0])
			for _, cell := range line[start:end] {
				fmt.Fprint(table, "\t", cell)
			}
			fmt.Fprintln(table)
		}
	}
	return table.Flush()
}

//go:embed page.html
var page string

// WritePage writes a page that needs no other file.
func (t Table) WritePage(w io.Writer) error {
	return template.Must(template.New("page").Parse(page)).Execute(w, t)
}
