package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/stackbuild/stacks"
)

// places are the paths around a stack that bear on its local sources. All are
// absolute, with no link among their parents.
type places struct {
	stackDir string
	excluded []string
}

func findPlaces(stack *stacks.Stack, skip []string) places {
	// What the description says reaches each step's key by itself. As part of a
	// source, any edit of it would rebuild that component.
	paths := slices.Concat(stack.Files, []string{stack.LockPath()}, skip)
	found := places{stackDir: realPath(filepath.Dir(stack.File))}
	for _, path := range paths {
		// If it is a link, both the link and what it leads to stay out.
		found.excluded = append(found.excluded, realPath(path), filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
	}
	return found
}

// excludedFrom returns the excluded paths that lie in dir, relative to it.
func (p places) excludedFrom(dir string) map[string]bool {
	excluded := map[string]bool{}
	for _, path := range p.excluded {
		if below, inside := relativeTo(dir, path); inside {
			excluded[below] = true
		}
	}
	return excluded
}

// ignoreTop returns the outermost folder whose .gitignore applies to dir: the root
// of its repository. In a copy without .git, the nearest folder that holds both
// dir and the stack stands in for that.
func (p places) ignoreTop(dir string) string {
	for top := dir; top != "/"; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	home, _ := os.UserHomeDir() // Without one there is no global file to avoid.
	top := dir
	for top != filepath.Dir(top) && !holds(top, p.stackDir) {
		parent := filepath.Dir(top)
		// A .gitignore in the home folder is, by custom, the user's global one.
		if parent == home && parent != p.stackDir {
			break
		}
		top = parent
	}
	return top
}

func holds(dir, path string) bool {
	_, inside := relativeTo(dir, path)
	return inside || dir == path
}

// relativeTo reports whether path lies strictly inside dir. Both are clean and absolute.
func relativeTo(dir, path string) (below string, inside bool) {
	below, inside = strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/")
	return below, inside && below != ""
}

// realPath makes a path absolute and resolves the links in as much of it as exists.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
