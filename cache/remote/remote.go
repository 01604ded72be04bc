// Package remote reaches the storage behind a shared cache: a folder, a bucket or an OCI registry.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"example.org/stackbuild/cache"
)

// Parse checks a shared cache's address, and connects to nothing.
func Parse(address string, write bool) (*cache.Shared, error) {
	if !strings.Contains(address, "://") {
		return folder(address, write)
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("it is not a URL: %w", errors.Unwrap(err)) // The whole error would show a password.
	}
	if u.User != nil {
		return nil, errors.New("a URL shows up in logs, so it must hold no user or password; give them in the environment, or with `docker login`")
	}
	shared := &cache.Shared{Name: u.String(), Write: write}
	switch {
	case u.Scheme == "file":
		return folder(u.Host+u.Path, write)
	case u.Host == "":
		return nil, fmt.Errorf("%s names no bucket or registry", address)
	case u.Scheme == "s3":
		shared.Connect = func(ctx context.Context) (cache.Remote, error) { return openS3(ctx, *u) }
	case u.Scheme == "gs":
		shared.Connect, err = gcs(u)
	case u.Scheme == "oci", u.Scheme == "oci+http":
		shared.Connect, err = oci(u)
	default:
		err = fmt.Errorf("%s:// is no kind of cache; give a folder, s3://BUCKET, gs://BUCKET or oci://REGISTRY/REPOSITORY", u.Scheme)
	}
	return shared, err
}

type connector = func(context.Context) (cache.Remote, error)

func folder(dir string, write bool) (*cache.Shared, error) {
	dir, err := filepath.Abs(dir)
	return &cache.Shared{Name: dir, Write: write, Connect: func(context.Context) (cache.Remote, error) { return openFolder(dir, write) }}, err
}
