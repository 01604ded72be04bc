package cache

import "sync"

// Once remembers one result per key for the life of the process. Callers that
// ask at the same time share one computation. The zero value is ready to use.
type Once[K comparable, V any] struct {
	results sync.Map
}

// Do returns the result of the first compute that was given for key.
func (o *Once[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	result, ok := o.results.Load(key)
	if !ok {
		result, _ = o.results.LoadOrStore(key, sync.OnceValues(compute))
	}
	return result.(func() (V, error))()
}
