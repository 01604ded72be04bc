package cache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Group is a part of the cache, as users know it.
type Group string

// The groups.
const (
	Toolchains Group = "toolchains"
	Helpers    Group = "helpers"
	Sources    Group = "sources"
	Steps      Group = "steps"
	Compiles   Group = "compiles"
	Notes      Group = "notes"
	Downloads  Group = "downloads" // and any other file that no record names
)

// Groups lists them all. A file that several have counts for the first.
var Groups = []Group{Toolchains, Helpers, Sources, Steps, Compiles, Notes, Downloads}

// groupOfKind leaves out the records that only save a look or explain a build.
var groupOfKind = map[string]Group{
	"layers": Toolchains, "packages": Toolchains, "images": Toolchains, "image-packages": Toolchains,
	"programs": Helpers, "sources": Sources, "folders": Sources,
	"steps": Steps, "packed": Steps, "compiles": Compiles, "releases": Downloads,
}

// Usage is what a group takes on disk.
type Usage struct {
	Group   Group `json:"kind"`
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`
}

// item is a file or a checkout.
type item struct {
	path  string
	bytes int64
	named bool
	// changed is the time of the inode, since the file's own is always FileTime.
	changed time.Time
}

// entry is what is kept or removed as a whole: a record with all that it names, or a file that none names.
type entry struct {
	group Group
	used  time.Time
	items []*item
}

// survey is a look at the whole store. Files that vanish meanwhile are left out.
type survey struct {
	store     *Store
	blobs     map[Digest][]*item // the plain file, the executable one, or both
	inodes    map[uint64]bool    // of the blobs
	checkouts map[Digest]*item
	trees     map[Digest][]*item
	entries   []entry
}

// blockSize is the unit of a file's block count.
const blockSize = 512

func (s *Store) survey() ([]entry, error) {
	v := survey{store: s, blobs: map[Digest][]*item{}, inodes: map[uint64]bool{}, checkouts: map[Digest]*item{}, trees: map[Digest][]*item{}}
	var content []*item
	v.each("blobs", func(id Digest, found *item, stat *unix.Stat_t) {
		v.blobs[id], v.inodes[stat.Ino], content = append(v.blobs[id], found), true, append(content, found)
	})
	v.each("checkouts", func(id Digest, found *item, _ *unix.Stat_t) {
		found.bytes = v.unshared(found.path)
		v.checkouts[id], content = found, append(content, found)
	})
	kinds, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		if name := kind.Name(); kind.IsDir() && !slices.Contains([]string{"blobs", "checkouts", "scratch"}, name) {
			v.each(name, func(id Digest, record *item, stat *unix.Stat_t) {
				v.addRecord(name, id, record, time.Unix(stat.Mtim.Unix()))
			})
		}
	}
	for _, loose := range content {
		if !loose.named {
			v.entries = append(v.entries, entry{Downloads, loose.changed, []*item{loose}})
		}
	}
	return v.entries, nil
}

// each visits only what is named as the store names things, so nothing else is ever pruned.
func (v *survey) each(kind string, visit func(Digest, *item, *unix.Stat_t)) {
	top := v.store.path(kind)
	folders, _ := os.ReadDir(top) // There is none until its first entry.
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(top, folder.Name()))
		for _, file := range files {
			path := filepath.Join(top, folder.Name(), file.Name())
			id, err := ParseDigest(strings.TrimSuffix(file.Name(), "x"))
			var stat unix.Stat_t
			if errors.Join(err, unix.Lstat(path, &stat)) == nil {
				visit(id, &item{path: path, bytes: stat.Blocks * blockSize, changed: time.Unix(stat.Ctim.Unix())}, &stat)
			}
		}
	}
}

// unshared returns what a checkout takes beyond the blobs that it links to.
func (v *survey) unshared(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil && !v.inodes[stat.Ino] {
			bytes += stat.Blocks * blockSize
		}
		return nil
	})
	return bytes
}

// digestInRecord finds a Blob, by its field, or else what may be a tree.
var digestInRecord = regexp.MustCompile(`("sha256":)?"([0-9a-f]{64})"`)

func (v *survey) addRecord(kind string, id Digest, record *item, used time.Time) {
	e := entry{group: cmp.Or(groupOfKind[kind], Notes), used: used, items: []*item{record}}
	if checkout := v.checkouts[id]; checkout != nil {
		e.items = append(e.items, checkout)
	}
	// A lock names every Debian package, which is of no use once it is unpacked.
	if text, err := os.ReadFile(record.path); err == nil && kind != "locks" && kind != "remote" {
		for _, match := range digestInRecord.FindAllSubmatch(text, -1) {
			digest, _ := ParseDigest(string(match[2])) // The pattern has checked it.
			if e.items = append(e.items, v.blobs[digest]...); match[1] == nil && kind != "history" {
				e.items = append(e.items, v.filesOf(digest)...)
			}
		}
	}
	for _, named := range e.items {
		named.named = true
	}
	v.entries = append(v.entries, e)
}

func (v *survey) filesOf(digest Digest) []*item {
	files, known := v.trees[digest]
	if !known {
		tree, _ := v.store.Listing(digest) // Anything else has no files.
		for _, b := range tree.blobs() {
			files = append(files, v.blobs[b.Digest]...)
		}
		v.trees[digest] = files
	}
	return files
}

// itemSet is the items of some entries, each once.
type itemSet map[*item]bool

// add returns how many bytes are new.
func (set itemSet) add(e entry) (bytes int64) {
	for _, it := range e.items {
		if !set[it] {
			set[it], bytes = true, bytes+it.bytes
		}
	}
	return bytes
}

// Usage returns the size of each group.
func (s *Store) Usage() ([]Usage, error) {
	entries, err := s.survey()
	usages, counted := make([]Usage, len(Groups)), itemSet{}
	for i, group := range Groups {
		usages[i].Group = group
		for _, e := range entries {
			if e.group == group {
				usages[i].Entries++
				usages[i].Bytes += counted.add(e)
			}
		}
	}
	return usages, err
}
