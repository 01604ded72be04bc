//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// runStep returns an error only if the helper itself cannot work. How the
// commands ended goes into the status file, so every engine reports it alike.
func runStep() error {
	s, err := spec.Load()
	if err != nil {
		return err
	}
	shell := os.Getenv(spec.ShellVariable)
	if err := isolate(s); err != nil {
		return err
	}
	if shell != "" {
		return openShell(s, shell)
	}
	log, err := os.OpenFile(filepath.Join(spec.Out, spec.OutLog), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()

	var status spec.Status
	if err := work(s, log); err != nil {
		if status.Failure = err.Error(); isNearlyFull(spec.Out) {
			status.Failure += "; " + syscall.ENOSPC.Error() // There may have been no room to log that.
		}
		_ = os.RemoveAll(spec.Destdir) // It is of no use now, and may be large.
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage); err != nil {
		return err
	}
	status.PeakMemory = usage.Maxrss << 10
	data, err := json.Marshal(status)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(spec.Out, spec.OutStatus), data, 0o644)
}

func isNearlyFull(dir string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < 16<<20
}

// isolate replaces what the engine has set up with what the step describes.
func isolate(s spec.Spec) error {
	env := slices.Clone(s.Env)
	for _, name := range []string{spec.JobsVariable, spec.PlainVariable, "TERM"} {
		if value, set := os.LookupEnv(name); set && (name != "TERM" || os.Getenv(spec.ShellVariable) != "") {
			env = append(env, name+"="+value)
		}
	}
	os.Clearenv()
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	syscall.Umask(0o022)
	for _, dir := range []string{spec.Source, spec.Build, spec.Destdir, "/tmp", os.Getenv("HOME")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if err := errors.Join(reorderSource(), dateFolders(spec.Source)); err != nil {
		return err
	}
	if s.Unguarded {
		return nil
	}
	return refuseNetwork()
}

// dateFolders is for Dagger, which keeps the times of the files that it is sent, but not of folders.
func dateFolders(top string) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.ModTime().Equal(spec.FileTime) {
			return err
		}
		return os.Chtimes(path, spec.FileTime, spec.FileTime)
	})
}

func work(s spec.Spec, log *os.File) error {
	if err := runAll(slices.Concat(setup(s), s.Commands), log); err != nil {
		return err
	}
	if err := normalise(spec.Destdir); err != nil {
		return err
	}
	if s.Finish != nil {
		if err := finish(*s.Finish, log); err != nil {
			return err
		}
	}
	if s.KeepBuild {
		keep := []string{"sh", "-ec", `find . \( -name '*.o' -o -type p -o -type s \) -delete; cp -a . "$0"`, filepath.Join(spec.Out, spec.OutBuild)}
		if err := runAll([]spec.Command{{Dir: spec.Build, Argv: keep}}, log); err != nil {
			return err
		}
	}
	return normalise(spec.Out)
}

func setup(s spec.Spec) []spec.Command {
	settings, _ := filepath.Glob("/etc/ld.so.conf.d/*.conf")
	beyondLibc := func(name string) bool {
		return filepath.Base(name) != "libc.conf" && !strings.HasSuffix(name, "-linux-gnu.conf")
	}
	if s.Ldconfig == nil || !slices.ContainsFunc(settings, beyondLibc) {
		return s.Setup
	}
	return append([]spec.Command{{Dir: "/", Argv: s.Ldconfig}}, s.Setup...)
}

func runAll(commands []spec.Command, log *os.File) error {
	for _, c := range commands {
		command := exec.Command(c.Argv[0], c.Argv[1:]...)
		command.Dir, command.Stdout, command.Stderr = c.Dir, log, log
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		err := command.Run()
		if command.Process != nil {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // Mostly nothing is left in the background.
		}
		if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && wasKilled(exit) {
			return fmt.Errorf("%s was killed, likely for being out of memory; lower -j, or give the component a memory setting", c.Argv[0])
		} else if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(c.Argv[0]), err)
		}
	}
	return nil
}

// wasKilled also knows the status with which a shell passes on that its child was.
func wasKilled(exit *exec.ExitError) bool {
	status, _ := exit.Sys().(syscall.WaitStatus)
	return status.Signal() == syscall.SIGKILL || exit.ExitCode() == 128+int(syscall.SIGKILL)
}

// normalise gives files the modes and times that they have when they come from the
// cache, for an engine that hands them straight to the next step.
func normalise(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a device, socket or pipe; a package holds only files, folders and links", strings.TrimPrefix(path, spec.Destdir))
		}
		mode := fs.FileMode(0o644)
		if info.IsDir() || info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		return errors.Join(os.Chmod(path, mode), os.Chtimes(path, spec.FileTime, spec.FileTime))
	})
}
