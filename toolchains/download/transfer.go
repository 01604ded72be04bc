package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"

	"example.org/stackbuild/cache"
)

// patience says how long a bad connection is put up with.
type patience struct {
	retries   int
	firstWait time.Duration // doubles with each retry
	silence   time.Duration // the longest wait for the next byte
}

var defaultPatience = patience{retries: 4, firstWait: 500 * time.Millisecond, silence: time.Minute}

func newHTTPClient(p patience) *retryablehttp.Client {
	transport := cleanhttp.DefaultPooledTransport() // It takes the proxy from the environment.
	transport.MaxIdleConnsPerHost = maxParallel
	transport.ResponseHeaderTimeout = p.silence
	// Some servers label a .gz file as an encoding; unpacking it would change its hash.
	transport.DisableCompression = true
	return &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: transport},
		RetryMax:     p.retries,
		RetryWaitMin: p.firstWait,
		RetryWaitMax: p.silence,
		CheckRetry:   retryablehttp.DefaultRetryPolicy,
		Backoff: func(shortest, longest time.Duration, attempt int, response *http.Response) time.Duration {
			// The default follows Retry-After, however long that is.
			return min(longest, retryablehttp.DefaultBackoff(shortest, longest, attempt, response))
		},
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
}

func (c *Client) transfer(ctx context.Context, r request) (cache.Blob, error) {
	u, err := url.Parse(r.url)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "file":
		return cache.Blob{}, errors.New("not an http, https or file URL")
	case u.Scheme == "file":
		return c.copyFile(r, u)
	case c.Offline:
		return cache.Blob{}, ErrOffline
	}
	// The HTTP client retries only until it has a response's header.
	for attempt := 0; ; attempt++ {
		blob, err := c.get(ctx, r)
		if !errors.Is(err, errBrokenOff) || attempt == c.patience.retries {
			return blob, err
		}
		select {
		case <-ctx.Done():
			return cache.Blob{}, ctx.Err()
		case <-time.After(c.patience.firstWait << attempt):
		}
	}
}

func (c *Client) copyFile(r request, u *url.URL) (cache.Blob, error) {
	if u.Opaque != "" || u.Host != "" && u.Host != "localhost" {
		return cache.Blob{}, errors.New("a file URL needs an absolute path, as in file:///folder/name")
	}
	file, err := os.Open(u.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return cache.Blob{}, ErrNotFound
	} else if err != nil {
		return cache.Blob{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return cache.Blob{}, err
	}
	return c.save(r, file, info.Size())
}

func (c *Client) get(ctx context.Context, r request) (cache.Blob, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	query, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return cache.Blob{}, withoutURL(err)
	}
	query.Header.Set("User-Agent", "stackbuild")
	response, err := c.http.Do(query)
	if response != nil {
		defer response.Body.Close()
	}
	switch {
	case err != nil:
		return cache.Blob{}, withoutURL(err)
	case response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone:
		return cache.Blob{}, ErrNotFound
	case response.StatusCode != http.StatusOK:
		return cache.Blob{}, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return c.save(r, watchedBody{response.Body, c.patience.silence, abort}, response.ContentLength)
}

var errBrokenOff = errors.New("the download broke off")

// watchedBody ends a read that stalls, and tells the network's errors from the disk's.
type watchedBody struct {
	body    io.Reader
	silence time.Duration
	abort   context.CancelCauseFunc
}

func (w watchedBody) Read(p []byte) (int, error) {
	alarm := time.AfterFunc(w.silence, func() { w.abort(fmt.Errorf("nothing arrived for %s", w.silence)) })
	defer alarm.Stop()
	n, err := w.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errBrokenOff, err)
	}
	return n, err
}
