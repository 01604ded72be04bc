//go:build linux

// Benchmark times stackbuild beside its peers, on the same compilers, flags, tests
// and processors, and prints the table of docs/performance.md. It needs root,
// mmdebstrap, sbuild and micromamba.
//
//	go run ./internal/benchmark [-only PATTERN] [-work FOLDER]
package main

import (
	"bytes"
	"cmp"
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.org/stackbuild/internal/testenv"
)

//go:embed scripts
var scripts embed.FS

// bench is the folder that a benchmark works in.
type bench struct {
	work, repository string
	only             *regexp.Regexp
	jobs             int
}

func main() {
	only := flag.String("only", "", "run the rows whose `pattern` matches, such as rocrand or 'demo.*(stackbuild|B)$'")
	work := flag.String("work", testenv.CacheDir()+"-benchmark", "the `folder` for roots and builds, which is kept")
	flag.Parse()
	log.SetFlags(0)
	b := &bench{work: *work, repository: must(os.Getwd()), only: must(regexp.Compile(*only)), jobs: runtime.NumCPU()}
	check(os.RemoveAll(b.path("scripts")))
	check(os.CopyFS(b.work, scripts))
	b.run(b.repository, "go", "build", "-o", b.path("stackbuild"), "./cmd/stackbuild")

	fmt.Printf("| Scenario | Tool | Wall | CPU | Times stackbuild's wall |\n|---|---|--:|--:|--:|\n")
	b.toolchain()
	b.oneFile()
	b.nothingToDo()
	b.daggerOverhead()
	b.freshRunner()
	for _, library := range libraries {
		b.matrix(library)
	}
}

// A benchmark that cannot go on has nothing to clean up, so errors end it on the spot.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) path(elements ...string) string {
	return filepath.Join(b.work, filepath.Join(elements...))
}

func write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o755))
	check(os.WriteFile(path, []byte(text), 0o644))
}

func appendLine(path, line string) { write(path, string(must(os.ReadFile(path)))+"\n"+line+"\n") }

// cost is what a command took.
type cost struct {
	wall, cpu time.Duration
	// peak is the most memory, in bytes, of any one of its processes.
	peak int64
}

// run takes settings of the form NAME=VALUE before the program, as a shell does.
func (b *bench) run(dir string, argv ...string) cost {
	command := exec.Command("env", argv...)
	var output bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = dir, &output, &output
	command.Env = append(os.Environ(), "WORK="+b.work, fmt.Sprint("JOBS=", b.jobs), "STACKBUILD_CACHE_DIR="+b.path("cache"), "STACKBUILD_ENGINE=sandbox")
	start := time.Now()
	err := command.Run()
	wall := time.Since(start)
	write(b.path("last.log"), output.String())
	if err != nil {
		log.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, output.Bytes()[max(0, output.Len()-4000):])
	}
	state := command.ProcessState
	return cost{wall, state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

func (b *bench) stackbuild(dir string, args ...string) cost {
	return b.run(dir, append([]string{b.path("stackbuild")}, args...)...)
}

// contender is one tool's way through a scenario. Only what it returns counts.
type contender struct {
	tool string
	run  func() cost
}

func (b *bench) wanted(scenario string, tools ...string) bool {
	for _, tool := range tools {
		if b.only.MatchString(scenario + ": " + tool) {
			return true
		}
	}
	return false
}

// compare prints a row for each contender, and returns the cost of the first, which the others are measured by.
func (b *bench) compare(scenario string, contenders ...contender) cost {
	first := b.measure(scenario, cost{}, contenders[0])
	for _, c := range contenders[1:] {
		b.measure(scenario, first, c)
	}
	return first
}

func (b *bench) measure(scenario string, by cost, c contender) cost {
	if !b.wanted(scenario, c.tool) {
		return cost{}
	}
	took, ratio := c.run(), ""
	if by.wall > 0 {
		ratio = fmt.Sprintf("%.1f", took.wall.Seconds()/by.wall.Seconds())
	}
	fmt.Printf("| %s | %s | %.4g s | %.4g s | %s |\n", scenario, c.tool, took.wall.Seconds(), took.cpu.Seconds(), ratio)
	return took
}

// median is for what is over in a moment.
func median(runs int, measure func() cost) cost {
	costs := make([]cost, runs)
	for i := range costs {
		costs[i] = measure()
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[runs/2]
}
