package progress

import (
	"regexp"
	"strings"

	"example.org/stackbuild/pipelines/report"
)

var (
	missingCompiler = regexp.MustCompile(`\b(gcc|g\+\+|cc|c\+\+|gfortran|hipcc|cmake|make): not found`)
	missingScript   = regexp.MustCompile(`\./\S+: not found`)
	missingFile     = regexp.MustCompile(`/stackbuild/src/\S+ does not exist|No rule to make target`)
)

// hintFor names the usual cause of a failure whose log does not.
func hintFor(task report.Task, tail string) string {
	switch {
	case task.Kind == report.Test && missingCompiler.MatchString(tail):
		return "A test's root has no compilers. Call $CC or its like, or give the test compilers = true."
	case missingScript.MatchString(tail):
		return "If that file exists, its #! line names a program that is not in tools, or the file has CRLF line ends."
	case missingFile.MatchString(tail):
		return "If that file is in your folder, .gitignore has left it out. Add gitignore = false to the source."
	case tail == "" && task.Kind != report.Package && strings.HasPrefix(task.Reason, "sh:"):
		return "It printed nothing. A script ends at its first command that fails; start it with set -x to see which."
	}
	return ""
}
