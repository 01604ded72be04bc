package conda

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.org/stackbuild/cache"
)

// pathsFile is info/paths.json.
type pathsFile struct {
	Paths   []pathEntry `json:"paths"`
	Version int         `json:"paths_version"`
}

type pathEntry struct {
	Path        string   `json:"_path"`
	Type        string   `json:"path_type"`
	Mode        fileMode `json:"file_mode,omitempty"`
	Placeholder string   `json:"prefix_placeholder,omitempty"`
	SHA256      string   `json:"sha256"`
	Size        int64    `json:"size_in_bytes"`
}

// fileMode says how an installer replaces the placeholder in a file.
type fileMode string

const (
	textMode   fileMode = "text"
	binaryMode fileMode = "binary"
)

// payload returns the files as they are packed. Installers do not edit links,
// so those that name the build prefix are made relative.
func (p Package) payload() (cache.Tree, error) {
	files := p.Files.Filter(func(e cache.Entry) bool { return e.Kind != cache.EmptyDir })
	for i, file := range files {
		if p.Placeholder == "" || !strings.HasPrefix(path.Clean(file.Target)+"/", p.Placeholder+"/") {
			continue
		}
		target, err := filepath.Rel(path.Join(p.Placeholder, path.Dir(file.Path)), file.Target)
		if err != nil {
			return nil, err
		}
		files[i].Target = filepath.ToSlash(target)
	}
	return files, nil
}

func listPaths(store *cache.Store, files cache.Tree, placeholder string) (pathsFile, error) {
	list := pathsFile{Paths: []pathEntry{}, Version: 1}
	// Seen from above the prefix, a link that leaves it does not find a file of ours.
	const prefix = "\x00prefix"
	installed := files.Under(prefix)
	buffer := make([]byte, scanSize+len(placeholder))
	for _, file := range files {
		entry := pathEntry{Path: file.Path, Type: "hardlink"}
		blob := file.Blob
		if file.Kind == cache.Symlink {
			// A link is listed with its target's hash, or as empty if that is no file here.
			entry.Type, blob = "softlink", cache.Blob{Digest: cache.Sum(nil)}
			if target, found := installed.Resolve(prefix + "/" + file.Path); found {
				blob = target.Blob
			}
		} else if placeholder != "" {
			var err error
			if entry.Mode, err = replacementMode(store.Path(blob), []byte(placeholder), buffer); err != nil {
				return pathsFile{}, err
			}
			if entry.Mode != "" {
				entry.Placeholder = placeholder
			}
		}
		entry.SHA256, entry.Size = blob.Digest.String(), blob.Size
		list.Paths = append(list.Paths, entry)
	}
	return list, nil
}

const scanSize = 256 << 10

// replacementMode is empty for a file without the placeholder. It reads past the
// store's own check, which the payload's copy of the file goes through.
func replacementMode(name string, placeholder, buffer []byte) (fileMode, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var hasPlaceholder, hasNUL bool
	// Reads overlap, so that no placeholder falls between two.
	for offset := int64(0); err == nil; offset += scanSize {
		var n int
		n, err = file.ReadAt(buffer, offset)
		hasPlaceholder = hasPlaceholder || bytes.Contains(buffer[:n], placeholder)
		hasNUL = hasNUL || bytes.IndexByte(buffer[:n], 0) >= 0
		if hasPlaceholder && hasNUL {
			return binaryMode, nil
		}
	}
	if !errors.Is(err, io.EOF) {
		return "", err
	}
	if hasPlaceholder {
		return textMode, nil
	}
	return "", nil
}
