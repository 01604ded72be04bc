//go:build linux

package launcher

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

const (
	// worthKeeping is how long a configure run must take for its result to be stored.
	worthKeeping = time.Second
	largestKept  = 64 << 20
)

// configured is a stored configure run. A tar file of the build folder follows it.
type configured struct {
	// Read are the files of the source that it opened, and Contents their sum.
	Read     []string `json:"read"`
	Contents string   `json:"contents"`
}

// Configure runs a command that fills the build folder, unless it has run before
// with the same surroundings, the same names in the source, and the same content in
// those files that it opened.
func Configure(argv []string) int {
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	step, noStep := spec.Load()
	dirs, listing, err := listSource()
	if present, _ := os.ReadDir(spec.Build); noStep != nil || step.Launcher == nil || err != nil || cacheIsOff() || len(present) > 0 {
		return exitStatus(command.Run())
	}
	key := digest(slices.Concat([]string{"configure", step.Launcher.Surroundings, listing}, argv, settings())...)
	if restored, err := restore(key); restored || err != nil {
		return exitStatus(err)
	}

	watch, err := watchReads(dirs)
	if err != nil {
		return exitStatus(command.Run())
	}
	start := time.Now()
	err = command.Run()
	if read, complete := watch.stop(); err == nil && complete && time.Since(start) > worthKeeping {
		if err := keep(key, read, start); err != nil {
			fmt.Println("-- The configured build folder is not cached:", err)
		}
	}
	return exitStatus(err)
}

// settings are the environment, less the job count, which changes no result.
func settings() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, spec.JobsVariable+"=") })
}

func listSource() (dirs []string, sum string, err error) {
	var parts []string
	err = filepath.WalkDir(spec.Source, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			dirs = append(dirs, path)
		}
		info, err := entry.Info()
		if err == nil {
			target, _ := os.Readlink(path) // Most are no links.
			parts = append(parts, path, info.Mode().String(), target)
		}
		return err
	})
	return dirs, digest(parts...), err
}

func restore(key string) (bool, error) {
	connection, entry, found, err := ask(spec.OpPeek, key)
	if err != nil {
		return false, nil
	}
	defer connection.File.Close()
	header, archive, _ := bytes.Cut(entry, []byte("\n"))
	var stored configured
	if !found || json.Unmarshal(header, &stored) != nil {
		return false, nil
	}
	if contents, _ := new(launcher).sumAll(stored.Read); contents != stored.Contents {
		return false, nil
	}
	fmt.Println("-- The configured build folder comes from the cache: nothing that was read for it has changed.")
	extract := exec.Command("tar", "-C", spec.Build, "-x")
	extract.Stdin, extract.Stderr = bytes.NewReader(archive), os.Stderr
	return true, extract.Run()
}

func keep(key string, read []string, start time.Time) error {
	// What it wrote anywhere else would be missing the next time.
	elsewhere, err := exec.Command("find", "/", "(", "-path", "/proc", "-o", "-path", "/sys", "-o", "-path", "/dev", "-o", "-path", spec.Build, ")", "-prune",
		"-o", "!", "-path", filepath.Join(spec.Out, spec.OutLog), "!", "-path", "/tmp", "-newermt", fmt.Sprintf("@%d.%09d", start.Unix(), start.Nanosecond()), "-print", "-quit").Output()
	if err != nil {
		return err
	} else if len(elsewhere) > 0 {
		return fmt.Errorf("it also changed %s", bytes.TrimSpace(elsewhere))
	}
	// Ninja goes by times, which only this format keeps exactly.
	archive, err := exec.Command("sh", "-c", `cd "$0" && [ $(du -sb . | cut -f1) -lt $1 ] && exec tar --format=posix -c .`, spec.Build, fmt.Sprint(largestKept)).Output()
	if err != nil {
		return err
	}
	stored := configured{Read: read}
	stored.Contents, _ = new(launcher).sumAll(read)
	header, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return put(key, slices.Concat(header, []byte("\n"), archive))
}
