package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

func newStore(t testing.TB) *cache.Store {
	t.Helper()
	store, err := cache.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func addLog(t testing.TB, store *cache.Store, text string) cache.Blob {
	t.Helper()
	blob, err := store.AddBytes([]byte(text), false)
	if err != nil {
		t.Fatal(err)
	}
	return blob
}

func filesOf(t testing.TB, store *cache.Store, run Run) map[string]dist.File {
	t.Helper()
	files, err := run.Files(store)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// largeRun builds, packages and tests each component for four targets. The last one fails on arm64.
func largeRun(t testing.TB, store *cache.Store, components int) Run {
	random := rand.New(rand.NewPCG(1, 2))
	run := Run{Stack: "large", Started: time.Unix(1e9, 0), Jobs: 16, Targets: []Target{{"gfx90a", 40, 900, 610, 3e8}, {"host", 70, 2000, 95, 0}}}
	run.Manifest.Version = "1.0"
	log := addLog(t, store, strings.Repeat("[1/2] Building C object part.c.o\n", 2000))
	failure := addLog(t, store, "part.c:3: error: unknown type name\n")
	ends := map[string]float64{}
	for i := range components {
		name, need := fmt.Sprint("part-", i), fmt.Sprint("part-", random.IntN(max(i, 1)))
		for _, target := range []string{"amd64/debian", "amd64/conda", "arm64/debian", "arm64/conda"} {
			previous, broken := "build "+need+"/"+target, i == components-1 && strings.HasPrefix(target, "arm64")
			for _, kind := range []Kind{Build, Package, Test} {
				task := Task{Name: fmt.Sprintf("%s %s/%s", kind, name, target), Kind: kind, Component: name, Target: target, Status: Cached, Start: ends[previous]}
				if i > 0 || kind != Build {
					task.Needs = []string{previous}
				}
				switch task.SetLog(log); {
				case broken && kind == Build:
					task.Status, task.Reason, task.Seconds = Failed, "cmake exited with status 1", 12
					task.SetLog(failure)
				case broken:
					task.Status, task.Reason = Skipped, "it needs "+previous
				case i%25 == 0:
					task.Status, task.Seconds = Done, 1+60*random.Float64()
				}
				previous, ends[task.Name] = task.Name, task.Start+task.Seconds
				run.Tasks, run.Seconds = append(run.Tasks, task), max(run.Seconds, ends[task.Name])
			}
			artifact := manifest.Artifact{Package: name, Component: name, Path: target + "/" + name, Output: "deb", Arch: stacks.Arch(target[:5]), Size: 1e5}
			for file := range 10 {
				artifact.Files = append(artifact.Files, manifest.File{Path: fmt.Sprintf("/usr/lib/%s/%d.so", name, file), Role: stacks.Library, Size: 1e4})
			}
			run.Manifest.Artifacts = append(run.Manifest.Artifacts, artifact)
		}
	}
	return run
}

// markup would end the page's data, and add an element, if it were not treated as text.
const markup = `</script><!--<i id="injected">{{style}}&amp;]]>`

func markupRun(t testing.TB, store *cache.Store) Run {
	failed := Task{Name: "build " + markup, Kind: Build, Component: markup, Target: markup, Status: Failed, Reason: "why " + markup, Seconds: 1e-7}
	failed.SetLog(addLog(t, store, "\x1b[31mlog\x1b[0m\x00 \xff"+markup))
	return Run{
		Stack: markup, Notices: []string{markup}, Targets: []Target{{Name: markup}},
		Tasks: []Task{failed, {Name: "test gpu", Kind: Test, Component: "constructor", Status: NotRun, Reason: "it needs a GPU"}},
		Manifest: manifest.Manifest{Artifacts: []manifest.Artifact{{
			Package: markup, Path: markup, Files: []manifest.File{{Path: markup}}, Waivers: []stacks.Waiver{{Files: []string{markup}, Reason: markup}},
		}}},
	}
}
