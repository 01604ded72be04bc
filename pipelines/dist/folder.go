// Package dist keeps the output folder. It replaces and deletes only what
// stackbuild wrote there, and changes nothing that is already right.
package dist

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/manifest"
)

// ReportDir holds all that differs from run to run.
const ReportDir = "report"

// ledgerPath lists the files that stackbuild has written, or is about to.
const ledgerPath = ReportDir + "/written.json"

// stamp lets a file be known as unchanged without reading it.
type stamp struct {
	SHA256 cache.Digest `json:"sha256"`
	Size   int64        `json:"size"`
	Time   int64        `json:"time"`
	// Inputs identifies what a document was made from.
	Inputs cache.Digest `json:"inputs,omitzero"`
}

// Folder is an output folder, locked against other runs until it is closed.
type Folder struct {
	// Previous is its manifest, or empty if it has none.
	Previous manifest.Manifest

	dir    string
	store  *cache.Store
	lock   *flock.Flock
	ledger map[string]stamp
	// recovered is set if the ledger was lost, and so may lack files of ours.
	recovered bool
}

// File is a file that the folder should hold: a stored blob, or else these bytes.
type File struct {
	Blob cache.Blob
	Data []byte

	inputs cache.Digest
}

// Bytes returns a File with this content.
func Bytes(data []byte) File {
	return File{Blob: cache.Blob{Digest: cache.Sum(data), Size: int64(len(data))}, Data: append([]byte{}, data...)}
}

// RealPath makes a folder's path absolute and, if it exists, free of links.
func RealPath(dir string) (string, error) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Abs(dir)
}

// Check returns an error if the folder is not one that stackbuild may write to.
func Check(dir string) (manifest.Manifest, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return manifest.Manifest{}, fmt.Errorf("%s is not a folder; choose another with --out", dir)
	}
	m, err := manifest.Read(filepath.Join(dir, manifest.Name))
	if _, unrecorded := os.Stat(filepath.Join(dir, ledgerPath)); errors.Is(err, fs.ErrNotExist) || err != nil && unrecorded == nil && m.Schema <= manifest.Schema {
		return manifest.Manifest{}, nil // If there is one, it is ours and damaged.
	} else if err != nil {
		return m, fmt.Errorf("%w; move it away, or choose another folder with --out", err)
	}
	return m, nil
}

// Open waits for other runs that write to the folder. It creates nothing.
func Open(ctx context.Context, store *cache.Store, dir string) (*Folder, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, store: store, ledger: map[string]stamp{}, lock: flock.New(store.LockPath(dir))}
	if _, err := f.lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	if f.Previous, err = Check(dir); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if data, err := os.ReadFile(f.path(ledgerPath)); err != nil || json.Unmarshal(data, &f.ledger) != nil || f.ledger == nil {
		f.ledger, f.recovered = map[string]stamp{}, f.Previous.Stack != ""
		f.adoptDocuments()
	}
	for _, artifact := range f.Previous.Artifacts {
		if _, listed := f.ledger[artifact.Path]; !listed {
			f.ledger[artifact.Path] = stamp{SHA256: artifact.SHA256}
		}
	}
	for name := range f.ledger {
		if !filepath.IsLocal(name) {
			delete(f.ledger, name)
		}
	}
	return f, nil
}

// Close lets other runs in.
func (f *Folder) Close() error { return f.lock.Close() }

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

// Holds reports whether the folder has a file with this content.
func (f *Folder) Holds(name string, digest cache.Digest) bool {
	info, err := os.Lstat(f.path(name))
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if known := f.ledger[name]; known.Size == info.Size() && known.Time == info.ModTime().UnixNano() {
		return known.SHA256 == digest
	}
	file, err := os.Open(f.path(name))
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil || cache.Digest(sum.Sum(nil)) != digest {
		return false
	}
	f.ledger[name] = stamp{SHA256: digest, Size: info.Size(), Time: info.ModTime().UnixNano()}
	return true
}

// madeFrom returns a document without its data, if the folder holds one with these inputs.
func (f *Folder) madeFrom(name string, inputs cache.Digest) (File, bool) {
	if f == nil {
		return File{}, false
	}
	known := f.ledger[name]
	return File{Blob: cache.Blob{Digest: known.SHA256, Size: known.Size}}, known.Inputs == inputs && f.Holds(name, known.SHA256)
}

// write creates files below dir and records them in the ledger. None takes its
// place before all are written, so a full disk leaves the old ones as they are.
func (f *Folder) write(dir string, names []string, files map[string]File) (err error) {
	defer func() {
		for _, name := range names {
			if err != nil {
				_ = os.Remove(partialName(filepath.Join(dir, name))) // Some were never begun.
			}
		}
	}()
	stamps := make([]stamp, len(names))
	for i, name := range names {
		if stamps[i], err = f.writePartial(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	for i, name := range names {
		path := filepath.Join(dir, name)
		if err := os.Rename(partialName(path), path); err != nil {
			return err
		}
		f.ledger[name] = stamps[i]
	}
	return nil
}

func (f *Folder) writePartial(path string, content File) (stamp, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return stamp{}, err
	}
	_ = os.Remove(partialName(path)) // A killed run may have left it.
	file, err := os.OpenFile(partialName(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return stamp{}, err
	}
	if content.Data != nil {
		_, err = file.Write(content.Data)
	} else {
		err = f.store.CopyTo(file, content.Blob)
	}
	info, statErr := file.Stat()
	if err := errors.Join(err, statErr, file.Close()); err != nil {
		return stamp{}, err
	}
	return stamp{content.Blob.Digest, info.Size(), info.ModTime().UnixNano(), content.inputs}, nil
}

func partialName(path string) string { return path + ".stackbuild-partial" }

func (f *Folder) saveLedger(dir string) error {
	delete(f.ledger, ledgerPath)
	data, err := json.Marshal(f.ledger)
	if err != nil {
		return err
	}
	return f.write(dir, []string{ledgerPath}, map[string]File{ledgerPath: Bytes(data)})
}
