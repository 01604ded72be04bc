package jobs

import "golang.org/x/sys/unix"

// MachineMemory returns half of this machine's, which is what Docker's virtual machine gets by default.
func MachineMemory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize") // Every macOS has it.
	return int64(total / 2)
}
