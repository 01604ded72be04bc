package jobs

import (
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// MachineMemory returns the bytes that this machine, or the container around this process, has.
func MachineMemory() int64 {
	var info unix.Sysinfo_t
	total := int64(math.MaxInt32) << 10
	if unix.Sysinfo(&info) == nil {
		total = int64(info.Totalram) * int64(info.Unit)
	}
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // Only a container has one there.
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		return min(total, limit)
	}
	return total
}
