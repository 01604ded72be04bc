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
	"syscall"

	"example.org/stackbuild/cmd/stackbuild-tune/plan"
)

// folder is the tuning folder that this program lies in.
type folder struct {
	plan.Plan
	dir string
}

// state outlasts an upgrade, which puts the default's link back.
type state struct {
	Chosen string `json:"chosen"`
	Pinned bool   `json:"pinned,omitempty"`
	// For identifies the machine and the candidates that were timed.
	For string `json:"for,omitempty"`
}

func openFolder() (*folder, error) {
	self, err := os.Executable()
	if err != nil { // A chroot may have no /proc.
		self, err = exec.LookPath(os.Args[0])
	}
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, err
	}
	f := &folder{dir: filepath.Dir(self)}
	data, err := os.ReadFile(f.path(plan.File))
	if err == nil {
		err = json.Unmarshal(data, &f.Plan)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the list of candidates (%w); install the package again", err)
	}
	return f, nil
}

func (f *folder) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

// lock lasts until the process ends. It also fails early for a user who could not activate anything.
func (f *folder) lock() error {
	const writable = 2
	if err := syscall.Access(f.dir, writable); err != nil {
		return fmt.Errorf("cannot change %s (%w); run this as its owner, or with sudo", f.dir, err)
	}
	handle, err := syscall.Open(f.dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// Some network file systems have no locks, and a rename is safe without.
	if err := syscall.Flock(handle, syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another tuning of this library is under way; wait for it to end")
	}
	return nil
}

func (f *folder) active() string {
	name, _ := os.Readlink(f.path(plan.Active)) // Activating mends a missing link.
	return name
}

// replace swaps in what create makes, so that a kill leaves either the old or the new.
func replace(path string, create func(temporary string) error) error {
	temporary := path + ".new"
	if err := os.RemoveAll(temporary); err != nil {
		return err
	}
	if err := create(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func (f *folder) activate(name string) error {
	return replace(f.path(plan.Active), func(temporary string) error { return os.Symlink(name, temporary) })
}

// state is empty if there is none that can be read.
func (f *folder) state() (s state) {
	if data, err := os.ReadFile(f.path(f.State)); err != nil || json.Unmarshal(data, &s) != nil {
		return state{}
	}
	return s
}

func (f *folder) choose(s state) error {
	data, err := json.Marshal(s)
	if err = errors.Join(err, f.activate(s.Chosen), os.MkdirAll(filepath.Dir(f.path(f.State)), 0o755)); err != nil {
		return err
	}
	return replace(f.path(f.State), func(temporary string) error { return os.WriteFile(temporary, data, 0o644) })
}

func (f *folder) reset() error {
	if err := os.Remove(f.path(f.State)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(f.path(f.State))) // It stays while anything else is in it.
	return f.activate(f.Default)
}
