package cache

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Kind tells files, links and empty folders apart.
type Kind byte

// The kinds of entry. Devices, sockets and pipes are never stored.
const (
	File Kind = iota
	Symlink
	EmptyDir
)

// Entry is one path of a tree.
type Entry struct {
	Path   string // relative, with slashes
	Kind   Kind
	Blob          // of a File
	Target string // of a Symlink
}

// Tree is a folder's content, sorted by path. Folders that hold anything are
// implied. No entry lies below another, so a link never leads a write elsewhere.
type Tree []Entry

// NewTree makes a tree of entries in any order. Of two with one path, the later wins.
func NewTree(entries ...[]Entry) (Tree, error) {
	all := slices.Concat(entries...)
	slices.Reverse(all)
	slices.SortStableFunc(all, byPath)
	all = slices.CompactFunc(all, func(a, b Entry) bool { return a.Path == b.Path })

	tree := make(Tree, 0, len(all))
	for _, entry := range all {
		if !validPath(entry.Path) {
			return nil, fmt.Errorf("the path %q leads outside its folder", entry.Path)
		}
		children := Tree(all).Below(entry.Path)
		switch {
		case len(children) == 0:
			tree = append(tree, entry)
		case entry.Kind != EmptyDir:
			return nil, fmt.Errorf("%q lies below %q, which is not a folder", children[0].Path, entry.Path)
		}
	}
	return tree, nil
}

// validPath is fs.ValidPath for names in any encoding, without the root itself.
func validPath(name string) bool {
	return name != "." && fs.ValidPath(strings.ToValidUTF8(name, "?"))
}

func byPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

func (t Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
}

// Lookup returns the entry at exactly this path.
func (t Tree) Lookup(name string) (Entry, bool) {
	if i, found := t.search(name); found {
		return t[i], true
	}
	return Entry{}, false
}

// Below returns the entries inside a folder, with their paths unchanged.
func (t Tree) Below(dir string) Tree {
	start, _ := t.search(dir + "/")
	end, _ := t.search(dir + "0") // '0' follows '/'.
	return t[start:end:end]
}

// Sub returns the content of a folder as a tree of its own.
func (t Tree) Sub(dir string) Tree {
	sub := slices.Clone(t.Below(dir))
	for i := range sub {
		sub[i].Path = sub[i].Path[len(dir)+1:]
	}
	return sub
}

// Under returns the tree moved into a folder.
func (t Tree) Under(dir string) Tree {
	moved := slices.Clone(t)
	for i := range moved {
		moved[i].Path = path.Join(dir, moved[i].Path)
	}
	return moved
}

// Filter returns the entries that keep accepts.
func (t Tree) Filter(keep func(Entry) bool) Tree {
	return slices.DeleteFunc(slices.Clone(t), func(e Entry) bool { return !keep(e) })
}

// Dirs returns every folder, implied or empty, with parents before children.
func (t Tree) Dirs() []string {
	seen := map[string]bool{".": true}
	var dirs []string
	for _, entry := range t {
		dir := entry.Path
		if entry.Kind != EmptyDir {
			dir = path.Dir(dir)
		}
		for ; !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}

// maxLinks is Linux's limit on the links in one path.
const maxLinks = 40

// RealPath follows the links in a path as if the tree were the root folder. The
// result need not exist; it is "." for the root, and for links that loop.
func (t Tree) RealPath(name string) string {
	done, rest := ".", name
	for links := 0; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		next := path.Join(".", path.Join("/", done, element))
		entry, _ := t.Lookup(next)
		if entry.Kind != Symlink {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "."
		}
		if path.IsAbs(entry.Target) {
			done = "."
		}
		rest = entry.Target + "/" + rest
	}
	return done
}

// Resolve returns the entry that a path leads to, following links.
func (t Tree) Resolve(name string) (Entry, bool) { return t.Lookup(t.RealPath(name)) }

// Changes says, in a few words for each path, how another tree differs from this one.
func (t Tree) Changes(now Tree) []string {
	var changes []string
	for _, entry := range now {
		switch old, found := t.Lookup(entry.Path); {
		case !found:
			changes = append(changes, entry.Path+" is new")
		case old.Digest == entry.Digest && old.Executable != entry.Executable:
			changes = append(changes, entry.Path+" changed its mode")
		case old != entry:
			changes = append(changes, entry.Path+" changed")
		}
	}
	for _, entry := range t {
		if _, found := now.Lookup(entry.Path); !found {
			changes = append(changes, entry.Path+" is gone")
		}
	}
	return changes
}
