package debian

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/toolchains/download"
)

const (
	defaultSnapshot = "https://snapshot.debian.org/archive/debian"
	snapshotOff     = "off"
)

// Settings say where Debian's own archive is. None of them changes a result.
type Settings struct {
	// Mirror is a URL; "" takes the Debian source of this machine's apt.
	Mirror string
	// Snapshot is the URL below which folders such as 20260131T120000Z lie;
	// "" is Debian's snapshot archive and "off" is none.
	Snapshot string
	// Keyring is a file; "" takes this machine's, else Debian's own package.
	Keyring string
}

// Archive reads repositories. It is safe for concurrent use.
type Archive struct {
	client   *download.Client
	settings Settings
	machine  fs.FS    // this machine's root folder
	trusted  []string // fingerprints that a downloaded keyring may contribute
	mirror   func() string

	releases cache.Once[releaseID, *release]
	packages cache.Once[indexID, []*Package]
	sources  cache.Once[indexID, map[string]SourcePackage]
}

// NewArchive does no I/O, so that a run with a warm cache pays nothing for it.
func NewArchive(c *download.Client, s Settings) *Archive {
	if s.Snapshot == "" {
		s.Snapshot = defaultSnapshot
	}
	a := &Archive{client: c, settings: s, machine: os.DirFS("/"), trusted: debianFingerprints}
	a.mirror = sync.OnceValue(func() string {
		if s.Mirror != "" {
			return s.Mirror
		}
		return machineMirror(a.machine)
	})
	return a
}

// Client returns what the archive downloads with.
func (a *Archive) Client() *download.Client { return a.client }

// Fetch returns a pinned file. The date is that of the Release file that listed it.
func (a *Archive) Fetch(ctx context.Context, repo Repository, f File, date time.Time) (cache.Blob, error) {
	if blob, ok := a.client.Store.Find(f.SHA256); ok {
		return blob, nil
	}
	// The snapshot that first holds a release is taken some hours after its date.
	bases, err := a.bases(repo, date.AddDate(0, 0, 1), date)
	if err != nil {
		return cache.Blob{}, err
	}
	var urls []string
	for _, base := range bases {
		urls = append(urls, joinURL(base, f.Path))
	}
	blob, err := a.client.Pinned(ctx, path.Base(f.Path), f.SHA256, urls...)
	if err != nil && ctx.Err() == nil && !errors.Is(err, download.ErrOffline) {
		err = fmt.Errorf("%w\nif %s no longer has this file, pin a current one with `stackbuild lock --update`", err, repo.label())
	}
	return blob, err
}

// bases returns the URLs that may serve a repository, best first.
func (a *Archive) bases(repo Repository, snapshotDates ...time.Time) ([]string, error) {
	if !repo.isDebian() {
		return []string{repo.URL}, nil
	}
	var bases []string
	if mirror := a.mirror(); mirror != "" {
		bases = append(bases, mirror)
	}
	if a.settings.Snapshot != snapshotOff {
		for _, date := range snapshotDates {
			bases = append(bases, joinURL(a.settings.Snapshot, date.UTC().Format("20060102T150405Z")))
		}
	}
	if len(bases) == 0 {
		return nil, errors.New("this machine has no Debian source and the snapshot archive is off; set a mirror")
	}
	return bases, nil
}

func joinURL(base string, elements ...string) string {
	escaped := (&url.URL{Path: path.Join(elements...)}).EscapedPath()
	// Object stores read a plus as a space.
	return strings.TrimRight(base, "/") + "/" + strings.ReplaceAll(escaped, "+", "%2B")
}
