package source

import (
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

// SeriesPath is the file of a Debian source's tree that names the patches to
// apply, one per line, relative to its own folder.
const SeriesPath = "debian/patches/series"

// selectPatches rewrites the series to hold the chosen patches and nothing else.
func (f *Fetcher) selectPatches(src stacks.Source, tree cache.Tree) (cache.Tree, error) {
	names, err := readSeries(f.Store, tree)
	if err != nil {
		return nil, err
	}
	problems := f.Stack.NewProblems()
	for _, patch := range src.DebianPatches {
		if !slices.Contains(names, patch.Text) {
			problems.Add(patch.Range, "No such patch", "Debian's %s has no patch %q in its series. %s", src.Location.Text, patch.Text, stacks.Suggest(patch.Text, names))
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}

	chosen := stacks.Texts(src.DebianPatches)
	var content strings.Builder
	for _, name := range names {
		if src.AllDebianPatches || slices.Contains(chosen, name) {
			content.WriteString(name + "\n")
		}
	}
	series, err := f.Store.TextFile(SeriesPath, content.String(), false)
	if err != nil {
		return nil, err
	}
	// The folder may be a link, and no entry can lie below one.
	series.Path = path.Join(tree.RealPath(path.Dir(SeriesPath)), path.Base(SeriesPath))
	return cache.NewTree(tree, []cache.Entry{series})
}

// readSeries follows dpkg-source: a vendor's own series wins, and comments and
// options after a name do not count.
func readSeries(store *cache.Store, tree cache.Tree) ([]string, error) {
	for _, file := range []string{"debian/patches/debian.series", SeriesPath} {
		entry, found := tree.Resolve(file)
		if !found || entry.Kind != cache.File {
			continue
		}
		content, err := store.Bytes(entry.Blob)
		if err != nil {
			return nil, err
		}
		var names []string
		for line := range strings.Lines(string(content)) {
			if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
				names = append(names, words[0])
			}
		}
		return names, nil
	}
	return nil, nil
}
