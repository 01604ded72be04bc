package shard

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.org/stackbuild/stacks"
)

// TestMain fixes the seed, so that a failure repeats. -rapid.seed=0 draws new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const head = `
stack "s" {
  version    = "1"
  maintainer = "Team <team@example.org>"
  license    = "MIT"
}
targets { arch = ["amd64", "arm64"] }
toolchain "main" { debian = "trixie" }
output "deb" {}
`

func TestSplitIsWholeBalancedAndRepeatable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stack.hcl")
	rapid.Check(t, func(t *rapid.T) {
		text := head
		for i := range rapid.IntRange(1, 12).Draw(t, "components") {
			var deps []string
			for j := range i {
				if rapid.IntRange(0, 4).Draw(t, "edge") == 4 {
					deps = append(deps, fmt.Sprintf(`"c%d"`, j))
				}
			}
			text += fmt.Sprintf("component \"c%d\" {\nsummary = \"C\"\nsource { path = \".\" }\nscript = \"true\"\ndepends_on = [%s]\n}\n", i, strings.Join(deps, ", "))
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		count := rapid.IntRange(1, 8).Draw(t, "shards")
		split := func() (names [][]string) {
			m, err := stacks.Load(path, stacks.Inputs{}, stacks.AMD64)
			if err != nil {
				t.Fatal(err)
			}
			var loads []int
			for _, share := range Split(m, m.Units, count) {
				var own []string
				for _, u := range share.Units {
					own = append(own, u.Name())
				}
				names, loads = append(names, own), append(loads, len(share.Cells))
			}
			if all := slices.Sorted(slices.Values(slices.Concat(names...))); len(all) != len(m.Units) || len(slices.Compact(all)) != len(m.Units) {
				t.Fatalf("%v is not each of %d units once", names, len(m.Units))
			}
			largest := slices.MaxFunc(m.Units, func(a, b *stacks.Unit) int { return len(a.Deps) - len(b.Deps) })
			if slices.Max(loads)-slices.Min(loads) > len(largest.Deps)+1 {
				t.Fatalf("the loads %v differ by more than one unit with its dependencies", loads)
			}
			return names
		}
		if first, second := split(), split(); !slices.EqualFunc(first, second, slices.Equal) {
			t.Fatalf("first %v, then %v", first, second)
		}
	})
}
