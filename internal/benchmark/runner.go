//go:build linux

package main

import (
	"os"
	"path/filepath"
)

// freshRunner builds the demo as throw-away CI runners do: each has an empty cache, and a folder is shared.
func (b *bench) freshRunner() {
	const unchanged, changed = "fresh runner, nothing changed", "fresh runner, one file changed"
	if !b.wanted(unchanged, ours) {
		return
	}
	dir := b.path("runner")
	check(os.RemoveAll(dir))
	check(os.CopyFS(filepath.Join(dir, "stacks", "demo"), os.DirFS(filepath.Join(b.repository, "stacks", "demo"))))
	b.run(b.repository, "cp", "stack.hcl", "stack.lock.hcl", "LICENSE", dir)
	runner := func(args ...string) cost {
		b.run(dir, "rm", "-rf", "cache", "dist")
		return b.stackbuild(dir, append([]string{"run", "--cache-dir", "cache", "--remote-cache", filepath.Join(dir, "shared")}, args...)...)
	}
	cold := runner("--remote-cache-write")
	b.compare(unchanged, contender{ours, func() cost { return median(5, func() cost { return runner() }) }},
		contender{"no shared results", func() cost { return cold }})

	appendLine(filepath.Join(dir, "stacks", "demo", "info", "info.c"), "int edited;")
	b.compare(changed, contender{ours, func() cost { return runner() }})
	b.printCompiles(changed, dir)
}
