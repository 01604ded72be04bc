// Package self identifies the running program, for results that its own code decides.
package self

import (
	"io"
	"os"
	"sync"

	"example.org/stackbuild/cache"
)

// ID changes with any change of the code: a Go binary starts with a hash of all that it was built from.
var ID = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 64<<10))
	return cache.Sum(head).String(), err
})
