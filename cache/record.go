package cache

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
)

// Remember stores the result of the work that key names.
func Remember[T any](s *Store, key *Key, result T) error {
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	file, err := s.tempFile()
	if err != nil {
		return err
	}
	id := key.ID()
	_, err = file.WriteString(seal(id, data) + "\n" + string(data))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return publish(file.Name(), s.entryPath(key.kind, id))
}

// Recall returns what was remembered for key.
func Recall[T any](s *Store, key *Key) (result T, ok bool) {
	id := key.ID()
	record, err := os.ReadFile(s.entryPath(key.kind, id))
	if err != nil {
		return result, false
	}
	sum, data, _ := bytes.Cut(record, []byte("\n"))
	ok = string(sum) == seal(id, data) && json.Unmarshal(data, &result) == nil
	return result, ok
}

// seal ties a record to its key, so that neither damage nor a file in the wrong
// place passes for a result.
func seal(id Digest, data []byte) string { return Sum(append(id[:], data...)).String() }
