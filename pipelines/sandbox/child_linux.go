package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

const (
	childName   = "stackbuild-sandbox"
	setupFailed = 125
	// hostname is the one that Dagger gives, which a step there cannot change.
	hostname = "dagger"
)

// Folders in a container's Dir.
const (
	topDir = "top"
	outDir = "out"
)

// container is what the child is told.
type container struct {
	Dir       string // scratch space on the cache's file system
	Layers    []string
	Argv, Env []string // without Argv, it is only set up
	Socket    string
	Devices   []string
	InMemory  []string
	Networked bool
}

// The child takes over before main, so any program that links this package can sandbox.
func init() {
	if len(os.Args) != 2 || os.Args[0] != childName {
		return
	}
	runtime.LockOSThread() // Capabilities belong to a thread.
	var c container
	err := json.Unmarshal([]byte(os.Args[1]), &c)
	if err == nil {
		err = c.enter()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(setupFailed)
	}
	if c.Argv == nil {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, c.Argv[0]+":", unix.Exec(c.Argv[0], c.Argv, c.Env))
	os.Exit(1)
}

func (c container) enter() error {
	unix.Umask(0o022)
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := os.Chdir(c.Dir); err != nil {
		return err
	}
	for _, setUp := range []func() error{c.mountRoot, c.mountFolders, c.mountDevices, pivot, dropCapabilities} {
		if err := setUp(); err != nil {
			return err
		}
	}
	return nil
}

func (c container) mountRoot() error {
	// Short names keep the mount's options within their limit, and free of commas and colons.
	lower := []string{topDir}
	for i, layer := range slices.Backward(c.Layers) {
		lower = append(lower, strconv.Itoa(i))
		if err := os.Symlink(layer, strconv.Itoa(i)); err != nil {
			return err
		}
	}
	overlay := func() error {
		for _, dir := range []string{"root", "changes/upper", "changes/work"} {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
		}
		// Without volatile, every step would end by syncing the whole file system.
		options := "userxattr,volatile,upperdir=changes/upper,workdir=changes/work,lowerdir=" + strings.Join(lower, ":")
		return mount("overlay", "root", "overlay", 0, options)
	}
	if overlay() == nil {
		return nil
	}
	// A cache on NFS, or in a container's own overlay, cannot hold an overlay's changes.
	if err := mount("tmpfs", "changes", "tmpfs", 0, ""); err != nil {
		return err
	}
	return overlay()
}

func (c container) mountFolders() error {
	for dir, at := range map[string]string{outDir: spec.Out, "build": spec.Build, "tmp": "/tmp"} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		if err := bind(dir, at); err != nil {
			return err
		}
	}
	for _, at := range c.InMemory {
		if err := mountNew("tmpfs", at, 0, "mode=755"); err != nil {
			return err
		}
	}
	if c.Socket != "" {
		if err := bind(c.Socket, spec.Socket); err != nil {
			return err
		}
	}
	// Runtimes read the machine's topology there. A container may not allow it, and few steps need it.
	_ = mountNew("sysfs", "/sys", unix.MS_RDONLY, "")
	// Read-only, since a user who is root outside could otherwise write the kernel's settings.
	return mountNew("proc", "/proc", unix.MS_RDONLY, "")
}

func (c container) mountDevices() error {
	if err := mountNew("tmpfs", "/dev", 0, "mode=755"); err != nil {
		return err
	}
	for _, device := range append([]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}, c.Devices...) {
		if err := bind(device, device); err != nil {
			return err
		}
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2", "ptmx": "pts/ptmx",
	} {
		if err := os.Symlink(target, "root/dev/"+name); err != nil {
			return err
		}
	}
	return errors.Join(mountNew("tmpfs", "/dev/shm", 0, "mode=1777"), mountNew("devpts", "/dev/pts", 0, "newinstance,ptmxmode=666"))
}

// mountPoint makes a folder or a file in the root. Going through os.Root keeps a
// link in a layer from leading it to the machine's own files.
func mountPoint(at string, isDir bool) (string, error) {
	root, err := os.OpenRoot("root")
	if err != nil {
		return "", err
	}
	defer root.Close()
	if isDir {
		err = root.MkdirAll(at[1:], 0o755)
	} else if err = root.MkdirAll(filepath.Dir(at[1:]), 0o755); err == nil {
		err = root.WriteFile(at[1:], nil, 0o644)
	}
	return "root" + at, err
}

func bind(source, at string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	target, err := mountPoint(at, info.IsDir())
	if err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func mountNew(kind, at string, flags uintptr, options string) error {
	target, err := mountPoint(at, true)
	if err != nil {
		return err
	}
	return mount(kind, target, kind, flags|unix.MS_NOSUID, options)
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}

func pivot() error {
	if err := os.Chdir("root"); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"), unix.Sethostname([]byte(hostname)))
}

// dropCapabilities leaves what root needs to work with its own files, so that a
// step cannot undo the mounts.
func dropCapabilities() error {
	kept := []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID, unix.CAP_KILL, unix.CAP_SETGID, unix.CAP_SETUID, unix.CAP_SYS_CHROOT}
	for capability := uintptr(0); ; capability++ {
		if slices.Contains(kept, capability) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			return nil // It was the last that this kernel has.
		} else if err != nil {
			return err
		}
	}
}
