package debian

import (
	"errors"
	"path"
	"strings"

	"example.org/stackbuild/cache"
)

const (
	statusPath = "var/lib/dpkg/status"
	infoDir    = "var/lib/dpkg/info"
)

// Installed returns the packages that a file system's dpkg database lists. They have no File.
func Installed(store *cache.Store, root cache.Tree) ([]*Package, error) {
	status, found := root.Resolve(statusPath)
	if !found || status.Kind != cache.File {
		return nil, errors.New("it has no dpkg database, which is where dependencies come from; use an image of Debian or a derivative")
	}
	text, err := store.Bytes(status.Blob)
	var packages []*Package
	for s := range stanzas(string(text)) {
		if strings.HasSuffix(s.get("Status"), " installed") {
			packages = append(packages, new(describePackage(s)))
		}
	}
	return packages, err
}

// InstalledContents returns the files of an installed package, and what it says of its libraries.
func InstalledContents(store *cache.Store, root cache.Tree, p *Package) (Contents, error) {
	var control, data []cache.Entry
	for _, stem := range []string{p.Name, p.Name + ":" + p.Arch} {
		for _, name := range []string{"shlibs", "symbols"} {
			if entry, found := root.Lookup(path.Join(infoDir, stem+"."+name)); found && entry.Kind == cache.File {
				control = append(control, cache.Entry{Path: name, Blob: entry.Blob})
			}
		}
		list, found := root.Lookup(path.Join(infoDir, stem+".list"))
		if !found || list.Kind != cache.File {
			continue
		}
		text, err := store.Bytes(list.Blob)
		if err != nil {
			return Contents{}, err
		}
		for line := range strings.Lines(string(text)) {
			// A list may say /lib where the file is in /usr/lib.
			dir, name := path.Split(strings.TrimSuffix(line, "\n"))
			if entry, found := root.Lookup(path.Join(root.RealPath(dir), name)); found && entry.Kind != cache.EmptyDir {
				data = append(data, entry)
			}
		}
	}
	var contents Contents
	var errs [2]error
	contents.Control, errs[0] = cache.NewTree(control)
	contents.Data, errs[1] = cache.NewTree(data)
	return contents, errors.Join(errs[:]...)
}
