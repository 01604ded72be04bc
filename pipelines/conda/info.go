package conda

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
)

const (
	indexPath = "info/index.json"
	pathsPath = "info/paths.json"
)

// Metadata is the content of info/index.json.
type Metadata struct {
	Name          string   `json:"name"`
	Version       string   `json:"version"`
	Build         string   `json:"build"`
	BuildNumber   int      `json:"build_number"`
	Subdir        string   `json:"subdir"`
	Depends       []string `json:"depends"`
	Constrains    []string `json:"constrains,omitempty"`
	TrackFeatures string   `json:"track_features,omitempty"`
	License       string   `json:"license,omitempty"`
	Timestamp     int64    `json:"timestamp"` // in milliseconds
}

// indexFile adds what Metadata cannot read: in older packages noarch is a boolean.
type indexFile struct {
	Metadata
	Noarch string `json:"noarch,omitempty"`
}

type aboutFile struct {
	Summary     string `json:"summary,omitempty"`
	Description string `json:"description,omitempty"`
	Home        string `json:"home,omitempty"`
	License     string `json:"license,omitempty"`
}

func (p Package) index() ([]byte, error) {
	index := indexFile{
		Name: p.Name, Version: p.Version, Build: p.Build, BuildNumber: p.BuildNumber, Subdir: p.Subdir,
		Depends: specs(p.Depends), Constrains: specs(p.Constrains), TrackFeatures: strings.Join(p.TrackFeatures, " "),
		License: p.License, Timestamp: p.Time.UnixMilli(),
	}
	if p.Subdir == noarch {
		index.Noarch = "generic"
	}
	return encode(index)
}

// specs drops empty elements and is never nil, since clients refuse a null list.
func specs(list []string) []string {
	return slices.DeleteFunc(append([]string{}, list...), func(spec string) bool { return spec == "" })
}

// info returns the info folder of a package that holds files.
func (p Package) info(store *cache.Store, index []byte, files cache.Tree) (cache.Tree, error) {
	paths, err := listPaths(store, files, p.Placeholder)
	if err != nil {
		return nil, err
	}
	documents := map[string][]byte{indexPath: index}
	if documents[pathsPath], err = encode(paths); err != nil {
		return nil, err
	}
	if documents["info/about.json"], err = encode(aboutFile{p.Summary, p.Description, p.Homepage, p.License}); err != nil {
		return nil, err
	}
	if weak := specs(p.RunExports); len(weak) > 0 {
		if documents["info/run_exports.json"], err = encode(map[string][]string{"weak": weak}); err != nil {
			return nil, err
		}
	}
	entries := p.Licenses.Under("info/licenses")
	for name, content := range documents {
		blob, err := store.AddBytes(content, false)
		if err != nil {
			return nil, err
		}
		entries = append(entries, cache.Entry{Path: name, Blob: blob})
	}
	return cache.NewTree(entries)
}

// encode writes JSON in which ">=" stays readable.
func encode[T any](document T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return out.Bytes(), err
}
