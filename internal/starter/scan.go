package starter

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.org/stackbuild/stacks"
)

var (
	cLike       = []string{".c", ".cc", ".cpp", ".cxx", ".cu", ".hip", ".h", ".hpp"}
	fortranLike = []string{".f", ".for", ".f90", ".f95", ".f03", ".f08"}
	ruleFiles   = map[System]string{CMake: ".cmake", Meson: ".build", Make: ".mk"}

	// notShipped are the folders whose code is seldom installed.
	notShipped = regexp.MustCompile(`(?i)(^|/)(tests?|examples?|samples?|bench\w*|docs?)/`)
	hipHeader  = regexp.MustCompile(`#\s*include\s*[<"]hip/`)
	cmakeHIP   = regexp.MustCompile(`(?i:project|enable_language)\s*\([^)]*\bHIP\b`)
	// Without its compiler, configuring fails even if no file is in the language.
	declaredFortran = regexp.MustCompile(`(?i)(project|enable_language|add_languages)\s*\([^)]*\bfortran\b`)
)

// scan reads the build files, and finds the languages.
func (p *Project) scan(dir fs.FS) error {
	var rules strings.Builder
	var hip, fortran, kernels bool
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		extension := strings.ToLower(path.Ext(name))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && isGenerated(dir, name):
			return fs.SkipDir
		case !entry.Type().IsRegular():
		case slices.Contains(mainFiles[p.System], entry.Name()) || extension == ruleFiles[p.System]:
			text, err := head(dir, name)
			rules.WriteString(uncommented(text) + "\n")
			return err
		case slices.Contains(fortranLike, extension):
			fortran = fortran || !notShipped.MatchString(name)
		case slices.Contains(cLike, extension):
			text, err := head(dir, name)
			hip = hip || extension == ".hip" || hipHeader.MatchString(text)
			// CUDA's kernels look the same, but Debian's hipcc is not given them.
			isCUDA := extension == ".cu" && !hipHeader.MatchString(text)
			kernels = kernels || !isCUDA && strings.Contains(text, "__global__") && !notShipped.MatchString(name)
			return err
		}
		return nil
	})
	p.rules = rules.String()
	p.Languages = []stacks.Language{stacks.C, stacks.CXX}
	if hip || cmakeHIP.MatchString(p.rules) {
		p.Languages, p.Kernels = append(p.Languages, stacks.HIP), kernels
	}
	if fortran || declaredFortran.MatchString(p.rules) {
		p.Languages = append(p.Languages, stacks.Fortran)
	}
	return err
}

// isGenerated recognises hidden folders, build trees and stackbuild's output.
func isGenerated(dir fs.FS, name string) bool {
	return strings.HasPrefix(path.Base(name), ".") || slices.ContainsFunc([]string{"CMakeCache.txt", "meson-private", "report/written.json"}, func(sign string) bool {
		_, err := fs.Stat(dir, path.Join(name, sign))
		return err == nil
	})
}

// head leaves out the rest of a generated table.
func head(dir fs.FS, name string) (string, error) {
	file, err := dir.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1<<20))
	return string(text), err
}
