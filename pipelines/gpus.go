package pipelines

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/pipelines/recipe"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// GPUs are the AMD GPUs that tests can use.
type GPUs struct {
	Processors []string
	Devices    []string
	// Absent says why there are none.
	Absent string
}

var targetVersion = regexp.MustCompile(`(?m)^gfx_target_version ([1-9]\d*)$`)

// FindGPUs reads what the kernel's driver says, from a machine's root folder.
func FindGPUs(root fs.FS) GPUs {
	var gpus GPUs
	nodes, _ := fs.Glob(root, "sys/class/kfd/kfd/topology/nodes/*/properties") // The pattern is well formed.
	for _, node := range nodes {
		properties, _ := fs.ReadFile(root, node) // A GPU that this user may not use cannot be read.
		if match := targetVersion.FindSubmatch(properties); match != nil {
			version, _ := strconv.Atoi(string(match[1]))
			gpus.Processors = append(gpus.Processors, fmt.Sprintf("gfx%d%x%x", version/10000, version/100%100, version%100))
		}
	}
	if _, err := fs.Stat(root, "dev/kfd"); err != nil || len(gpus.Processors) == 0 {
		return GPUs{Absent: "this machine has no AMD GPU"}
	}
	gpus.Devices = []string{"/dev/kfd", "/dev/dri"}
	return gpus
}

// choose returns the GPU on which a test of a cell runs.
func (g GPUs) choose(cell *stacks.Cell, need string, machine stacks.Arch) (string, error) {
	cannot := func(format string, args ...any) (string, error) {
		what := strings.Replace(need, stacks.AnyGPU, "a GPU", 1)
		return "", &recipe.NotRunnable{Reason: "it needs " + what + ", and " + fmt.Sprintf(format, args...)}
	}
	if len(g.Processors) == 0 {
		return cannot("%s", g.Absent)
	}
	if cell.Machine != machine || cell.CPU != stacks.Baseline {
		return cannot("an emulated CPU cannot drive one")
	}
	for _, processor := range g.Processors {
		built := len(cell.GFX) == 0 || slices.ContainsFunc(cell.GFX, func(t gfx.Target) bool { return t.RunsOn(processor) })
		if built && (need == stacks.AnyGPU || need == processor) {
			return processor, nil
		}
	}
	if need != stacks.AnyGPU && !slices.Contains(g.Processors, need) {
		return cannot("this machine has %s", strings.Join(g.Processors, ", "))
	}
	return cannot("this machine has %s, while the build is for %s", strings.Join(g.Processors, ", "), strings.Join(stacks.GFXNames(cell.GFX), ", "))
}
