package cpu

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path"
	"runtime"
	"time"
)

// ReportedCaches returns the bytes of the data cache of each level, as the kernel
// lists them below a machine's root folder. Many Arm and virtual machines list none.
func ReportedCaches(root fs.FS) map[int]int64 {
	sizes := map[int]int64{}
	dirs, _ := fs.Glob(root, "sys/devices/system/cpu/cpu0/cache/index*") // The pattern is well formed.
	for _, dir := range dirs {
		var text string
		for _, name := range []string{"level", "type", "size"} {
			data, _ := fs.ReadFile(root, path.Join(dir, name)) // What is missing fails the scan below.
			text += string(data)
		}
		var level int
		var kind string
		var kibibytes int64
		if _, err := fmt.Sscanf(text, "%d\n%s\n%dK", &level, &kind, &kibibytes); err == nil && kind != "Instruction" && kibibytes > 0 {
			sizes[level] = kibibytes << 10
		}
	}
	return sizes
}

// MeasuredCaches finds the sizes of the first two levels by where loads get slower.
func MeasuredCaches() map[int]int64 {
	const smallest, largest, jump = 16 << 10, 8 << 20, 1.8
	sizes, plateau := map[int]int64{}, latency(smallest)
	for size := 2 * smallest; size <= largest && len(sizes) < 2; size *= 2 {
		if took := latency(size); took > jump*plateau {
			sizes[len(sizes)+1] = int64(size / 2)
			size *= 2 // The first size past a cache still partly fits into it.
			plateau = latency(size)
		}
	}
	return sizes
}

// latency times loads that visit a buffer's lines in an order that no prefetcher can guess.
func latency(size int) float64 {
	const wordsPerLine, loads, tries = 16, 50_000, 3
	next, order := make([]int32, size/4), rand.Perm(size/4/wordsPerLine)
	for i, line := range order {
		next[line*wordsPerLine] = int32(order[(i+1)%len(order)] * wordsPerLine)
	}
	best, at := time.Hour, int32(0)
	for range tries {
		start := time.Now()
		for range loads {
			at = next[at]
		}
		best = min(best, time.Since(start))
	}
	runtime.KeepAlive(at)
	return best.Seconds()
}
