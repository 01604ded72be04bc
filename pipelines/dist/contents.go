package dist

import (
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/self"
	"example.org/stackbuild/pipelines/attest"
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
	parts := []string{dir, StagingDir(dir), filepath.Join(dir, manifest.Name), filepath.Join(dir, ReportDir), filepath.Join(dir, ChecksumsName), filepath.Join(dir, checksumsSignature)}
	for _, output := range s.Outputs {
		parts = append(parts, filepath.Join(dir, output.Name))
	}
	return parts
}

// Contents returns all the files of a dist folder with this manifest. They follow
// from the manifest alone, so shards that are joined give the same as a single run.
// Documents that held already has are not written again; it may be nil.
func Contents(m manifest.Manifest, signer *Signer, held *Folder) (map[string]File, error) {
	text, err := m.Encode()
	if err != nil {
		return nil, err
	}
	files := contents{manifest.Name: Bytes(text)}
	debs, condas := map[string][]deb.Indexed{}, map[string][]conda.Indexed{}
	for _, a := range m.Artifacts {
		blob, inOutput := cache.Blob{Digest: a.SHA256, Size: a.Size}, strings.TrimPrefix(a.Path, a.Output+"/")
		if files[a.Path] = (File{Blob: blob}); a.Format == stacks.Conda {
			condas[a.Output] = append(condas[a.Output], conda.Indexed{Index: a.Index, Path: inOutput, Blob: blob})
		} else {
			debs[a.Output] = append(debs[a.Output], deb.Indexed{Control: a.Index, Path: inOutput, Blob: blob})
		}
		if err := files.addDocuments(m, a, held); err != nil {
			return nil, err
		}
	}
	for output, packages := range condas {
		index, err := conda.Index(packages)
		if err != nil {
			return nil, err
		}
		files.add(output, index)
	}
	for output, packages := range debs {
		index, err := deb.Index(m.Stack, time.Unix(m.Epoch, 0), packages)
		if err != nil {
			return nil, err
		}
		files.add(output, index)
	}
	// Signatures differ each time, so they come after the checksums.
	if files[ChecksumsName] = Bytes(checksums(files)); signer == nil {
		return files, nil
	}
	return files, files.sign(signer, slices.Collect(maps.Keys(debs)))
}

type contents map[string]File

func (c contents) add(output string, index map[string][]byte) {
	for name, data := range index {
		c[path.Join(output, name)] = Bytes(data)
	}
}

func (c contents) addDocuments(m manifest.Manifest, a manifest.Artifact, held *Folder) error {
	rules, rulesErr := self.ID()
	inputs, err := attest.Inputs(m, a)
	if err := errors.Join(err, rulesErr); err != nil {
		return err
	}
	inputs = cache.Sum(append(inputs[:], rules...))
	for _, document := range attest.Documents(m, a) {
		file, found := held.madeFrom(document.Path, inputs)
		if !found {
			data, err := document.Write()
			if err != nil {
				return err
			}
			file = Bytes(data)
		}
		file.inputs = inputs
		c[document.Path] = file
	}
	return nil
}

func (c contents) sign(signer *Signer, aptOutputs []string) error {
	for _, output := range aptOutputs {
		signatures, err := deb.Sign(c[path.Join(output, "Release")].Data, signer.Key, signer.Passphrase)
		if err != nil {
			return err
		}
		c.add(output, signatures)
	}
	signatures, err := deb.Sign(c[ChecksumsName].Data, signer.Key, signer.Passphrase)
	c[checksumsSignature] = Bytes(signatures["Release.gpg"]) // The detached one.
	return err
}
