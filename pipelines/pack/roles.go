package pack

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// file is an installed file and its purpose.
type file struct {
	cache.Entry
	info binary.Info
	role stacks.Role
	// leadsTo is the path of the file that a link of this build leads to, or else its own.
	leadsTo string
	// library is the SONAME of the public library that it is, or is a name of.
	library string
	level   stacks.Level // of a library in a glibc-hwcaps folder
}

// flavour is a build that users choose instead of another of the same unit.
type flavour struct {
	group string
	level stacks.Level
	gfx   []gfx.Target
	files []file
	debug map[string]cache.Entry // by build ID
}

const hwcaps = "glibc-hwcaps"

// sortFiles gives each build's files their roles.
func (j *unitJob) sortFiles() error {
	for _, b := range j.builds {
		files, err := j.classify(b)
		if err != nil {
			return err
		}
		f := &flavour{group: b.Cell.Flavour(), level: b.Cell.CPU, gfx: b.Cell.GFX, files: files, debug: map[string]cache.Entry{}}
		if f.gfx == nil {
			f.gfx = j.Stack.Targets.GFX
		}
		// The loader chooses among x86 levels by itself, but only for libraries.
		if leveled := inHwcaps(b.Cell, files); !j.isConda() && f.level.X86() != 0 && len(leveled) > 0 {
			f = j.flavours[slices.IndexFunc(j.flavours, func(base *flavour) bool { return base.group == f.group })]
			f.files = append(f.files, leveled...)
		} else {
			j.flavours = append(j.flavours, f)
		}
		for _, entry := range b.Debug {
			f.debug[strings.ReplaceAll(strings.TrimSuffix(entry.Path, ".debug"), "/", "")] = entry
		}
	}
	return nil
}

func inHwcaps(cell *stacks.Cell, files []file) []file {
	var moved []file
	for _, f := range files {
		if dir := cell.Dirs.Lib[1:]; f.library != "" && f.role == stacks.Library && path.Dir(f.Path) == dir {
			dir = path.Join(dir, hwcaps, string(cell.CPU))
			f.Path, f.leadsTo, f.level = path.Join(dir, path.Base(f.Path)), path.Join(dir, path.Base(f.leadsTo)), cell.CPU
			if f.Kind == cache.Symlink {
				f.Target = path.Base(f.leadsTo)
			}
			moved = append(moved, f)
		}
	}
	return moved
}

func (j *unitJob) classify(b Built) ([]file, error) {
	tree, err := j.installed(b)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, entry := range tree {
		f := file{Entry: entry, leadsTo: entry.Path}
		target := entry
		if resolved, found := tree.Resolve(entry.Path); found {
			target, f.leadsTo = resolved, resolved.Path
		}
		info, err := j.info(target)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stacks.Shown(target.Path), err)
		}
		if entry.Kind == cache.File {
			f.info = info
		}
		f.role = j.roleOf(b.Cell.Dirs, entry, target, info)
		if info.Kind == binary.Library && path.Dir(entry.Path) == b.Cell.Dirs.Lib[1:] {
			f.library = info.SONAME
		}
		if f.info.Kind == binary.Library && f.info.Interpreter == "" && !j.isConda() {
			if f.Blob, err = j.withMode(entry.Blob, false); err != nil { // Policy 8.1
				return nil, err
			}
		}
		files = append(files, f)
	}
	return addSonameLinks(files, tree), nil
}

// addSonameLinks adds the links that ldconfig would make, and no purge would remove.
func addSonameLinks(files []file, tree cache.Tree) []file {
	added := map[string]bool{}
	for _, f := range files {
		link := path.Join(path.Dir(f.Path), f.library)
		if _, present := tree.Lookup(link); f.library != "" && f.Kind == cache.File && !strings.Contains(f.library, "/") && !present && !added[link] {
			added[link] = true
			entry := cache.Entry{Path: link, Kind: cache.Symlink, Target: path.Base(f.Path)}
			files = append(files, file{Entry: entry, role: f.role, leadsTo: f.Path, library: f.library})
		}
	}
	return files
}

func (p *Packer) withMode(blob cache.Blob, executable bool) (cache.Blob, error) {
	changed := blob
	if changed.Executable = executable; p.Store.Has(changed) {
		return changed, nil
	}
	content, err := p.Store.Open(blob)
	if err != nil {
		return blob, err
	}
	defer content.Close()
	return p.Store.Add(content, executable)
}

// installed returns a build's files, less the folders that it was given empty.
func (j *unitJob) installed(b Built) (cache.Tree, error) {
	dirs := b.Cell.Dirs
	tree := b.Files.Filter(func(e cache.Entry) bool {
		given := func(dir string) bool { return isIn(dir[1:], "/"+e.Path) }
		return e.Kind != cache.EmptyDir || !j.isConda() && !slices.ContainsFunc(dirs.All(), given)
	})
	if len(tree) == 0 {
		return nil, errors.New("the build installed nothing. Install below $DESTDIR, as in \"$DESTDIR$BINDIR\"; in CMake, add install() rules")
	}
	allowed := []string{dirs.Prefix}
	if !j.isConda() {
		allowed = append(allowed, "/etc", "/var", "/usr/share", "/usr/lib/udev", "/usr/lib/systemd")
	}
	for _, entry := range tree {
		if !isIn(entry.Path, allowed...) || isIn(entry.Path, "/usr/local") {
			return nil, fmt.Errorf("the build installed /%s, which is outside the %s layout. Take the folders from $PREFIX, $BINDIR, $LIBDIR and their like, or from CMake's GNUInstallDirs", entry.Path, b.Cell.Layout.Name)
		}
	}
	if j.isConda() {
		return tree, nil
	}
	return deb.Compress(j.Store, tree)
}

// isIn reports whether a path below the root folder is, or is inside, one of some absolute folders.
func isIn(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix("/"+name+"/", dir+"/") })
}

var devExtensions = []string{".a", ".la", ".pc", ".cmake", ".mod", ".smod", ".m4"}

// roleOf takes the description's word first, then the file's content, then its place.
func (j *unitJob) roleOf(dirs stacks.Dirs, entry, target cache.Entry, info binary.Info) stacks.Role {
	for _, role := range stacks.Roles {
		if stacks.MatchFile(j.Component.Packages[role].Files, entry.Path) {
			return role
		}
	}
	name := path.Base(entry.Path)
	switch {
	case info.IsLooseDeviceCode() || isIn(entry.Path, dirs.GPU) && info.Arch == "":
		return stacks.GPUData
	case isIn(entry.Path, dirs.Bin, dirs.Prefix+"/sbin", dirs.Prefix+"/libexec"), info.Kind == binary.Program:
		return stacks.Program
	case info.Kind == binary.Library && entry.Path != target.Path && strings.HasSuffix(name, ".so") && info.SONAME != "" && name != info.SONAME:
		return stacks.Dev
	case info.Kind == binary.Library:
		return stacks.Library
	case isIn(entry.Path, dirs.Include, dirs.Data+"/man/man3"), strings.Contains(entry.Path, "/cmake/"),
		slices.Contains(devExtensions, path.Ext(name)), info.Kind == binary.Object,
		strings.HasSuffix(name, ".so") && "/"+path.Dir(entry.Path) == dirs.Lib: // A linker script.
		return stacks.Dev
	case isIn(entry.Path, dirs.Data+"/man/man1", dirs.Data+"/man/man8", dirs.Data+"/bash-completion"):
		return stacks.Program
	case isIn(entry.Path, dirs.Data+"/doc", dirs.Data+"/man", dirs.Data+"/info", "/usr/share/doc"):
		return stacks.Doc
	}
	return stacks.Data
}
