package daggerengine

import (
	"cmp"
	"errors"
)

// Ping connects to every engine, and returns why any of them cannot be used.
func (e *Engine) Ping() error {
	var errs []error
	for _, s := range e.sessions {
		if _, err := s.connect(); err != nil {
			errs = append(errs, &LostError{s.host, cmp.Or(s.check(), err)})
		}
	}
	return errors.Join(errs...)
}
