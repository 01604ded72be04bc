package pack

import (
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// checkReach finds what is packaged but would not be found: a library of the stack
// that is on none of its user's search paths, and the missing target of a link.
func (j *unitJob) checkReach() error {
	present, libraries := map[string]bool{}, map[string]bool{}
	add := func(shown, soname string) {
		for ; shown != "." && shown != "/" && !present[shown]; shown = path.Dir(shown) {
			present[shown] = true
		}
		libraries[soname] = true
	}
	for _, p := range j.parts {
		for _, f := range p.files {
			add(stacks.Shown(f.Path), f.info.SONAME)
		}
	}
	for _, dep := range j.deps {
		for _, pkg := range dep.Packages {
			for _, f := range pkg.Files {
				add(f.Path, f.SONAME)
			}
		}
	}
	dirs := j.Cells[0].Dirs
	for _, soname := range stacks.Texts(j.Output.Bundle) {
		add(path.Join(j.Stack.BundleDir(), soname), soname)
	}

	for _, p := range j.parts {
		for _, f := range p.files {
			// The selector gives a tuning candidate its search path.
			if p.role == stacks.Debug || j.Component.Tuning != nil && strings.Contains(f.Path, "/"+j.Component.TuningDir()+"/") {
				continue
			}
			name := stacks.Shown(f.Path)
			if f.Kind == cache.Symlink {
				target := f.Target
				if !path.IsAbs(target) {
					target = path.Join("/", path.Dir(f.Path), target)
				}
				// Elsewhere it may be the file of a package that the lock knows nothing of.
				_, debians := j.debian.File(target)
				if shown := stacks.Shown(target[1:]); path.Dir(shown) == path.Dir(name) && !present[shown] && !debians {
					j.findings.Add(stacks.AuditNeeded, name, "is a link to %s, which is not installed. Install that, or correct the link.", f.Target)
				}
			}
			searched := searchPath(f, dirs, j.isConda())
			for _, soname := range f.info.Needed {
				has := func(dir string) bool { return present[stacks.Shown(path.Join(dir, soname)[1:])] }
				if libraries[soname] && !slices.ContainsFunc(searched, has) {
					j.findings.Add(stacks.AuditNeeded, name, "needs %s, which the stack ships but the loader would not find with the run path %q. "+
						"Link with $LDFLAGS, and for a library outside $LIBDIR add -Wl,-rpath,'$ORIGIN/…' in single quotes.", soname, strings.Join(f.info.RunPaths, ":"))
				}
			}
		}
	}
	return nil
}

// searchPath returns the stack's absolute folders in which the loader looks for what a file needs.
func searchPath(f file, dirs stacks.Dirs, isConda bool) []string {
	origin := "/" + path.Dir(f.Path)
	var searched []string
	for _, entry := range f.info.RunPaths {
		searched = append(searched, path.Join("/", strings.NewReplacer("$ORIGIN", origin, "${ORIGIN}", origin).Replace(entry)))
	}
	if isConda {
		return searched
	}
	return append(searched, dirs.Lib, "/usr/lib")
}
