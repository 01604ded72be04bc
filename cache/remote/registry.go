package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"example.org/stackbuild/cache"
)

const (
	configType types.MediaType = "application/vnd.stackbuild.cache.v1+json"
	recordType types.MediaType = "application/vnd.stackbuild.record.v1+json"
	blobType   types.MediaType = "application/octet-stream"
)

// registry keeps each record as an artifact with the tag KIND-KEY. Its layers are
// the record and the blobs that it needs, so deleting old tags frees their space.
type registry struct {
	repository name.Repository
	puller     *remote.Puller
	pusher     *remote.Pusher
}

func oci(u *url.URL) (connector, error) {
	options := []name.Option{name.StrictValidation}
	if u.Scheme == "oci+http" {
		options = append(options, name.Insecure)
	}
	host, err := name.NewRegistry(u.Host, options...)
	if err != nil {
		return nil, err
	}
	path := strings.Trim(u.Path, "/")
	if _, err := name.NewRepository(u.Host+"/"+path, options...); err != nil || u.RawQuery != "" {
		return nil, fmt.Errorf("%s names no repository; write oci://REGISTRY/REPOSITORY, in lower case and without a tag", u)
	}
	return func(context.Context) (cache.Remote, error) {
		credentials := remote.WithAuthFromKeychain(authn.DefaultKeychain)
		puller, err := remote.NewPuller(credentials)
		if err != nil {
			return nil, err
		}
		pusher, err := remote.NewPusher(credentials)
		return registry{host.Repo(path), puller, pusher}, err
	}, nil
}

func missing(err error) error {
	if refusal, ok := errors.AsType[*transport.Error](err); ok && refusal.StatusCode == http.StatusNotFound {
		return errors.Join(fs.ErrNotExist, err)
	}
	return err
}

func (r registry) tag(kind string, id cache.Digest) name.Tag {
	return r.repository.Tag(kind + "-" + id.String())
}

func describe(b cache.Blob) v1.Descriptor {
	return v1.Descriptor{MediaType: blobType, Size: b.Size, Digest: v1.Hash{Algorithm: "sha256", Hex: b.Digest.String()}}
}

func (r registry) layer(ctx context.Context, digest v1.Hash) (v1.Layer, error) {
	return r.puller.Layer(ctx, r.repository.Digest(digest.String()))
}

func (r registry) get(ctx context.Context, digest v1.Hash) (io.ReadCloser, error) {
	layer, err := r.layer(ctx, digest)
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed() // That is, as it is stored.
	return content, missing(err)
}

func (r registry) GetRecord(ctx context.Context, kind string, id cache.Digest) (io.ReadCloser, error) {
	found, err := r.puller.Get(ctx, r.tag(kind, id))
	if err != nil {
		return nil, missing(err)
	}
	var manifest v1.Manifest
	if json.Unmarshal(found.Manifest, &manifest) != nil || len(manifest.Layers) == 0 {
		return nil, fs.ErrNotExist
	}
	return r.get(ctx, manifest.Layers[0].Digest)
}

func (r registry) PutRecord(ctx context.Context, kind string, id cache.Digest, record []byte, needs []cache.Blob) error {
	var parts []v1.Descriptor
	for _, layer := range []v1.Layer{static.NewLayer([]byte("{}"), configType), static.NewLayer(record, recordType)} {
		described, err := partial.Descriptor(layer)
		if err != nil {
			return err
		}
		if err := r.pusher.Upload(ctx, r.repository, layer); err != nil {
			return err
		}
		parts = append(parts, *described)
	}
	for _, b := range needs {
		parts = append(parts, describe(b))
	}
	manifest, err := json.Marshal(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: parts[0], Layers: parts[1:]})
	if err != nil {
		return err
	}
	return r.pusher.Put(ctx, r.tag(kind, id), rawManifest(manifest))
}

type rawManifest []byte

func (m rawManifest) RawManifest() ([]byte, error)      { return m, nil }
func (rawManifest) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func (r registry) HasBlob(ctx context.Context, b cache.Blob) (bool, error) {
	layer, err := r.layer(ctx, describe(b).Digest)
	if err != nil {
		return false, err
	}
	return partial.Exists(layer)
}

func (r registry) GetBlob(ctx context.Context, b cache.Blob) (io.ReadCloser, error) {
	return r.get(ctx, describe(b).Digest)
}

func (r registry) PutBlob(ctx context.Context, b cache.Blob, open func() (io.ReadCloser, error)) error {
	layer, err := partial.CompressedToLayer(streamed{describe(b), open})
	if err != nil {
		return err
	}
	return r.pusher.Upload(ctx, r.repository, layer)
}

// streamed is a layer that is never in memory as a whole.
type streamed struct {
	described v1.Descriptor
	open      func() (io.ReadCloser, error)
}

func (s streamed) Digest() (v1.Hash, error)            { return s.described.Digest, nil }
func (s streamed) Size() (int64, error)                { return s.described.Size, nil }
func (s streamed) MediaType() (types.MediaType, error) { return s.described.MediaType, nil }
func (s streamed) Compressed() (io.ReadCloser, error)  { return s.open() }
