package cache

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"
)

// Remember stores the result of the work that key names.
func Remember[T any](s *Store, key *Key, result T) error {
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	id := key.ID()
	if err := s.writeRecord(key.kind, id, data); err != nil {
		return err
	}
	if s.shares(key.kind) {
		s.push(key.kind, id, data, namedBy(result))
	}
	return nil
}

// Recall returns what was remembered for key, here or in the shared cache.
func Recall[T any](s *Store, key *Key) (result T, ok bool) {
	id := key.ID()
	read := func() (result T, data []byte, ok bool) {
		data, ok = s.readRecord(key.kind, id)
		ok = ok && json.Unmarshal(data, &result) == nil
		return result, data, ok
	}
	result, data, ok := read()
	if !s.shares(key.kind) {
		return result, ok
	}
	if named := namedBy(result); ok && s.hasNamed(named) {
		s.offer(key.kind, id, data, named)
	} else if s.pull(key.kind, id) {
		result, _, ok = read()
	}
	return result, ok
}

func (s *Store) writeRecord(kind string, id Digest, data []byte) error {
	file, err := s.tempFile()
	if err != nil {
		return err
	}
	size, err := file.WriteString(seal(id, data) + "\n" + string(data))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s.grew(int64(size))
	return publish(file.Name(), s.entryPath(kind, id))
}

// useResolution is how exactly a record's modification time tells its last use.
const useResolution = time.Minute

func (s *Store) readRecord(kind string, id Digest) (data []byte, ok bool) {
	file, err := os.Open(s.entryPath(kind, id))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, false
	}
	record := make([]byte, info.Size())
	if _, err := io.ReadFull(file, record); err != nil {
		return nil, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > useResolution {
		_ = os.Chtimes(file.Name(), now, now) // At worst it is pruned early.
	}
	sum, data, _ := bytes.Cut(record, []byte("\n"))
	return data, string(sum) == seal(id, data)
}

// seal ties a record to its key, so that neither damage nor a file in the wrong
// place passes for a result.
func seal(id Digest, data []byte) string { return Sum(append(id[:], data...)).String() }
