package pipelines

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/stacks"
)

// largeStack has the shape of ROCm: a serial base, then tiers of libraries that are
// built for each of twelve GPUs. The minutes of one build are assumptions.
var largeStack = []struct {
	name           string
	count, minutes int
	perGPU         bool
}{
	{"compiler", 1, 40, false},
	{"runtime", 1, 5, false},
	{"hip", 1, 5, false},
	{"math", 12, 15, true},
	{"solver", 6, 20, true},
	{"learning", 2, 30, true},
	{"wrapper", 37, 2, false},
}

func planLargeStack(t *testing.T) (*stacks.Matrix, []Planned) {
	text := `
stack "large" {
  version    = "1"
  maintainer = "Team <team@example.org>"
  license    = "MIT"
}
targets {
  arch = ["amd64", "arm64"]
  gfx  = ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1200", "gfx1201"]
}
toolchain "main" {
  debian    = "trixie"
  languages = ["hip"]
}
output "deb" { gpu = "split" }
`
	seconds := map[string]float64{}
	for level, tier := range largeStack {
		for i := range tier.count {
			name, extra := fmt.Sprint(tier.name, i), ""
			if level > 0 {
				below := largeStack[level-1]
				if !tier.perGPU {
					below = largeStack[min(level-1, 2)]
				}
				extra = fmt.Sprintf("depends_on = [\"%s%d\"]\n", below.name, i%below.count)
			}
			if tier.perGPU {
				extra += "device_code = [\"gfx\"]\n"
			}
			text += fmt.Sprintf("component %q {\nsummary = \"C\"\nsource { path = \".\" }\nscript = \"true\"\n%s}\n", name, extra)
			seconds[name] = float64(60 * tier.minutes)
		}
	}
	path := filepath.Join(t.TempDir(), "stack.hcl")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	m, err := stacks.Load(path, stacks.Inputs{}, stacks.AMD64)
	if err != nil {
		t.Fatal(err)
	}
	var plan []Planned
	for _, cell := range m.Cells {
		build := Planned{Name: cell.Name(), Seconds: seconds[cell.Component.Name], Cell: cell}
		for _, dep := range cell.Deps {
			build.Needs = append(build.Needs, dep.Name())
		}
		plan = append(plan, build)
	}
	return m, plan
}

func TestEstimatesOfALargeStackAreThoseInTheManual(t *testing.T) {
	m, plan := planLargeStack(t)
	manual, err := os.ReadFile("../docs/ci.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, machines := range []int{1, 8, 64} {
		e := EstimateTimes(plan, shard.Split(m, m.Units, machines))
		// Any schedule that leaves no machine idle beside a ready build is within these bounds.
		if even := e.Work / float64(machines); e.Engines < max(even, e.Chain) || e.Engines > even+e.Chain {
			t.Errorf("impossible: %+v", e)
		}
		row := fmt.Sprintf("| %d | %.1f h | %.1f h |", machines, e.Engines/3600, e.Shards/3600)
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/ci.md lacks the row %s (%d builds, %+v)", row, len(plan), e)
		}
	}
}
