package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// BenchmarkScale shows how a first run and one with nothing to do grow with the stack.
func BenchmarkScale(b *testing.B) {
	for _, size := range []struct{ components, files int }{{1, 1}, {50, 1}, {500, 1}, {1, 2000}, {1, 20000}} {
		b.Run(fmt.Sprintf("components=%d/files=%d", size.components, size.files), func(b *testing.B) {
			dir := b.TempDir()
			description, _, _ := strings.Cut(smallStack, `component "tool"`)
			description += `output "deb" {}` + "\n"
			for i := range size.components {
				description += fmt.Sprintf("component \"c%d\" {\nsummary = \"Part\"\nsource { path = \"src\" }\nscript = \"cp -r . $DESTDIR$DATADIR/c%[1]d\"\n}\n", i)
			}
			files := map[string]string{"stack.hcl": description, "stack.lock.hcl": string(seedLock(b))}
			for i := range size.files {
				files[fmt.Sprintf("src/%d/%d", i/100, i)] = fmt.Sprintln(dir, i)
			}
			writeFiles(b, dir, files)
			first := stackbuild(dir, sandboxEngine, "run")
			succeed(b, first)
			var idle time.Duration
			for b.Loop() {
				again := stackbuild(dir, sandboxEngine, "run")
				again.Env = first.Env
				succeed(b, again)
				idle += processorTime(again)
			}
			b.ReportMetric(processorTime(first).Seconds(), "first-cpu-s")
			b.ReportMetric(idle.Seconds()*1000/float64(b.N), "idle-cpu-ms")
		})
	}
}

func processorTime(command *exec.Cmd) time.Duration {
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}
