package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/pipelines/inspect"
)

// It takes 8 GiB of disk.
func TestInspectStreamsALargePackage(t *testing.T) {
	testenv.Full(t)
	testenv.Need(t, "dpkg-deb")
	const codeSize, codeOffset, memoryBudget = 41 << 30 / 10, 4096, 300_000_000
	const entry = "hipv4-amdgcn-amd-amdhsa--gfx906"
	bundle := []byte("__CLANG_OFFLOAD_BUNDLE__")
	for _, field := range []uint64{1, codeOffset, codeSize, uint64(len(entry))} {
		bundle = binary.LittleEndian.AppendUint64(bundle, field)
	}
	bundle = append(bundle, entry...)
	// The header of a code object of version 4 for gfx906. Zeros follow it.
	code := make([]byte, 64)
	copy(code, "\x7fELF\x02\x01\x01\x40\x02")
	code[16], code[18], code[20], code[48], code[49], code[52] = 3, 224, 1, 0x2f, 0x05, 64
	bundle = append(append(bundle, make([]byte, codeOffset-len(bundle))...), code...)

	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, "root", name) }
	control := "Package: large\nVersion: 1\nArchitecture: all\nMaintainer: Team <team@example.org>\nDescription: large\n"
	if err := errors.Join(
		os.MkdirAll(in("DEBIAN"), 0o755), os.WriteFile(in("DEBIAN/control"), []byte(control), 0o644),
		os.WriteFile(in("kernels.co"), bundle, 0o644), os.Truncate(in("kernels.co"), codeOffset+codeSize),
		exec.Command("dpkg-deb", "-Znone", "--build", in(""), filepath.Join(dir, "large.deb")).Run(),
	); err != nil {
		t.Fatal(err)
	}

	command := stackbuild(dir, sandboxEngine, "inspect", "--json", "--cache-dir", "cache", "large.deb")
	command.Stderr = t.Output()
	output, err := command.Output()
	var report inspect.Report
	if err = errors.Join(err, json.Unmarshal(output, &report)); err != nil {
		t.Fatal(err)
	}
	if len(report.GPUTargets) != 1 || report.GPUBytes[report.GPUTargets[0]] != codeSize {
		t.Errorf("got %s", output)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	if t.Logf("peak memory: %d MB", peak/1e6); peak > memoryBudget {
		t.Errorf("that is more than %d MB", int(memoryBudget/1e6))
	}
}
