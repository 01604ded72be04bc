package dist

import (
	"path"
	"path/filepath"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/conda"
	"example.org/stackbuild/pipelines/deb"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

// Signer signs apt repositories. It stays in this process: no step, cache or log sees it.
type Signer struct {
	Key        []byte
	Passphrase string
}

// Parts returns the paths that stackbuild writes for an output folder. They are
// listed one by one, since the folder may be a source's own.
func Parts(s *stacks.Stack, dir string) []string {
	parts := []string{dir, StagingDir(dir), filepath.Join(dir, manifest.Name), filepath.Join(dir, ReportDir)}
	for _, output := range s.Outputs {
		parts = append(parts, filepath.Join(dir, output.Name))
	}
	return parts
}

// Contents returns all the files of a dist folder with this manifest. They follow
// from the manifest alone, so shards that are joined give the same as a single run.
func Contents(m manifest.Manifest, signer *Signer) (map[string]File, error) {
	text, err := m.Encode()
	if err != nil {
		return nil, err
	}
	files := map[string]File{manifest.Name: Bytes(text)}
	debs, condas := map[string][]deb.Indexed{}, map[string][]conda.Indexed{}
	for _, a := range m.Artifacts {
		blob, inOutput := cache.Blob{Digest: a.SHA256, Size: a.Size}, strings.TrimPrefix(a.Path, a.Output+"/")
		if files[a.Path] = (File{Blob: blob}); a.Format == stacks.Conda {
			condas[a.Output] = append(condas[a.Output], conda.Indexed{Index: a.Index, Path: inOutput, Blob: blob})
		} else {
			debs[a.Output] = append(debs[a.Output], deb.Indexed{Control: a.Index, Path: inOutput, Blob: blob})
		}
	}
	add := func(output string, index map[string][]byte) {
		for name, data := range index {
			files[path.Join(output, name)] = Bytes(data)
		}
	}
	for output, packages := range condas {
		index, err := conda.Index(packages)
		if err != nil {
			return nil, err
		}
		add(output, index)
	}
	for output, packages := range debs {
		index, err := deb.Index(m.Stack, time.Unix(m.Epoch, 0), packages)
		if add(output, index); err == nil && signer != nil {
			index, err = deb.Sign(index["Release"], signer.Key, signer.Passphrase)
			add(output, index)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
