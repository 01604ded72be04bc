//go:build linux

package launcher

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// largestLinked keeps whole libraries, which any edit changes, out of the cache.
const largestLinked = 16 << 20

// These of ld's flags write no further file, and read none that it does not list.
var (
	plainLinkFlags = set("--build-id --as-needed --no-as-needed --push-state --pop-state --enable-new-dtags --disable-new-dtags " +
		"--gc-sections --no-undefined --whole-archive --no-whole-archive --start-group --end-group --export-dynamic -O1")
	valuedLinkFlags = set("-z -soname --hash-style")
	folderLinkFlags = set("-rpath -rpath-link -L")
)

// link caches a link by clang, for which ld takes half a second to read all that
// the HIP runtime needs.
func (l *launcher) link(c *command, args []string) error {
	folders, understood := c.libraryFolders()
	if !understood || !l.isClang || l.probe || cacheIsOff() {
		return errDeclined
	}
	parts := slices.Concat([]string{"link", l.Surroundings, l.compiler, l.dir}, args, settings())
	for _, folder := range folders {
		if !isInstalled(folder) {
			entries, _ := os.ReadDir(folder) // ld passes over a missing one too.
			for _, entry := range entries {
				if path := filepath.Join(folder, entry.Name()); isLibrary(path) && !sameFile(path, c.output) {
					parts = append(parts, path)
				}
			}
		}
	}
	r, err := l.cachedByFiles(digest(parts...), sumLinked, func() (result, bool, error) { return l.runLink(c, args) })
	if err != nil {
		return err
	}
	_ = os.Remove(c.output) // As ld does; it may be a link to another file.
	if err := os.WriteFile(c.output, r.object, 0o777); err != nil {
		return err
	}
	_, _ = os.Stderr.Write(r.messages)
	return nil
}

func isLibrary(path string) bool { return isLinkInput(path) && filepath.Ext(path) != ".o" }

func sameFile(a, b string) bool {
	a, _ = filepath.Abs(a) // The working folder is known to exist.
	b, _ = filepath.Abs(b)
	return a == b
}

func (l *launcher) runLink(c *command, args []string) (r result, repeatable bool, err error) {
	list, err := os.CreateTemp("", "linked")
	if err != nil {
		return r, false, err
	}
	defer func() { _, _ = list.Close(), os.Remove(list.Name()) }() // It is in the step's own /tmp.
	if r, err = runFor(c.output, slices.Concat([]string{l.compiler}, args, []string{"-Wl,--dependency-file=" + list.Name()})); err != nil {
		return r, false, err
	}
	rules, err := os.ReadFile(list.Name())
	// After the output's rule, each input has an empty one of its own, with no escapes.
	_, inputs, _ := strings.Cut(string(rules), "\n\n")
	for line := range strings.Lines(inputs) {
		if path, isRule := strings.CutSuffix(line, ":\n"); isRule {
			r.files = append(r.files, path)
		}
	}
	return r, len(r.files) > 0 && len(r.object) <= largestLinked, err
}

// sumLinked does not read installed files, which are large and in the key. Their
// time and size show if the step has changed them.
func sumLinked(files []string) (sum string, complete bool) {
	sums := make([]string, len(files))
	for i, path := range files {
		if info, err := os.Stat(path); err == nil && isInstalled(path) {
			sums[i] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		} else if content, err := os.ReadFile(path); err == nil && !bytes.HasPrefix(content, []byte("!<thin>")) {
			sums[i] = digest(string(content))
		} else {
			return "", false
		}
	}
	return digest(sums...), true
}

// libraryFolders returns where a link searches, or false if it has a flag of unknown effect.
func (c *command) libraryFolders() (folders []string, understood bool) {
	var words []string
	for _, f := range c.flags {
		switch word, value := f.words[0], f.words[len(f.words)-1]; {
		case f.class != linker:
		case word == "-T", strings.HasPrefix(word, "-fuse-ld="), strings.HasPrefix(value, "-l:"):
			return nil, false
		case word == "-Xlinker":
			words = append(words, value)
		case strings.HasPrefix(word, "-Wl,"):
			words = append(words, strings.Split(word, ",")[1:]...)
		case strings.HasPrefix(word, "-L"):
			folders = append(folders, strings.TrimPrefix(value, "-L"))
		}
	}
	for len(words) > 0 {
		name, value, joined := strings.Cut(words[0], "=")
		if words = words[1:]; plainLinkFlags[name] && !joined {
			continue
		} else if !valuedLinkFlags[name] && !folderLinkFlags[name] || !joined && len(words) == 0 {
			return nil, false
		} else if !joined {
			value, words = words[0], words[1:]
		}
		if folderLinkFlags[name] {
			folders = append(folders, filepath.SplitList(value)...)
		}
	}
	for _, name := range []string{"LIBRARY_PATH", "LD_LIBRARY_PATH", "LD_RUN_PATH"} {
		folders = append(folders, filepath.SplitList(os.Getenv(name))...)
	}
	return folders, true
}
