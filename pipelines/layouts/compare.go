// Package layouts sets the files of one stack under several layouts side by side.
package layouts

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// Outputs returns a fat output for each named layout, or for all that the stack knows.
func Outputs(s *stacks.Stack, names []string) ([]*stacks.Output, error) {
	if len(names) == 0 {
		names = s.LayoutNames()
	}
	var outputs []*stacks.Output
	for _, name := range names {
		layout := s.Layout(name)
		if layout == nil {
			return nil, fmt.Errorf("no layout is called %q. %s", name, stacks.Suggest(name, s.LayoutNames()))
		}
		output := stacks.Output{Format: stacks.Deb}
		if layout.Base == stacks.BaseConda {
			output.Format = stacks.Conda
		}
		// The stack's own output knows where outside libraries come from.
		if i := slices.IndexFunc(s.Outputs, func(o *stacks.Output) bool { return o.Format == output.Format }); i >= 0 {
			output = *s.Outputs[i]
		}
		output.Name, output.Layout, output.Groups = layout.Name, layout, []*stacks.GPUGroup{{GFX: s.Targets.GFX}}
		if !slices.ContainsFunc(outputs, func(o *stacks.Output) bool { return o.Layout == layout }) {
			outputs = append(outputs, &output)
		}
	}
	return outputs, nil
}

// OfOneArch keeps the units of the preferred arch or, if there are none, of another.
func OfOneArch(units []*stacks.Unit, preferred stacks.Arch) []*stacks.Unit {
	arch := stacks.All
	for _, u := range units {
		if arch == stacks.All || u.Arch == preferred {
			arch = u.Arch
		}
	}
	return slices.DeleteFunc(slices.Clone(units), func(u *stacks.Unit) bool { return u.Arch != arch && u.Arch != stacks.All })
}

// Table has a column for each layout and a row for each file.
type Table struct {
	Stack, Version string
	Arch           stacks.Arch
	Layouts        []*stacks.Layout
	Rows           []Row
}

// Row is one file. Its places are in the order of the layouts, and empty where one lacks it.
type Row struct {
	Component, Name string
	Role            stacks.Role
	Places          []Place
}

// Place is where a layout has a file.
type Place struct{ Dir, Package string }

// Compare lines up the files of some units' packages, but for debug symbols,
// bundled libraries and each package's own copyright and changelog.
func Compare(s *stacks.Stack, units []*stacks.Unit, m manifest.Manifest) Table {
	table := Table{Stack: m.Stack, Version: m.Version, Arch: stacks.All}
	for _, u := range units {
		if !slices.Contains(table.Layouts, u.Output.Layout) {
			table.Layouts = append(table.Layouts, u.Output.Layout)
		}
		if u.Arch != stacks.All {
			table.Arch = u.Arch
		}
	}
	rows := map[string]Row{}
	for _, a := range m.Artifacts {
		column := slices.IndexFunc(table.Layouts, func(l *stacks.Layout) bool { return l.Name == a.Layout })
		if a.Role == stacks.Debug || a.Role == stacks.Bundle {
			continue
		}
		dirs, shownPrefix := s.Dirs(table.Layouts[column], a.Arch), "/"
		if a.Format == stacks.Conda {
			dirs, shownPrefix = dirs.At("$CONDA_PREFIX"), "$CONDA_PREFIX"
		}
		for _, f := range a.Files {
			if isPaperwork(a.Package, f.Path) {
				continue
			}
			name := path.Join(shownPrefix, f.Path)
			key := strings.Join([]string{cmp.Or(a.Component, "~"), string(f.Role), placeInLayout(dirs, name)}, "\x00")
			if _, seen := rows[key]; !seen {
				rows[key] = Row{cmp.Or(a.Component, "set-up"), path.Base(name), f.Role, make([]Place, len(table.Layouts))}
			}
			if place := &rows[key].Places[column]; place.Dir == "" {
				*place = Place{path.Dir(name), a.Package}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		table.Rows = append(table.Rows, rows[key])
	}
	return table
}

func isPaperwork(pkg, name string) bool {
	return slices.Contains([]string{"doc/" + pkg + "/copyright", "doc/" + pkg + "/changelog.Debian.gz", "lintian/overrides/" + pkg}, strings.TrimPrefix(name, "/usr/share/"))
}

// placeInLayout spells a path so that it is the same under every layout. Files
// outside the layout's folders, such as forwarders, go by their names.
func placeInLayout(dirs stacks.Dirs, name string) string {
	name = strings.TrimSuffix(name, ".gz") // Debian compresses manuals.
	for i, dir := range []string{dirs.GPU, dirs.Bin, dirs.Lib, dirs.Include, dirs.Data, dirs.Prefix} {
		if rest, inside := strings.CutPrefix(name, dir+"/"); inside {
			return fmt.Sprint(i, "/", rest)
		}
	}
	return "outside/" + path.Base(path.Dir(name)) + "/" + path.Base(name)
}
