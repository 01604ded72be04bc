package debian

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/clearsign"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

// release is an InRelease file: the list of a suite's indexes and their hashes.
type release struct {
	base, dir        string   // the URL that served it, and its folder below that
	names            []string // the suite and the code name
	date, validUntil time.Time
	byHash           bool
	separateAll      bool // packages for all arches are only in an index of their own
	files            map[string]File
}

type releaseID struct{ url, suite, key string }

func (r Repository) releaseID() releaseID { return releaseID{r.URL, r.Suite, string(r.Key)} }

func (r Repository) isFlat() bool { return strings.HasSuffix(r.Suite, "/") }

func (r Repository) releaseDir() string {
	if r.isFlat() {
		return path.Join(".", r.Suite)
	}
	return path.Join("dists", r.Suite)
}

// release returns the repository's current release, verified.
func (a *Archive) release(ctx context.Context, repo Repository) (*release, error) {
	return a.releases.Do(repo.releaseID(), func() (*release, error) {
		rel, err := a.loadRelease(ctx, repo)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", repo.label(), err)
		}
		return rel, nil
	})
}

func (a *Archive) loadRelease(ctx context.Context, repo Repository) (*release, error) {
	bases, err := a.bases(repo, time.Now())
	if err != nil {
		return nil, err
	}
	store := a.client.Store
	lastSeen := cache.NewKey("releases").Add("repository", repo.URL, repo.Suite)
	blob, err := a.client.Fresh(ctx, "InRelease", joinURL(bases[0], repo.releaseDir(), "InRelease"))
	fromCache := errors.Is(err, download.ErrOffline)
	if fromCache {
		if last, ok := cache.Recall[cache.Blob](store, lastSeen); ok && store.Has(last) {
			blob, err = last, nil
		}
	}
	if errors.Is(err, download.ErrNotFound) {
		return nil, fmt.Errorf("%w; check the suite's name, and that the repository is signed", err)
	} else if err != nil {
		return nil, err
	}
	signed, err := store.Bytes(blob)
	if err != nil {
		return nil, err
	}
	message, _ := clearsign.Decode(signed)
	if message == nil {
		return nil, errors.New("InRelease is not signed")
	}
	rel, err := parseRelease(string(message.Plaintext))
	if err != nil {
		return nil, fmt.Errorf("InRelease: %w", err)
	}
	rel.base, rel.dir = bases[0], repo.releaseDir()
	if err := a.authenticate(ctx, repo, rel, signed); err != nil {
		return nil, err
	}
	// One key signs all of Debian's suites. Vendors are often careless with these names.
	if repo.isDebian() && !slices.Contains(rel.names, repo.Suite) {
		return nil, fmt.Errorf("the mirror serves the InRelease of another suite (%s)", strings.Join(rel.names, ", "))
	}
	if fromCache {
		return rel, nil // As with apt, expiry matters when a release is fetched.
	}
	if !rel.validUntil.IsZero() && time.Now().After(rel.validUntil) {
		return nil, fmt.Errorf("InRelease expired on %s; the mirror is stale or this machine's clock is wrong", rel.validUntil.Format(time.DateOnly))
	}
	return rel, cache.Remember(store, lastSeen, blob)
}

func parseRelease(text string) (*release, error) {
	var fields stanza
	for fields = range stanzas(text) {
		break
	}
	rel := &release{
		names:  strings.Fields(fields.get("Suite") + " " + fields.get("Codename")),
		byHash: fields.get("Acquire-By-Hash") == "yes",
		separateAll: slices.Contains(strings.Fields(fields.get("Architectures")), "all") &&
			fields.get("No-Support-for-Architecture-all") != "Packages",
		files: map[string]File{},
	}
	files, err := parseChecksums(fields.get("SHA256"))
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		rel.files[file.Path] = file
	}
	if until := fields.get("Valid-Until"); until != "" {
		if rel.validUntil, err = parseDate(until); err != nil {
			return nil, err
		}
	}
	rel.date, err = parseDate(fields.get("Date"))
	return rel, err
}

func parseDate(text string) (time.Time, error) {
	for _, zone := range []string{"-0700", "MST", "Z07"} {
		// In UTC, so that this machine's zone cannot give an abbreviation a meaning.
		if date, err := time.ParseInLocation("Mon, _2 Jan 2006 15:04:05 "+zone, text, time.UTC); err == nil {
			return date.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date", text)
}
