package cache

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"sync"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// FileTime is the modification time of every stored file, and so of every file
// that a step is given. Any later write shows as another time.
var FileTime = spec.FileTime

// Blob is a stored file. As in git, the only mode that it keeps is whether it
// is executable, so owners and umasks never reach a build.
type Blob struct {
	Digest     Digest `json:"sha256"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
}

// Mode returns the permissions that the file has wherever it is written.
func (b Blob) Mode() fs.FileMode {
	if b.Executable {
		return 0o755
	}
	return 0o644
}

// Path returns where the blob is kept, after fetching it if the shared cache has
// only promised it so far. Callers must not write to it.
func (s *Store) Path(b Blob) string {
	s.redeem(b)
	return s.place(b)
}

func (s *Store) place(b Blob) string {
	if b.Executable {
		return s.entryPath("blobs", b.Digest) + "x" // Hard links share one mode.
	}
	return s.entryPath("blobs", b.Digest)
}

// Has reports whether the blob is present and untouched.
func (s *Store) Has(b Blob) bool {
	return untouched(s.place(b), b) && (!s.distrusted || s.Check(b) == nil)
}

// Find returns the plain blob with this digest, for callers that do not know its size.
func (s *Store) Find(digest Digest) (Blob, bool) {
	b, ok := s.find(digest)
	if ok {
		// No record names a download, so its change time says when it was last used.
		_ = os.Chmod(s.place(b), b.Mode()) // At worst it is pruned early.
	}
	return b, ok
}

func (s *Store) find(digest Digest) (Blob, bool) {
	info, err := os.Lstat(s.place(Blob{Digest: digest}))
	if err != nil {
		return Blob{}, false
	}
	b := Blob{Digest: digest, Size: info.Size()}
	return b, s.Has(b)
}

func untouched(path string, b Blob) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode() == b.Mode() && info.Size() == b.Size && info.ModTime().Equal(FileTime)
}

// buffers hold small files whole, so that one already stored is not written again.
var buffers = sync.Pool{New: func() any { return new([1 << 20]byte) }}

// Add stores what r yields.
func (s *Store) Add(r io.Reader, executable bool) (Blob, error) {
	buffer := buffers.Get().(*[1 << 20]byte)
	defer buffers.Put(buffer)
	head := bytes.NewBuffer(buffer[:0])
	_, err := io.CopyN(head, r, int64(len(buffer)-bytes.MinRead))
	if errors.Is(err, io.EOF) {
		return s.AddBytes(head.Bytes(), executable)
	} else if err != nil {
		return Blob{}, err
	}
	return s.Write(executable, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(head, r))
		return err
	})
}

// AddBytes stores data.
func (s *Store) AddBytes(data []byte, executable bool) (Blob, error) {
	b := Blob{Digest: Sum(data), Size: int64(len(data)), Executable: executable}
	if s.Has(b) {
		return b, nil
	}
	return s.create(func(file *os.File) (Blob, error) {
		_, err := file.Write(data)
		return b, err
	})
}

// Write stores what write produces.
func (s *Store) Write(executable bool, write func(io.Writer) error) (Blob, error) {
	return s.create(func(file *os.File) (Blob, error) {
		sum := sha256.New()
		buffered := bufio.NewWriterSize(io.MultiWriter(file, sum), 256<<10)
		if err := write(buffered); err != nil {
			return Blob{}, err
		}
		if err := buffered.Flush(); err != nil {
			return Blob{}, err
		}
		size, err := file.Seek(0, io.SeekCurrent)
		return Blob{Digest: Digest(sum.Sum(nil)), Size: size, Executable: executable}, err
	})
}

func (s *Store) create(fill func(*os.File) (Blob, error)) (Blob, error) {
	file, err := s.tempFile()
	if err != nil {
		return Blob{}, err
	}
	b, err := fill(file)
	if err = errors.Join(err, file.Close()); err == nil && !s.Has(b) {
		if err = s.adopt(file.Name(), b); err == nil {
			return b, nil
		}
	}
	return b, errors.Join(err, os.Remove(file.Name()))
}

// adopt moves a file whose content is b into the store.
func (s *Store) adopt(path string, b Blob) error {
	if err := stamp(path, b.Mode()); err != nil {
		return err
	}
	s.grew(b.Size)
	return publish(path, s.place(b))
}

func stamp(path string, mode fs.FileMode) error {
	return errors.Join(os.Chmod(path, mode), os.Chtimes(path, FileTime, FileTime))
}

// Open reads a blob. If the content turns out not to match the digest, the read
// that reaches the end fails and the blob is dropped.
func (s *Store) Open(b Blob) (io.ReadCloser, error) {
	file, err := os.Open(s.Path(b))
	if err != nil {
		return nil, err
	}
	return &checkedFile{store: s, file: file, want: b.Digest, sum: sha256.New()}, nil
}

// CopyTo writes a blob's content to w.
func (s *Store) CopyTo(w io.Writer, b Blob) error {
	r, err := s.Open(b)
	if err != nil {
		return err
	}
	defer r.Close()
	buffer := buffers.Get().(*[1 << 20]byte)
	defer buffers.Put(buffer)
	_, err = io.CopyBuffer(struct{ io.Writer }{w}, r, buffer[:])
	return err
}

// Bytes returns the content of a blob that is known to be small.
func (s *Store) Bytes(b Blob) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, b.Size))
	err := s.CopyTo(content, b)
	return content.Bytes(), err
}

type checkedFile struct {
	store *Store
	file  *os.File
	want  Digest
	sum   hash.Hash
}

func (c *checkedFile) Read(p []byte) (int, error) {
	n, err := c.file.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && Digest(c.sum.Sum(nil)) != c.want {
		damaged := fmt.Errorf("the cache file %s was damaged and has been dropped; run the command again", c.file.Name())
		if err := os.Remove(c.file.Name()); err != nil {
			return n, errors.Join(damaged, err)
		}
		c.store.dropped(ErrDamaged)
		return n, damaged
	}
	return n, err
}

func (c *checkedFile) Close() error { return c.file.Close() }
