// Package image brings the files of an OCI image into the content store.
package image

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

const parallelLayers = 4

// Pull returns the file system of REPOSITORY@sha256:…, which is an image for arch
// or an index that lists one. It logs in as Docker or Podman would.
func Pull(ctx context.Context, client *download.Client, reference, arch string) (cache.Tree, error) {
	if client.Offline {
		return nil, download.ErrOffline
	}
	pinned, err := name.NewDigest(reference)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLayers)
	image, err := remote.Image(pinned, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
	if err != nil {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	if config.OS != "linux" || config.Architecture != arch {
		return nil, fmt.Errorf("it is for %s/%s, but the build machine is linux/%s", config.OS, config.Architecture, arch)
	}
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	trees := make([]cache.Tree, len(layers))
	for i, layer := range layers {
		group.Go(func() (err error) {
			if trees[i], err = store(client.Store, layer); err != nil {
				return fmt.Errorf("layer %d: %w", i+1, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return flatten(trees)
}

func store(s *cache.Store, layer v1.Layer) (cache.Tree, error) {
	tar, err := layer.Uncompressed()
	if err != nil {
		return nil, err
	}
	defer tar.Close()
	tree, err := s.AddTar(tar, nil)
	if err == nil { // The digest is checked at the end of the stream.
		_, err = io.Copy(io.Discard, tar)
	}
	return tree, err
}

// A whiteout removes a path from the layers below; an opaque one empties its folder.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// flatten lays layers over each other, lowest first.
func flatten(layers []cache.Tree) (files cache.Tree, err error) {
	for _, layer := range layers {
		replaced, emptied := map[string]bool{}, map[string]bool{}
		for _, dir := range layer.Dirs() {
			replaced[dir] = true
		}
		var added []cache.Entry
		for _, entry := range layer {
			dir, base := path.Dir(entry.Path), path.Base(entry.Path)
			removed, isWhiteout := strings.CutPrefix(base, whiteout)
			switch {
			case base == opaque:
				emptied[dir] = true
			case isWhiteout:
				replaced[path.Join(dir, removed)], emptied[path.Join(dir, removed)] = true, true
			default:
				emptied[entry.Path] = emptied[entry.Path] || entry.Kind != cache.EmptyDir
				added = append(added, entry)
			}
			if isWhiteout && dir != "." {
				added = append(added, cache.Entry{Path: dir, Kind: cache.EmptyDir})
			}
		}
		kept := files.Filter(func(e cache.Entry) bool { return !replaced[e.Path] && !isBelowAny(e.Path, emptied) })
		if files, err = cache.NewTree(kept, added); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func isBelowAny(name string, dirs map[string]bool) bool {
	for name != "." {
		if name = path.Dir(name); dirs[name] {
			return true
		}
	}
	return false
}
