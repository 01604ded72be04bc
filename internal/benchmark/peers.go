//go:build linux

package main

import (
	"encoding/json"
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

func deviceCompiles(dist string) (count int) {
	var run report.Run
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(dist, "report", "report.json"))), &run))
	for _, target := range run.Targets {
		if strings.HasPrefix(target.Name, "gfx") {
			count += target.Compiled
		}
	}
	return count
}
