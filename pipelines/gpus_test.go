package pipelines

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// machineWith returns a root folder whose driver lists a CPU and some GPUs.
func machineWith(versions ...int) fstest.MapFS {
	root := fstest.MapFS{"dev/kfd": {}}
	for i, version := range append([]int{0}, versions...) {
		properties := fmt.Sprintf("simd_count 4\ngfx_target_version %d\nvendor_id 4098\n", version)
		root[fmt.Sprintf("sys/class/kfd/kfd/topology/nodes/%d/properties", i)] = &fstest.MapFile{Data: []byte(properties)}
	}
	return root
}

func TestFindGPUs(t *testing.T) {
	gpus := FindGPUs(machineWith(90010, 100300, 110501, 90500))
	if want := []string{"gfx90a", "gfx1030", "gfx1151", "gfx950"}; !slices.Equal(gpus.Processors, want) || !slices.Contains(gpus.Devices, "/dev/kfd") {
		t.Errorf("found %+v, want %v and their devices", gpus, want)
	}
	container := machineWith(90010)
	delete(container, "dev/kfd")
	for name, root := range map[string]fstest.MapFS{"no driver": {}, "only a CPU": machineWith(), "no device": container} {
		if gpus := FindGPUs(root); gpus.Absent == "" || len(gpus.Processors)+len(gpus.Devices) > 0 {
			t.Errorf("%s: found %+v", name, gpus)
		}
	}
}

func TestChooseGPU(t *testing.T) {
	gpus := FindGPUs(machineWith(90010, 100300))
	for _, c := range []struct {
		need, builtFor string
		arch           stacks.Arch
		want           string
	}{
		{"any", "gfx1030", stacks.AMD64, "gfx1030"},
		{"any", "gfx10-3-generic", stacks.AMD64, "gfx1030"},
		{"any", "", stacks.AMD64, "gfx90a"},
		{"gfx90a", "gfx90a:xnack- gfx1030", stacks.AMD64, "gfx90a"},
		{"gfx950", "gfx950 gfx1030", stacks.AMD64, "it needs gfx950, and this machine has gfx90a, gfx1030"},
		{"gfx950", "", stacks.AMD64, "it needs gfx950, and this machine has gfx90a, gfx1030"},
		{"any", "gfx1100", stacks.AMD64, "it needs a GPU, and this machine has gfx90a, gfx1030, while the build is for gfx1100"},
		{"any", "gfx1030", stacks.ARM64, "it needs a GPU, and an emulated CPU cannot drive one"},
	} {
		cell := &stacks.Cell{}
		cell.Machine = c.arch
		for name := range strings.FieldsSeq(c.builtFor) {
			target, err := gfx.Parse(name)
			if err != nil {
				t.Fatal(err)
			}
			cell.GFX = append(cell.GFX, target)
		}
		got, err := gpus.choose(cell, c.need, stacks.AMD64)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s in a build for %q: got %q, want %q", c.need, c.builtFor, got, c.want)
		}
	}
}
