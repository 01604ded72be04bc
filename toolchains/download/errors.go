package download

import (
	"errors"
	"fmt"
	"net/url"

	"example.org/stackbuild/cache"
)

var (
	// ErrNotFound means that the server, or the folder, has no such file.
	ErrNotFound = errors.New("not found")
	// ErrOffline means that a file would have to be downloaded.
	ErrOffline = errors.New("not in the cache; run once without --offline")
)

// MismatchError reports a file whose content is not the pinned one.
type MismatchError struct {
	URL       string // without credentials
	Want, Got cache.Digest
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("%s has the wrong content\n  want sha256 %s\n  got  sha256 %s", e.URL, e.Want, e.Got)
}

// Absent reports whether a server answered but lacks the file, so that another may have it.
func Absent(err error) bool {
	_, mismatch := errors.AsType[*MismatchError](err)
	return mismatch || errors.Is(err, ErrNotFound)
}

// Redact returns a URL as messages may show it: without the user, password and
// query, each of which can hold a token.
func Redact(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Opaque != "" {
		return "(a malformed URL)"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// withoutURL drops the URL that net/http puts into its errors, user name and all.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
