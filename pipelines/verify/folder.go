package verify

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/manifest"
)

// Open reads a manifest, or a dist folder.
func Open(path string) (Reference, error) {
	m, err := manifest.Read(path)
	if err != nil {
		return Reference{}, err
	} else if len(m.Artifacts) == 0 {
		return Reference{}, errors.New(path + " lists no packages")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Reference{m, path, true}, nil
	}
	return Reference{m, filepath.Dir(path), false}, nil
}

// checkFolder makes sure that the packages, indexes and documents are those of the manifest.
func (r Reference) checkFolder(result *Result) error {
	if !r.Whole {
		return nil
	}
	files, err := dist.Contents(r.Manifest, nil, nil)
	for name, file := range files {
		switch digest, err := hashFile(filepath.Join(r.Dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
			result.add(name, "it is missing; to compare with the manifest alone, name that file")
		case err != nil:
			return err
		case digest != file.Blob.Digest:
			result.add(name, "it is not the file that follows from the manifest beside it")
		}
	}
	return err
}

func hashFile(path string) (cache.Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return cache.Digest{}, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return cache.Digest(sum.Sum(nil)), err
}
