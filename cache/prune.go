package cache

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// NoLimit is a size that no cache reaches.
const NoLimit = math.MaxInt64

// Pruning says what to remove.
type Pruning struct {
	// Limit is the size to get below, by removing what was used least recently.
	Limit int64
	// Drop holds groups that go in any case.
	Drop []Group
	// Waiting is called once if other runs have to end first.
	Waiting func()

	// spareSince keeps what has been used since then, whatever the limit.
	spareSince time.Time
}

// Prune returns the bytes that it has freed. It waits until no other store is open
// on the folder, since any file may be part of a running step's root. Runs that
// start meanwhile wait for it. Afterwards the store can only be surveyed and closed.
func (s *Store) Prune(ctx context.Context, p Pruning) (freed int64, err error) {
	alone, err := s.tryAlone()
	if err == nil && !alone {
		p.Waiting()
		_, err = s.inUse.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return 0, err
	}
	return s.prune(p)
}

// tryAlone lets go first, or two that want to prune would wait for each other.
func (s *Store) tryAlone() (bool, error) {
	if err := errors.Join(s.tally(), s.inUse.Unlock()); err != nil {
		return false, err
	}
	return s.inUse.TryLock()
}

// Trim is the last use of a store in a run. If the run has added something, the
// cache is over its limit and no other run is open, it prunes to a fifth below the
// limit, so that the next run need not. What this run has used stays.
func (s *Store) Trim(limit int64) (freed int64, err error) {
	if s.Flush(); s.written.Load() == 0 {
		return 0, nil
	}
	if err := s.tally(); err != nil || s.tallied() <= limit {
		return 0, err
	}
	if alone, err := s.tryAlone(); !alone {
		return 0, err
	}
	return s.prune(Pruning{Limit: limit - limit/5, spareSince: s.opened.Add(-useResolution)})
}

// prune needs the exclusive lock, and gives it up.
func (s *Store) prune(p Pruning) (freed int64, err error) {
	defer func() { err = errors.Join(err, s.inUse.Unlock()) }()
	entries, err := s.survey()
	if err != nil {
		return 0, err
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	var size, wanted int64
	considered, kept := itemSet{}, itemSet{}
	for _, e := range entries {
		if slices.Contains(p.Drop, e.group) {
			continue
		}
		if wanted += considered.add(e); wanted <= p.Limit || !p.spareSince.IsZero() && e.used.After(p.spareSince) {
			size += kept.add(e)
		}
	}
	// This also clears away the scratch space of killed runs. A full disk has no room for it.
	trash, noTrash := s.TempDir()
	for _, e := range entries {
		for _, it := range e.items {
			if kept[it] {
				continue
			}
			// A checkout is only moved. Close deletes it, when no one has to wait for that.
			if os.Remove(it.path) != nil && (noTrash != nil || os.Rename(it.path, filepath.Join(trash, filepath.Base(it.path))) != nil) {
				if err := RemoveAll(it.path); err != nil {
					return freed, err
				}
			}
			kept[it], freed = true, freed+it.bytes
		}
	}
	return freed, renameio.WriteFile(s.path(tallyFile), fmt.Appendln(nil, size), 0o644)
}

// tallyFile lists sizes whose sum is about the cache's: what the last pruning left,
// and what each run has added since. It spares a run the look at every file.
const tallyFile = "tally"

// grew writes the tally now and then, so that a killed run's files count too.
func (s *Store) grew(bytes int64) {
	const page = 4096
	bytes = (bytes/page + 1) * page
	if s.written.Add(bytes); s.untallied.Add(bytes) > 64<<20 {
		_ = s.tally() // Close reports a tally that cannot be written.
	}
}

func (s *Store) tally() error {
	bytes := s.untallied.Swap(0)
	if bytes == 0 {
		return nil
	}
	file, err := os.OpenFile(s.path(tallyFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, bytes)
	return errors.Join(err, file.Close())
}

// tallied calls for a pruning, which writes the tally afresh, if it is damaged.
func (s *Store) tallied() (total int64) {
	text, err := os.ReadFile(s.path(tallyFile))
	if err != nil {
		return NoLimit
	}
	for field := range strings.FieldsSeq(string(text)) {
		bytes, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return NoLimit
		}
		total += bytes
	}
	return total
}
