package binary

import (
	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks/gfx"
)

// HashPerTarget identifies each target's uncompressed code. For a single code object it is that one's SHA-256.
func (i Info) HashPerTarget() map[gfx.Target]cache.Digest {
	hashes := map[gfx.Target]cache.Digest{}
	for _, bundle := range i.AllBundles() {
		for _, code := range bundle.Codes {
			if before, several := hashes[code.Target]; several {
				code.Digest = cache.Sum(append(before[:], code.Digest[:]...))
			}
			hashes[code.Target] = code.Digest
		}
	}
	return hashes
}
