package toolchains

import (
	"maps"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// mergedDirs are links into /usr.
var mergedDirs = []string{"bin", "lib", "lib64", "sbin"}

// ldconfigPackage is needed for the target too: each arch's ldconfig reads only its own libraries.
const ldconfigPackage = "libc-bin"

// Ldconfig returns the program that writes the loader's cache for a target.
func (s *Set) Ldconfig(target stacks.Arch) string {
	if target == s.machine {
		return "/usr/sbin/ldconfig"
	}
	return path.Join("/usr/lib", target.Triplet(), "ldconfig")
}

// systemFiles stand in for what package scripts and a container runtime write.
var systemFiles = map[string]string{
	"etc/passwd":        "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n",
	"etc/group":         "root:x:0:\nnogroup:x:65534:\n",
	"etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}

func mergeUsr(files cache.Tree) (cache.Tree, error) {
	var entries []cache.Entry
	for _, entry := range files {
		top, _, inside := strings.Cut(entry.Path, "/")
		if slices.Contains(mergedDirs, top) {
			if _, alsoInUsr := files.Lookup("usr/" + entry.Path); !inside || alsoInUsr {
				continue
			}
			entry.Path = "usr/" + entry.Path
		}
		entries = append(entries, entry)
	}
	return cache.NewTree(entries)
}

// assemble returns the layer of a root's members from first on, set up as their
// install scripts would have left them.
func (s *Set) assemble(root *Root, first int) (cache.Tree, error) {
	contents, err := s.unpackAll(root.toolchain, root.members)
	if err != nil {
		return nil, err
	}
	var below, native, foreign []cache.Entry
	links := map[string]debian.Alternative{}
	for i, m := range root.members {
		if m.withheld {
			continue
		}
		files := contents[i].Data
		if m.foreign {
			files = s.forTarget(m, files, root.target)
		}
		switch {
		case i < first:
			below = append(below, files...)
		case m.foreign:
			foreign = append(foreign, files...)
		default:
			native = append(native, files...)
		}
		if err := s.addAlternatives(links, m, contents[i].Control, root.target); err != nil {
			return nil, err
		}
	}
	if first == 0 {
		native, err = s.addSystemFiles(native)
	} else {
		below, err = s.addSystemFiles(below)
	}
	if err != nil {
		return nil, err
	}
	for _, link := range slices.Sorted(maps.Keys(links)) {
		if name := strings.TrimPrefix(link, "/"); worthKeeping(name) {
			native = append(native, cache.Entry{Path: name, Kind: cache.Symlink, Target: links[link].Target})
		}
	}
	// The build machine's files win over the target's.
	taken := map[string]bool{}
	for _, entry := range below {
		taken[entry.Path] = true
	}
	own := append(slices.DeleteFunc(foreign, func(e cache.Entry) bool { return taken[e.Path] }), native...)
	return throughLinks(below, own)
}

// throughLinks moves files that one package puts below another's link to where
// that link leads, as dpkg does. In a layer they would hide the link instead.
func throughLinks(below, own []cache.Entry) (cache.Tree, error) {
	var links cache.Tree
	for _, entry := range slices.Concat(below, own) {
		if entry.Kind == cache.Symlink {
			links = append(links, entry)
		}
	}
	slices.SortStableFunc(links, func(a, b cache.Entry) int { return strings.Compare(a.Path, b.Path) })
	realDirs := map[string]string{}
	var moved []cache.Entry
	for _, entry := range own {
		dir, name := path.Split(entry.Path)
		if entry.Kind == cache.EmptyDir {
			dir, name = entry.Path, ""
		}
		if _, known := realDirs[dir]; !known {
			realDirs[dir] = links.RealPath(dir)
		}
		if entry.Path = path.Join(realDirs[dir], name); entry.Path != "." {
			moved = append(moved, entry)
		}
	}
	return cache.NewTree(moved)
}

// forTarget keeps the files of a target's package that can stand beside the build machine's.
func (s *Set) forTarget(m member, files cache.Tree, target stacks.Arch) []cache.Entry {
	var kept []cache.Entry
	for _, entry := range files {
		switch dir := path.Base(path.Dir(entry.Path)); {
		case m.Name == ldconfigPackage && entry.Path == "usr/sbin/ldconfig":
			entry.Path = s.Ldconfig(target)[1:]
		case dir == "bin" || dir == "sbin":
			continue
		case m.twin && !namesArch(entry.Path, target):
			continue
		}
		kept = append(kept, entry)
	}
	return kept
}

func namesArch(name string, arch stacks.Arch) bool {
	return strings.Contains(strings.ReplaceAll(name, "x86-64", "x86_64"), arch.GNU())
}

// addAlternatives keeps, for each link, the choice with the highest priority.
func (s *Set) addAlternatives(links map[string]debian.Alternative, m member, control cache.Tree, target stacks.Arch) error {
	script, found := control.Lookup("postinst")
	if !found {
		return nil
	}
	text, err := s.options.Store.Bytes(script.Blob)
	for _, choice := range debian.Alternatives(string(text)) {
		best, contested := links[choice.Link]
		if (!contested || choice.Priority > best.Priority) && (!m.foreign || namesArch(choice.Link, target)) {
			links[choice.Link] = choice
		}
	}
	return err
}

func (s *Set) addSystemFiles(entries []cache.Entry) ([]cache.Entry, error) {
	for _, dir := range mergedDirs {
		entries = append(entries, cache.Entry{Path: dir, Kind: cache.Symlink, Target: "usr/" + dir}, cache.Entry{Path: "usr/" + dir, Kind: cache.EmptyDir})
	}
	for name, content := range systemFiles {
		entry, err := s.options.Store.TextFile(name, content, false)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
