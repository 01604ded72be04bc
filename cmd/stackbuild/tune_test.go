package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.org/stackbuild/internal/testenv"
)

var timingLine = regexp.MustCompile(`(?m)^(\S+) takes (\S+)$`)

// BenchmarkTuning installs stacks/tuned, and judges each search by a timing of the whole grid.
func BenchmarkTuning(b *testing.B) {
	testenv.Need(b, "micromamba")
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(repository(), "stacks/tuned"))); err != nil {
		b.Fatal(err)
	}
	succeed(b, stackbuild(dir, sandboxEngine, "lock", "--update"))
	succeed(b, stackbuild(dir, sandboxEngine, "run", "--only", "arch=amd64", "--only", "output=conda"))
	succeed(b, exec.Command("micromamba", "create", "-qy", "-r", dir, "-p", dir+"/env", "--override-channels", "-c", dir+"/dist/conda", "matmul"))
	tune := func(args ...string) string { return succeed(b, exec.Command(dir+"/env/bin/matmul-tune", args...)) }
	active := func() string { return strings.Fields(tune("--status"))[0] }

	grid := map[string]float64{}
	const passes = 3
	for range passes {
		for _, match := range timingLine.FindAllStringSubmatch(tune("--all", "--verbose", "--budget", "10m"), -1) {
			if seconds, _ := strconv.ParseFloat(match[2], 64); grid[match[1]] == 0 || seconds < grid[match[1]] {
				grid[match[1]] = seconds
			}
		}
	}
	tune("--reset")
	standard, best := grid[active()], slices.Min(slices.Collect(maps.Values(grid)))

	var found []float64
	mostTimed := 0
	for b.Loop() {
		timed := map[string]bool{}
		for _, match := range timingLine.FindAllStringSubmatch(tune("--verbose"), -1) {
			timed[match[1]] = true
		}
		found, mostTimed = append(found, grid[active()]), max(mostTimed, len(timed))
	}
	b.ReportMetric(float64(len(grid)), "candidates")
	b.ReportMetric(float64(mostTimed), "timed")
	b.ReportMetric(100*(slices.Max(found)/best-1), "worst-%-over-best")
	b.ReportMetric(standard/slices.Max(found), "worst-gain")
	b.ReportMetric(slices.Max(slices.Collect(maps.Values(grid)))/best, "grid-spread")
}
