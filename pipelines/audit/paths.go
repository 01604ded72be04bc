package audit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
)

// buildDirs exist only while a component is built.
var buildDirs = []string{spec.Home, stacks.ToolPrefix}

func within(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path.Clean(name)+"/", dir+"/") })
}

// installedDirs are the top folders in which a user's machine can have libraries.
var installedDirs = []string{"/usr", "/opt", "/lib", "/lib64"}

func (f *Findings) checkRunPaths(file File) {
	const cure = "Remove that -rpath: stackbuild's $LDFLAGS already has the one that the layout needs."
	for _, entry := range file.Info.RunPaths {
		switch {
		case entry == "":
			f.Add(stacks.AuditRunPath, file.Shown, "has an empty entry in its run path %q, which makes the loader search the working folder. %s", strings.Join(file.Info.RunPaths, ":"), cure)
		case within(entry, "$ORIGIN", "${ORIGIN}") || strings.HasPrefix(entry, "$ORIGIN/") || strings.HasPrefix(entry, "${ORIGIN}/"):
		case !path.IsAbs(entry):
			f.Add(stacks.AuditRunPath, file.Shown, "has the relative run path %q, which depends on the working folder. %s", entry, cure)
		case within(entry, buildDirs...) || strings.HasPrefix(entry, "/../") || !within(entry, installedDirs...):
			f.Add(stacks.AuditRunPath, file.Shown, "has the run path %q, which is in the build tree or another place where nothing is installed. %s", entry, cure)
		}
	}
}

func (f *Findings) checkBuildPaths(store *cache.Store, file File) error {
	if file.Kind == cache.Symlink && within(file.Target, buildDirs...) {
		f.Add(stacks.AuditBuildPath, file.Shown, "is a link to %s, which exists only during the build. Link to the installed path, without $DESTDIR.", file.Target)
	}
	if file.Kind != cache.File || file.Info.Kind != binary.Other || strings.Contains(file.Path, "/share/doc/") {
		return nil
	}
	number, line, err := findBuildPath(store, file.Blob)
	if number > 0 {
		f.Add(stacks.AuditBuildPath, file.Shown, "names the build tree or $DESTDIR on line %d: %.200q. Write the installed path, such as $PREFIX or $LIBDIR.", number, line)
	}
	return err
}

// findBuildPath returns the first line of a text file that names a build folder, or 0.
func findBuildPath(store *cache.Store, blob cache.Blob) (number int, line string, err error) {
	file, err := store.Open(blob)
	if err != nil {
		return 0, "", err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, int(min(blob.Size+1, 1<<20)))
	for number = 1; ; number++ {
		text, err := reader.ReadSlice('\n')
		switch {
		case bytes.IndexByte(text, 0) >= 0:
			return 0, "", nil
		case slices.ContainsFunc(buildDirs, func(dir string) bool { return namesDir(text, dir) }):
			return number, string(bytes.TrimSpace(text)), nil
		case errors.Is(err, io.EOF):
			return 0, "", nil
		case errors.Is(err, bufio.ErrBufferFull):
			number--
		case err != nil:
			return 0, "", err
		}
	}
}

// stepDirs tell a step's own folders from a path that only ends in this project's name.
var stepDirs = []string{"src", "build", "out", "bin", "llvm", "patches"}

func namesDir(text []byte, dir string) bool {
	if !bytes.Contains(text, []byte(dir+"/")) {
		return false
	}
	return dir != spec.Home || slices.ContainsFunc(stepDirs, func(below string) bool { return bytes.Contains(text, []byte(dir+"/"+below)) })
}
