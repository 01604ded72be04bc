//go:build linux

package main

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"
)

// From linux/audit.h, linux/seccomp.h and the system call tables.
var kernelABI = map[string]struct{ arch, seccomp uint32 }{
	"amd64": {0xc000003e, 317},
	"arm64": {0xc00000b7, 277},
}[runtime.GOARCH]

const (
	ioUringSetup = 425
	x32Calls     = 0x40000000

	offsetCall, offsetArch, offsetFirstArgument = 0, 4, 16

	allow        = 0x7fff0000
	failWith     = 0x00050000
	noNewPrivs   = 38
	setFilter    = 1
	onAllThreads = 1
)

// refuseNetwork lets this process and its children open only sockets that stay on
// the machine. It needs no privilege, so it works in any container.
func refuseNetwork() error {
	load := func(offset uint32) syscall.SockFilter {
		return syscall.SockFilter{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifTrue, ifFalse uint8) syscall.SockFilter {
		return syscall.SockFilter{Code: syscall.BPF_JMP | test | syscall.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}
	}
	give := func(action uint32) syscall.SockFilter {
		return syscall.SockFilter{Code: syscall.BPF_RET | syscall.BPF_K, K: action}
	}
	filter := []syscall.SockFilter{
		// Other system call tables and io_uring would be ways around the filter.
		load(offsetArch),
		jump(syscall.BPF_JEQ, kernelABI.arch, 0, 3),
		load(offsetCall),
		jump(syscall.BPF_JGE, x32Calls, 1, 0),
		jump(syscall.BPF_JEQ, ioUringSetup, 0, 1),
		give(failWith | uint32(syscall.ENOSYS)),

		jump(syscall.BPF_JEQ, syscall.SYS_SOCKET, 0, 4),
		load(offsetFirstArgument),
		jump(syscall.BPF_JEQ, syscall.AF_UNIX, 2, 0),
		jump(syscall.BPF_JEQ, syscall.AF_NETLINK, 1, 0),
		give(failWith | uint32(syscall.EACCES)),
		give(allow),
	}
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivs, 1, 0, 0, 0, 0)
	var refusingThread uintptr
	if errno == 0 {
		refusingThread, _, errno = syscall.RawSyscall(uintptr(kernelABI.seccomp), setFilter, onAllThreads, uintptr(unsafe.Pointer(&program)))
	}
	if errno != 0 || refusingThread != 0 {
		return fmt.Errorf("the step cannot be cut off from the network: seccomp: %w", errno)
	}
	return nil
}
