package conda

import (
	"fmt"
	"io"

	"example.org/stackbuild/cache"
)

// InstallAt returns the files as conda would write them into an environment at
// prefix. Their paths stay relative to it.
func (c Contents) InstallAt(store *cache.Store, prefix string) (cache.Tree, error) {
	list, err := decode[pathsFile](store, c.Info, pathsPath)
	if err != nil {
		return nil, err
	}
	var edited []cache.Entry
	for _, listed := range list.Paths {
		file, found := c.Files.Lookup(listed.Path)
		if !found && listed.Type != "directory" {
			return nil, damaged(fmt.Errorf("%s lists %q, which is missing", pathsPath, listed.Path))
		}
		if listed.Placeholder == "" || !found || file.Kind != cache.File {
			continue
		}
		replace, err := listed.replacer(prefix)
		if err != nil {
			return nil, err
		}
		file.Blob, err = store.Write(file.Executable, func(w io.Writer) error {
			r, err := store.Open(file.Blob)
			if err != nil {
				return err
			}
			defer r.Close()
			return replace(w, r, listed.Placeholder, prefix)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		edited = append(edited, file)
	}
	return cache.NewTree(c.Files, edited)
}

type replacer func(w io.Writer, r io.Reader, placeholder, prefix string) error

func (e pathEntry) replacer(prefix string) (replacer, error) {
	switch {
	case e.Mode == textMode || e.Mode == "":
		return replaceInText, nil
	case e.Mode != binaryMode:
		return nil, damaged(fmt.Errorf("%q has the unknown file_mode %q", e.Path, e.Mode))
	case len(prefix) > len(e.Placeholder):
		return nil, fmt.Errorf("%s has room for a prefix of %d bytes, not %d; install into a shorter path", e.Path, len(e.Placeholder), len(prefix))
	}
	return replaceInBinary, nil
}
