//go:build linux

package launcher

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// fingerprint stands for all that one pass of the compiler reads: the preprocessed
// text, and the files behind it, whose columns and checksums reach debug information.
type fingerprint struct {
	digest string
	files  []string
}

// searchVariables add to the search for headers.
var searchVariables = []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}

// fingerprint preprocesses, unless nothing that could change the result has
// changed: the command, the files that were read, and the names of all files that
// might be found in their place.
func (l *launcher) fingerprint(args []string, s source) (fingerprint, error) {
	preprocess := func() (result, bool, error) { return l.preprocess(args, s) }
	var r result
	var err error
	if names, listed := l.names(); listed {
		parts := []string{"fingerprint", l.Compilers, l.Headers, names, l.compiler, l.dir, s.language, s.path, l.sum(s.path).digest}
		for _, name := range searchVariables {
			parts = append(parts, os.Getenv(name))
		}
		r, err = l.cachedByFiles(l.key(append(parts, withoutMissingFolders(args)...)...), l.sumAll, preprocess)
	} else {
		r, _, err = preprocess()
	}
	return fingerprint{string(r.object), r.files}, err
}

// withoutMissingFolders lets a layout whose prefix has no headers share with the others.
func withoutMissingFolders(args []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		if args[i] == "-isystem" {
			if _, err := os.Stat(args[i+1]); errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(args[i+1], "/opt/") {
				i++
				continue
			}
		}
		kept = append(kept, args[i])
	}
	return kept
}

// preprocess returns the fingerprint's digest as its object.
func (l *launcher) preprocess(args []string, s source) (r result, repeatable bool, err error) {
	argv := slices.Concat([]string{l.compiler}, args, []string{"-E", "-w", "-x", s.language, s.path})
	if l.isClang {
		argv = append(argv, "-Qunused-arguments")
	} else {
		argv = append(argv, "-fpch-preprocess", "-fno-working-directory")
	}
	out, err := capture(nil, argv...)
	if err != nil {
		return r, false, err
	}
	// These make the compiler read a file that the text does not show.
	for _, mark := range []string{".incbin", ".include", "pch_preprocess"} {
		if readsUnseen(out.stdout, mark) {
			return r, false, errDeclined
		}
	}
	r.files = filesNamedIn(out.stdout)
	contents, repeatable := l.sumAll(r.files)
	text := sha256.Sum256(l.toStable(out.stdout))
	r.object = []byte(digest(string(text[:]), contents))
	return r, repeatable && !mentionsUnlisted([]byte(strings.Join(args, " "))) && !slices.ContainsFunc(r.files, isProduct), nil
}

// readsUnseen tells an assembler directive from a member such as options.include_all.
func readsUnseen(text []byte, mark string) bool {
	for {
		i := bytes.Index(text, []byte(mark))
		if i < 0 {
			return false
		}
		if text = text[i+len(mark):]; len(text) > 0 && strings.IndexByte(" \t\\\"", text[0]) >= 0 {
			return true
		}
	}
}

// filesNamedIn returns the files of the line markers, each once.
func filesNamedIn(text []byte) []string {
	var files []string
	seen := map[string]bool{}
	for line := range bytes.Lines(text) {
		start, end := bytes.IndexByte(line, '"'), bytes.LastIndexByte(line, '"')
		if !bytes.HasPrefix(line, []byte("# ")) || start >= end || seen[string(line[start:end])] {
			continue
		}
		seen[string(line[start:end])] = true
		name, err := strconv.Unquote(string(line[start : end+1]))
		if info, missing := os.Stat(name); err == nil && missing == nil && !info.IsDir() {
			files = append(files, name)
		}
	}
	return files
}

type fileSum struct {
	digest string
	// repeatable is false if the same file may preprocess differently another time.
	repeatable bool
}

// mentionsUnlisted looks for what the preprocessor takes from outside the files of the line markers.
func mentionsUnlisted(text []byte) bool {
	for _, mark := range []string{"__DATE__", "__TIME__", "__TIMESTAMP__", "#embed", "# embed"} {
		if bytes.Contains(text, []byte(mark)) {
			return true
		}
	}
	return false
}

// sum reads each file once, though the passes for all targets ask for it.
func (l *launcher) sum(path string) fileSum {
	compute, _ := l.sums.LoadOrStore(path, sync.OnceValue(func() fileSum {
		text, err := os.ReadFile(path)
		sum := sha256.Sum256(text)
		return fileSum{hex.EncodeToString(sum[:]), err == nil && !mentionsUnlisted(text)}
	}))
	return compute.(func() fileSum)()
}

func (l *launcher) sumAll(files []string) (sum string, repeatable bool) {
	sums := make([]string, len(files))
	repeatable = true
	for i, path := range files {
		file := l.sum(path)
		sums[i], repeatable = file.digest, repeatable && file.repeatable
	}
	return digest(sums...), repeatable
}

func (l *launcher) sumDeviceLibraries(c *command) string {
	var parts []string
	for _, word := range c.words(preprocessor) {
		if _, dir, _ := strings.Cut(word, "="); hasAnyPrefix(word, deviceLibraryFlags...) {
			files, _ := filepath.Glob(filepath.Join(dir, "*.bc"))
			for _, file := range files {
				parts = append(parts, filepath.Base(file), l.sum(file).digest)
			}
		}
	}
	return digest(parts...)
}

// maxListed is where listing the folders would cost more than preprocessing.
const maxListed = 20_000

// headerNames sums the names of the files in every folder that the build can fill.
func (l *launcher) headerNames(c *command) (sum string, listed bool) {
	dirs := []string{spec.Source, spec.Build, l.dir, filepath.Dir(c.sources[0].path)}
	for _, f := range c.flags {
		if dir := f.words[len(f.words)-1]; hasAnyPrefix(f.words[0], "-I", "-isystem", "-iquote", "-idirafter") {
			dirs = append(dirs, strings.TrimPrefix(strings.TrimPrefix(dir, "-I"), "-isystem"))
		}
	}
	for _, name := range searchVariables {
		dirs = append(dirs, filepath.SplitList(os.Getenv(name))...)
	}
	var names, walked []string
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(l.dir, dir)
		}
		dir = filepath.Clean(dir) + "/"
		if isInstalled(dir) || hasAnyPrefix(dir, walked...) && !strings.Contains(dir, "/CMakeFiles/") {
			continue
		}
		walked = append(walked, dir)
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case len(names) > maxListed:
				return errDeclined
			case err == nil && entry.IsDir() && entry.Name() == "CMakeFiles" && path != dir:
				return fs.SkipDir
			case err == nil && !entry.IsDir() && !isProduct(path):
				names = append(names, path)
			}
			return nil
		})
		if err != nil {
			return "", false
		}
	}
	return l.key(names...), true
}

// isInstalled matches the files of the root and of the dependencies.
func isInstalled(path string) bool {
	return hasAnyPrefix(filepath.Clean(path)+"/", "/usr/", "/opt/", "/lib/", "/lib64/")
}

// isProduct matches files that appear while a build runs, in no fixed order.
func isProduct(path string) bool {
	if filepath.Ext(path) == "" && strings.HasPrefix(path, spec.Build+"/") {
		if info, err := os.Stat(path); err == nil && info.Mode()&0o100 != 0 {
			return true
		}
	}
	return isLinkInput(path) || strings.HasSuffix(path, ".d") || strings.HasPrefix(filepath.Base(path), ".ninja")
}

// key hashes parts, with the random folder of a CMake check taken out of them.
func (l *launcher) key(parts ...string) string {
	stable := make([]string, len(parts))
	for i, part := range parts {
		stable[i] = string(l.toStable([]byte(part)))
	}
	return digest(stable...)
}

const stableProbeDir = spec.Build + "/CMakeFiles/CMakeScratch/TryCompile"

func (l *launcher) toStable(text []byte) []byte {
	if !l.probe {
		return text
	}
	return bytes.ReplaceAll(text, []byte(l.dir), []byte(stableProbeDir))
}

func (l *launcher) fromStable(text []byte) []byte {
	if !l.probe {
		return text
	}
	return bytes.ReplaceAll(text, []byte(stableProbeDir), []byte(l.dir))
}
