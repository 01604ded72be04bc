package choose

import (
	"strings"
	"testing"

	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

func targets(t *testing.T, ids string) (parsed []gfx.Target) {
	for id := range strings.FieldsSeq(ids) {
		target, err := gfx.Parse(id)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, target)
	}
	return parsed
}

func TestSplitOutput(t *testing.T) {
	var m manifest.Manifest
	for _, target := range targets(t, "gfx90a:xnack+ gfx90a:xnack- gfx11-generic") {
		a := manifest.Artifact{Output: "deb", Component: "k", Arch: stacks.AMD64, GPUGroup: target.Slug(), GPUTargets: []gfx.Target{target}}
		loose, library := a, a
		loose.Package, library.Package, library.Alternative = "k-gpu-"+a.GPUGroup, "libk1-"+a.GPUGroup, "libk1"
		m.Artifacts = append(m.Artifacts, loose, library)
	}
	for gpus, want := range map[string]string{
		"gfx90a:xnack-":         "k-gpu-gfx90a.xnackoff libk1-gfx90a.xnackoff",
		"gfx1101":               "k-gpu-gfx11.generic libk1-gfx11.generic",
		"gfx1101 gfx90a:xnack+": "k-gpu-gfx11.generic k-gpu-gfx90a.xnackon libk1-gfx90a.xnackon libk1-gfx90a.xnackon has no code for gfx1101",
		"gfx906":                "deb has no code for gfx906, only for gfx11-generic, gfx90a:xnack+, gfx90a:xnack-; add the target to the stack's gfx and build again",
	} {
		choice, err := From(m, "deb", Machine{Arch: stacks.AMD64, GPUs: targets(t, gpus)})
		var words []string
		for _, a := range choice.Artifacts {
			words = append(words, a.Package)
		}
		got := strings.Join(append(words, choice.Warnings...), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("for %s:\n got %s\nwant %s", gpus, got, want)
		}
	}
}
