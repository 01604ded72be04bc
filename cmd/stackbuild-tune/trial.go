//go:build linux

package main

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.org/stackbuild/cmd/stackbuild-tune/plan"
)

// check runs the correctness check on a candidate.
func (t *tuner) check(ctx context.Context, name string) error {
	// The loader would pass over a missing file, and take the active candidate's.
	for _, library := range t.Libraries {
		if _, err := os.Stat(filepath.Join(t.dir, name, library)); err != nil && filepath.Ext(library) != ".a" {
			return err
		}
	}
	_, err := t.run(ctx, name, t.Check)
	return err
}

// time returns the seconds that the benchmark prints last.
func (t *tuner) time(ctx context.Context, name string) (float64, error) {
	output, err := t.run(ctx, name, t.Benchmark)
	if err != nil {
		return 0, err
	}
	seconds, err := strconv.ParseFloat(lastLine(output), 64)
	if err != nil || !(seconds > 0) || math.IsInf(seconds, 0) {
		return 0, fmt.Errorf("%s ended with %.80q, not with its seconds", t.Benchmark[0], lastLine(output))
	}
	return seconds, nil
}

func lastLine(output string) string {
	output = strings.TrimSpace(output)
	return strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:])
}

// run starts a program with a candidate's libraries, active or not.
func (t *tuner) run(ctx context.Context, name string, argv []string) (string, error) {
	program := filepath.Join(t.dir, name, plan.Programs, argv[0])
	if _, err := os.Stat(program); err != nil {
		program = filepath.Join(t.dir, t.Default, plan.Programs, argv[0])
	}
	loader, err := t.loader(program, name)
	if err != nil {
		return "", err
	}
	// One that hangs must leave time for the others.
	ctx, cancel := context.WithTimeout(ctx, t.Budget/4)
	defer cancel()
	full := slices.Concat(t.emulator, loader, []string{program}, argv[1:])
	command := exec.CommandContext(ctx, full[0], full[1:]...)
	var stdout, stderr tail
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = t.scratch, &stdout, &stderr, 100*time.Millisecond
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Run(); err != nil && ctx.Err() != nil {
		return "", errors.New(argv[0] + " ran out of time")
	} else if err != nil {
		return "", fmt.Errorf("%s: %w %.200s", argv[0], err, lastLine(string(stderr)))
	}
	return string(stdout), nil
}

// loader calls the program's dynamic loader by name. Unlike LD_LIBRARY_PATH that
// overrules a run path, and it does not reach an emulator.
func (t *tuner) loader(program, name string) ([]string, error) {
	file, err := elf.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return nil, nil
	}
	interpreter, err := io.ReadAll(file.Progs[i].Open())
	dirs := []string{t.path(name)}
	for _, dir := range t.LibraryPath {
		dirs = append(dirs, t.path(dir))
	}
	return []string{string(bytes.TrimRight(interpreter, "\x00")), "--inhibit-rpath", "", "--library-path", strings.Join(dirs, ":")}, err
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 4096
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(data), nil
}
