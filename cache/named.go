package cache

import (
	"reflect"
	"slices"
)

// TreeDigest is the digest of a saved tree. In a record, it has the shared cache
// carry the tree along, as a Blob does for a file. A plain Digest carries nothing.
type TreeDigest struct{ Digest }

// named is the content that a record is useless without.
type named struct {
	blobs []Blob
	trees []Digest
}

// namedBy goes by a result's types, so that a new field cannot be forgotten.
func namedBy[T any](result T) (n named) {
	n.collect(reflect.ValueOf(result))
	return n
}

func (n *named) collect(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		n.collect(value.Elem())
	case reflect.Slice, reflect.Map:
		for _, element := range value.Seq2() {
			n.collect(element)
		}
	case reflect.Struct:
		if blob, ok := reflect.TypeAssert[Blob](value); ok {
			if blob != (Blob{}) {
				n.blobs = append(n.blobs, blob)
			}
		} else if tree, ok := reflect.TypeAssert[TreeDigest](value); ok {
			n.trees = append(n.trees, tree.Digest)
		} else {
			for field, content := range value.Fields() {
				if field.IsExported() {
					n.collect(content)
				}
			}
		}
	}
}

// hasNamed is quick: it does not look for the files of the trees.
func (s *Store) hasNamed(n named) bool {
	return !slices.ContainsFunc(n.blobs, func(b Blob) bool { return !s.Has(b) }) &&
		!slices.ContainsFunc(n.trees, func(digest Digest) bool { _, ok := s.find(digest); return !ok })
}
