package deb

import (
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/cache"
)

// control returns the control file, with its fields in dpkg-gencontrol's order.
func (p Package) control() (string, error) {
	var text strings.Builder
	problems := []error{p.check()}
	field := func(name, value string) {
		problems = append(problems, checkLine(name, value))
		if value = strings.TrimSpace(value); value != "" {
			text.WriteString(name + ": " + value + "\n")
		}
	}
	relations := func(name string, lists []string) {
		all := splitRelations(lists)
		for _, one := range all {
			problems = append(problems, checkRelation(name, one))
		}
		field(name, strings.Join(all, ", "))
	}

	field("Package", p.Name)
	if p.Source != p.Name {
		field("Source", p.Source)
	}
	field("Version", p.Version)
	defaultSection := "misc"
	if len(p.BuildIDs) > 0 {
		field("Auto-Built-Package", "debug-symbols")
		defaultSection = "debug"
	}
	field("Architecture", p.Arch)
	field("Maintainer", p.Maintainer)
	field("Installed-Size", strconv.FormatInt(installedKiB(p.Files), 10))
	relations("Depends", p.Depends)
	relations("Recommends", p.Recommends)
	relations("Conflicts", p.Conflicts)
	relations("Replaces", p.Replaces)
	relations("Provides", p.Provides)
	field("Section", cmp.Or(p.Section, defaultSection))
	field("Priority", "optional")
	field("Multi-Arch", p.MultiArch)
	field("Homepage", p.Homepage)
	field("Description", oneLine(p.Summary))
	text.WriteString(extendedDescription(p.Description))
	field("Build-Ids", strings.Join(sortedSet(p.BuildIDs), " "))
	field("X-Rocm-Gpu-Architecture", strings.Join(p.GPUTargets, " "))
	for _, line := range p.Shlibs {
		problems = append(problems, checkLine("a line of shlibs", line))
	}
	return text.String(), errors.Join(problems...)
}

func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// installedKiB follows deb-substvars(5): files and links are rounded up, and
// each folder, the root included, counts as one.
func installedKiB(files cache.Tree) int64 {
	total := int64(len(files.Dirs()) + 1)
	for _, file := range files {
		total += (file.Size + int64(len(file.Target)) + 1023) / 1024
	}
	return total
}

func isConffile(e cache.Entry) bool {
	return e.Kind == cache.File && strings.HasPrefix(e.Path, "etc/")
}

// controlFiles returns the content of the control archive.
func (p Package) controlFiles(store *cache.Store, control string) (cache.Tree, error) {
	var conffiles, md5sums, triggers []string
	for _, file := range p.Files {
		if isConffile(file) { // dpkg sums these itself.
			conffiles = append(conffiles, "/"+file.Path)
		} else if file.Kind == cache.File {
			sum, err := md5Of(store.Path(file.Blob))
			if err != nil {
				return nil, err
			}
			md5sums = append(md5sums, fmt.Sprintf("%x  %s", sum, file.Path))
		}
	}
	if p.Ldconfig {
		triggers = []string{"activate-noawait ldconfig"}
	}
	texts, err := textTree(store, map[string]string{
		"control":   control,
		"conffiles": joinLines(conffiles),
		"md5sums":   joinLines(md5sums),
		"shlibs":    joinLines(p.Shlibs),
		"triggers":  joinLines(triggers),
	})
	for name, text := range p.Scripts {
		script, stored := store.TextFile(name, text, true)
		texts, err = append(texts, script), errors.Join(err, stored)
	}
	if err != nil {
		return nil, err
	}
	return cache.NewTree(texts)
}

// md5Of reads past the store's own check, which the payload's copy of the file goes through.
func md5Of(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sum := md5.New()
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), err
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// textTree stores the files that are not empty.
func textTree(store *cache.Store, contents map[string]string) (cache.Tree, error) {
	var entries []cache.Entry
	for name, content := range contents {
		if content == "" {
			continue
		}
		entry, err := store.TextFile(name, content, false)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return cache.NewTree(entries)
}
