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
}

// Folder is an output folder, locked against other runs until it is closed.
type Folder struct {
	// Previous is its manifest, or empty if it has none.
	Previous manifest.Manifest

	dir    string
	store  *cache.Store
	lock   *flock.Flock
	ledger map[string]stamp
}

// File is a file that the folder should hold: a stored blob, or else these bytes.
type File struct {
	Blob cache.Blob
	Data []byte
}

// Bytes returns a File with this content.
func Bytes(data []byte) File {
	return File{Blob: cache.Blob{Digest: cache.Sum(data), Size: int64(len(data))}, Data: append([]byte{}, data...)}
}

// RealPath makes a folder's path absolute and, if it exists, free of links.
func RealPath(dir string) (string, error) {
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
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
	if data, err := os.ReadFile(f.path(ledgerPath)); err == nil {
		_ = json.Unmarshal(data, &f.ledger) // Without it, files are read to be recognised.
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
	f.ledger[name] = stamp{digest, info.Size(), info.ModTime().UnixNano()}
	return true
}

// write creates a file below dir by a rename, and records it in the ledger.
func (f *Folder) write(dir, name string, content File) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial := partialName(path)
	_ = os.Remove(partial) // A killed run may have left it.
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if content.Data != nil {
		_, err = file.Write(content.Data)
	} else {
		err = f.store.CopyTo(file, content.Blob)
	}
	info, statErr := file.Stat()
	if err = errors.Join(err, statErr, file.Close()); err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	f.ledger[name] = stamp{content.Blob.Digest, info.Size(), info.ModTime().UnixNano()}
	return nil
}

func partialName(path string) string { return path + ".stackbuild-partial" }

func (f *Folder) saveLedger(dir string) error {
	delete(f.ledger, ledgerPath)
	data, err := json.Marshal(f.ledger)
	if err != nil {
		return err
	}
	return f.write(dir, ledgerPath, Bytes(data))
}
