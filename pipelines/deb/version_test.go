package deb

import (
	"testing"

	"example.org/stackbuild/stacks"
)

func TestDpkgSortsCandidatesFirst(t *testing.T) {
	store, earlier := newStore(t), "0"
	for _, text := range []string{"0.9", "1.0.0-dev1", "1.0.0-alpha1", "1.0.0-beta.2", "v1.0.0-rc1", "1.0.0-rc2", "1.0.0-rc10", "1.0.0", "1.0.0+git5", "1.0.1"} {
		version, err := stacks.ParseVersion(text)
		must(t, err)
		p := orbit(nil)
		p.Version = version.Debian() + "-1"
		packed := judge(t, "dpkg-deb", "--show", "--showformat", "${Version}", packToFile(t, store, p))
		judge(t, "dpkg", "--compare-versions", earlier, "lt", packed)
		earlier = packed
	}
}
