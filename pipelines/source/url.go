package source

import (
	"context"
	"errors"
	"path"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/download"
)

// openURL keys on the URL as well as the hash. Otherwise a new version's URL
// beside the old hash would quietly build the old version from a warm cache.
func (f *Fetcher) openURL(src stacks.Source) cache.Ref {
	key := cache.NewKey("sources").Add("url", src.Location.Text).Add("sha256", src.SHA256.String())
	return f.lazyTree(key, func(ctx context.Context) (cache.Tree, error) {
		shown := download.Redact(src.Location.Text)
		archive, err := f.download(ctx, path.Base(shown), src.Location.Text, src.SHA256)
		if mismatch, ok := errors.AsType[*download.MismatchError](err); ok {
			return nil, f.Stack.Problem(src.Location.Range, "Wrong sha256",
				"%s is not the file that the description names.\n  want %s\n  got  %s\nIf you trust the new content, set sha256 to the second sum.",
				shown, mismatch.Want, mismatch.Got)
		} else if err != nil {
			return nil, err
		}
		tree, err := unpack(f.Store, archive)
		if err != nil {
			return nil, f.Stack.Problem(src.Location.Range, "Unusable archive", "Cannot unpack %s: %v. Check that the URL leads to a source archive.", shown, err)
		}
		return withoutTopFolder(tree), nil
	})
}

// download takes a file from the store only if this very URL once gave it.
func (f *Fetcher) download(ctx context.Context, name, url string, want cache.Digest) (cache.Blob, error) {
	served := func(digest cache.Digest) *cache.Key {
		return cache.NewKey("served").Add("url", url).Add("sha256", digest.String())
	}
	if _, ok := cache.Recall[bool](f.Store, served(want)); ok {
		return f.Client.Pinned(ctx, name, want, url)
	}
	blob, err := f.Client.Fresh(ctx, name, url)
	if err != nil {
		return cache.Blob{}, err
	}
	// Noted even if it is the wrong file, so that correcting the hash costs no second download.
	if err := cache.Remember(f.Store, served(blob.Digest), true); err != nil {
		return cache.Blob{}, err
	}
	if blob.Digest != want {
		return cache.Blob{}, &download.MismatchError{URL: download.Redact(url), Want: want, Got: blob.Digest}
	}
	return blob, nil
}
