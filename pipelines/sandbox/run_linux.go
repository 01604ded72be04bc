package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
)

// Available returns why this machine cannot sandbox, or nil if it can.
func (e Engine) Available() error {
	dir, err := e.Store.TempDir()
	if err != nil {
		return err
	}
	defer func() { _ = cache.RemoveAll(dir) }() // The store clears up what is left.
	if err := e.Store.Link(filepath.Join(dir, topDir), nil); err != nil {
		return err
	}
	return start(context.Background(), container{Dir: dir}, false)
}

// Run implements step.Engine.
func (e Engine) Run(ctx context.Context, job step.Job) (cache.Tree, error) {
	c := container{Layers: make([]string, len(job.Layers)), Argv: job.Argv, Env: job.Env, Socket: job.Socket, Devices: job.Devices, InMemory: job.InMemory, Networked: job.Networked}
	var top cache.Tree
	var group errgroup.Group
	for i, layer := range job.Layers {
		group.Go(func() (err error) {
			c.Layers[i], err = e.Store.Checkout(ctx, layer)
			return err
		})
	}
	group.Go(func() (err error) {
		top, err = topLayer(ctx, job)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	ctx, err := job.Admit()
	if err != nil {
		return nil, err
	}
	if c.Dir, err = e.Store.TempDir(); err != nil {
		return nil, err
	}
	defer func() { _ = cache.RemoveAll(c.Dir) }() // The store clears up what is left.
	if err := e.Store.Link(filepath.Join(c.Dir, topDir), top); err != nil {
		return nil, err
	}
	if err := start(ctx, c, job.Interactive); err != nil || job.Interactive {
		return nil, err
	}
	return e.Store.AddDir(filepath.Join(c.Dir, outDir))
}

// topLayer merges a job's inputs, since an overlay can have only so many layers.
func topLayer(ctx context.Context, job step.Job) (cache.Tree, error) {
	var entries []cache.Entry
	for _, input := range job.Inputs {
		tree, err := input.Tree.Load(ctx)
		if err != nil {
			return nil, err
		}
		entries = append(entries, tree.Under(strings.TrimPrefix(input.At, "/"))...)
	}
	if job.Helper != nil {
		entries = append(entries, cache.Entry{Path: spec.Helper[1:], Blob: *job.Helper})
	}
	return cache.NewTree(entries)
}

// start runs this program again in new namespaces, where it sets the container up.
func start(ctx context.Context, c container, interactive bool) error {
	if term := os.Getenv("TERM"); interactive {
		c.Env = append(slices.Clip(c.Env), "TERM="+term)
	}
	description, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if interactive {
		ctx = context.WithoutCancel(ctx) // Ctrl-C is for the shell.
	}
	command := exec.CommandContext(ctx, "/proc/self/exe")
	command.Args, command.Env = []string{childName, string(description)}, []string{}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
		Setsid:      !interactive, // A step must not reach the user's terminal.
	}
	if !c.Networked {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWNET
	}
	var messages bytes.Buffer
	if command.Stdout, command.Stderr = &messages, &messages; interactive {
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	}

	// The death signal comes when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		if ctx.Err() != nil {
			return err
		}
		return &UnavailableError{fmt.Errorf("user namespaces are off (%w)", errors.Unwrap(err))}
	}
	err = command.Wait()
	switch text := strings.TrimSpace(messages.String()); {
	case err == nil:
		return nil
	case interactive && command.ProcessState.ExitCode() != setupFailed:
		return nil // A shell ends with the status of the user's last command.
	case command.ProcessState.ExitCode() == setupFailed:
		return &UnavailableError{errors.New(text)}
	default:
		return errors.Join(err, errors.New(text))
	}
}
