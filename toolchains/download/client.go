// Package download brings files from URLs into the content store.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/sync/semaphore"

	"example.org/stackbuild/cache"
)

const maxParallel = 8

// Meter follows one transfer. A transfer that starts over gets a new meter.
type Meter interface {
	Add(n int)
	Done()
}

// Client downloads into Store. It is safe for concurrent use and must not be copied.
type Client struct {
	Store *cache.Store
	// Offline forbids the network. The store and file:// URLs still serve.
	Offline bool
	// Observe may be nil. The size is -1 if the server does not tell it.
	Observe func(name string, size int64) Meter

	setUp    sync.Once
	patience patience
	http     *retryablehttp.Client
	slots    *semaphore.Weighted
	turns    cache.Once[cache.Digest, *semaphore.Weighted]
}

// Pinned returns the file with this digest: from the store, else from the first
// URL that has it. The name is what a person calls the file.
func (c *Client) Pinned(ctx context.Context, name string, want cache.Digest, urls ...string) (cache.Blob, error) {
	// Callers take turns instead of sharing one result, so that the cancellation
	// or the bad URL of one does not fail the others.
	turn, _ := c.turns.Do(want, func() (*semaphore.Weighted, error) { return semaphore.NewWeighted(1), nil })
	if err := turn.Acquire(ctx, 1); err != nil {
		return cache.Blob{}, err
	}
	defer turn.Release(1)

	if blob, ok := c.Store.Find(want); ok {
		return blob, nil
	}
	var failures []error
	for _, url := range urls {
		blob, err := c.download(ctx, request{name: name, url: url, want: &want})
		if err == nil {
			return blob, nil
		}
		failures = append(failures, err)
		if !Absent(err) {
			break
		}
	}
	if len(urls) == 0 {
		failures = append(failures, ErrNotFound)
	}
	return cache.Blob{}, fmt.Errorf("%s: %w", name, errors.Join(failures...))
}

// Fresh downloads whatever a URL holds now.
func (c *Client) Fresh(ctx context.Context, name, url string) (cache.Blob, error) {
	blob, err := c.download(ctx, request{name: name, url: url})
	if err != nil {
		return cache.Blob{}, fmt.Errorf("%s: %w", name, err)
	}
	return blob, nil
}

type request struct {
	name, url string
	want      *cache.Digest // nil accepts any content
}

func (c *Client) download(ctx context.Context, r request) (cache.Blob, error) {
	c.setUp.Do(func() {
		if c.patience == (patience{}) {
			c.patience = defaultPatience
		}
		c.http = newHTTPClient(c.patience)
		c.slots = semaphore.NewWeighted(maxParallel)
	})
	if err := c.slots.Acquire(ctx, 1); err != nil {
		return cache.Blob{}, err
	}
	defer c.slots.Release(1)

	blob, err := c.transfer(ctx, r)
	if _, namesURL := errors.AsType[*MismatchError](err); err != nil && !namesURL {
		err = fmt.Errorf("%s: %w", Redact(r.url), err)
	}
	return blob, err
}

// save stores a body, unless it is not the one that was asked for.
func (c *Client) save(r request, body io.Reader, size int64) (cache.Blob, error) {
	if c.Observe != nil {
		if meter := c.Observe(r.name, size); meter != nil {
			defer meter.Done()
			body = io.TeeReader(body, meterWriter{meter})
		}
	}
	// A wrong file is stored too, harmlessly: under its own hash, where it is
	// found once the user has corrected the pin.
	blob, err := c.Store.Add(body, false)
	if err == nil && r.want != nil && blob.Digest != *r.want {
		return cache.Blob{}, &MismatchError{URL: Redact(r.url), Want: *r.want, Got: blob.Digest}
	}
	return blob, err
}

type meterWriter struct{ Meter }

func (m meterWriter) Write(p []byte) (int, error) {
	m.Add(len(p))
	return len(p), nil
}
