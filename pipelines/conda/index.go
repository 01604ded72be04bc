package conda

import (
	"encoding/json"
	"fmt"
	"path"

	"example.org/stackbuild/cache"
)

// Indexed is a finished package.
type Indexed struct {
	Index string // as Write returned it
	Path  string // in the channel
	Blob  cache.Blob
}

type repodata struct {
	Info struct {
		Subdir string `json:"subdir"`
	} `json:"info"`
	Tarballs struct{}          `json:"packages"`
	Packages map[string]record `json:"packages.conda"`
	Version  int               `json:"repodata_version"`
}

type record struct {
	indexFile
	MD5    *string      `json:"md5"` // CEP 36 wants the key, and lets it be null.
	SHA256 cache.Digest `json:"sha256"`
	Size   int64        `json:"size"`
}

// Index returns the files, by path, that make a folder of packages a channel.
func Index(packages []Indexed) (map[string][]byte, error) {
	subdirs := map[string]map[string]record{noarch: {}} // Clients know a channel by this one.
	for _, p := range packages {
		entry := record{SHA256: p.Blob.Digest, Size: p.Blob.Size}
		if err := json.Unmarshal([]byte(p.Index), &entry.indexFile); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Path, damaged(err))
		}
		name := path.Base(p.Path)
		if want := entry.Subdir + "/" + name; p.Path != want {
			return nil, fmt.Errorf("clients would not find %s; put it at %s", p.Path, want)
		}
		if _, taken := subdirs[entry.Subdir][name]; taken {
			return nil, fmt.Errorf("two packages would be written to %s; give them different names or build strings", p.Path)
		}
		if subdirs[entry.Subdir] == nil {
			subdirs[entry.Subdir] = map[string]record{}
		}
		subdirs[entry.Subdir][name] = entry
	}
	files := map[string][]byte{}
	for subdir, records := range subdirs {
		data := repodata{Packages: records, Version: 1}
		data.Info.Subdir = subdir
		content, err := encode(data)
		if err != nil {
			return nil, err
		}
		files[subdir+"/repodata.json"] = content
	}
	return files, nil
}
