package source

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cache"
)

// stamp is what a write to a file cannot leave as it was. Times are in nanoseconds.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

const stampSize = 4 * 8

func (s stamp) append(out []byte) []byte {
	for _, field := range [...]uint64{uint64(s.size), uint64(s.modified), uint64(s.changed), s.inode} {
		out = binary.LittleEndian.AppendUint64(out, field)
	}
	return out
}

// The longest tick of a file system's clock, with and without fractions of a second.
const (
	fineTick   = 50 * time.Millisecond
	coarseTick = 2*time.Second + fineTick
)

// appendIfSettled gives a file that was written just before the scan a stamp that
// matches nothing, since a second write in the same tick would not show.
func (s stamp) appendIfSettled(out []byte, scanned time.Time) []byte {
	tick := fineTick
	if s.changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	if s.changed >= scanned.Add(-tick).UnixNano() {
		s = stamp{size: -1}
	}
	return s.append(out)
}

// index is what a folder held when it was last read, so that only the files with
// another stamp are read again.
type index struct {
	tree   cache.Tree
	digest cache.Digest
	stamps []byte // one for each entry of the tree, packed because JSON numbers are slow
}

type indexRecord struct {
	Tree   cache.Digest `json:"tree"`
	Stamps []byte       `json:"stamps"`
}

func indexKey(dir string) *cache.Key { return cache.NewKey("folders").Add("path", dir) }

// recallIndex returns the zero index for a folder that is new to the store.
func recallIndex(store *cache.Store, dir string) index {
	if record, ok := cache.Recall[indexRecord](store, indexKey(dir)); ok {
		if tree, ok := store.Listing(record.Tree); ok && len(record.Stamps) == len(tree)*stampSize {
			return index{tree: tree, digest: record.Tree, stamps: record.Stamps}
		}
	}
	return index{}
}

// lookup returns a file's entry if the file has not been touched since.
func (x index) lookup(file scannedFile) (cache.Entry, bool) {
	i, found := slices.BinarySearchFunc(x.tree, file.path, func(e cache.Entry, path string) int { return strings.Compare(e.Path, path) })
	var packed [stampSize]byte
	if !found || !bytes.Equal(x.stamps[i*stampSize:][:stampSize], file.stamp.append(packed[:0])) {
		return cache.Entry{}, false
	}
	return x.tree[i], true
}

// equal is false for the zero index, so that an empty folder gets a digest too.
func (x index) equal(saved index) bool {
	return saved.digest != cache.Digest{} && bytes.Equal(x.stamps, saved.stamps) && slices.Equal(x.tree, saved.tree)
}

// save sets the digest.
func (x *index) save(store *cache.Store, dir string) (err error) {
	if x.digest, err = store.SaveTree(x.tree); err != nil {
		return err
	}
	return cache.Remember(store, indexKey(dir), indexRecord{Tree: x.digest, Stamps: x.stamps})
}
