package pack

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
)

var (
	includeLine    = regexp.MustCompile(`(?m)^\s*#\s*include\s*[<"]([^>"\n]+)[>"]`)
	requiresLine   = regexp.MustCompile(`(?m)^Requires(?:\.private)?:(.*)$`)
	findDependency = regexp.MustCompile(`\bfind_dependency\(\s*([\w.+-]+)`)

	// everyCompilerHas matches the packages that come with a compiler.
	everyCompilerHas = regexp.MustCompile(`^(libc6-dev|linux-libc-dev|libcrypt-dev|libstdc\+\+|libgcc)`)
)

// largestScanned is far above any header that people write.
const largestScanned = 4 << 20

// relateHeaders makes a -dev package depend on Debian's packages of the headers,
// pkg-config modules and CMake packages that its own files ask for.
func (j *unitJob) relateHeaders(p *part) error {
	if j.isConda() {
		return nil
	}
	ours := j.stackPaths()
	for _, f := range p.files {
		if f.role != stacks.Dev || f.Kind != cache.File || f.info.Kind != binary.Other || f.Size > largestScanned {
			continue
		}
		text, err := j.Store.Bytes(f.Blob)
		if err != nil {
			return err
		}
		for _, candidates := range j.askedFor(f.Path, string(text)) {
			if slices.ContainsFunc(candidates, func(name string) bool { return ours[path.Base(name)] }) {
				continue
			}
			for _, name := range candidates {
				if owner := j.debian.Owner(name); owner != nil && owner.ForTarget && !everyCompilerHas.MatchString(owner.Name) {
					p.system = append(p.system, owner.Name)
					break
				}
			}
		}
	}
	return nil
}

// stackPaths returns the base names of the -dev files of this unit and its dependencies.
func (j *unitJob) stackPaths() map[string]bool {
	names := map[string]bool{}
	for _, f := range j.flavours[0].files {
		names[path.Base(f.Path)] = true
	}
	for _, dep := range j.deps {
		for _, pkg := range dep.Packages {
			for _, f := range pkg.Files {
				names[path.Base(f.Path)] = true
			}
		}
	}
	return names
}

// askedFor returns, for each thing that a file asks for, where Debian would have it.
func (j *unitJob) askedFor(name, text string) [][]string {
	triplet := j.Cells[0].Machine.Triplet()
	var asked [][]string
	switch path.Ext(name) {
	case ".pc":
		for _, match := range requiresLine.FindAllStringSubmatch(text, -1) {
			for module := range strings.FieldsSeq(strings.ReplaceAll(match[1], ",", " ")) {
				asked = append(asked, []string{path.Join("usr/lib", triplet, "pkgconfig", module+".pc"), path.Join("usr/share/pkgconfig", module+".pc")})
			}
		}
	case ".cmake":
		for _, match := range findDependency.FindAllStringSubmatch(text, -1) {
			dir := path.Join("usr/lib", triplet, "cmake", match[1])
			asked = append(asked, []string{path.Join(dir, match[1]+"Config.cmake"), path.Join(dir, strings.ToLower(match[1])+"-config.cmake")})
		}
	default:
		for _, match := range includeLine.FindAllStringSubmatch(text, -1) {
			asked = append(asked, []string{path.Join("usr/include", match[1]), path.Join("usr/include", triplet, match[1])})
		}
	}
	return asked
}
