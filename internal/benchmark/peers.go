//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.org/stackbuild/pipelines/report"
)

const (
	ours  = "stackbuild"
	peerA = "A"
	peerB = "B"
)

// peerRoot makes, once, the trixie root that the peers build in.
func (b *bench) peerRoot() {
	if _, err := os.Stat(b.path("root.tar")); err != nil {
		b.run(b.work, "unshare", "--mount", "bash", b.path("scripts", "make-root.sh"))
	}
}

func (b *bench) inPeerRoot(dir string, argv ...string) cost {
	return b.run(dir, append([]string{"REPOSITORY=" + b.repository, "bash", b.path("scripts", "enter.sh"), "env"}, argv...)...)
}

// dropResults keeps the toolchains and the compiled helper.
func (b *bench) dropResults() { b.stackbuild(b.work, "cache", "drop", "steps", "compiles") }

// compiles counts those of the last run that no cache had.
func compiles(dist string) (host, device int) {
	var run report.Run
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(dist, "report", "report.json"))), &run))
	for _, target := range run.Targets {
		if strings.HasPrefix(target.Name, "gfx") {
			device += target.Compiled
		} else {
			host += target.Compiled
		}
	}
	return host, device
}

// printCompiles follows the row of a run that wrote dir/dist.
func (b *bench) printCompiles(scenario, dir string) {
	if b.wanted(scenario, ours) {
		host, device := compiles(filepath.Join(dir, "dist"))
		fmt.Printf("| %s | compiles | %d host, %d device | | |\n", scenario, host, device)
	}
}
