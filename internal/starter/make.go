package starter

import (
	"regexp"
	"strings"
)

// makeVariables are set on the command line where a Makefile assigns them, since it
// then ignores the environment. Flags are not: a Makefile's own are often essential.
var makeVariables = []struct {
	name, value string
	isFolder    bool
}{
	{"CC", "$CC", false}, {"CXX", "$CXX", false}, {"FC", "$FC", false}, {"AR", "$AR", false}, {"HIPCC", "hipcc", false},
	{"PREFIX", "$PREFIX", true}, {"prefix", "$PREFIX", true},
	{"BINDIR", "$BINDIR", true}, {"bindir", "$BINDIR", true},
	{"LIBDIR", "$LIBDIR", true}, {"libdir", "$LIBDIR", true},
	{"INCLUDEDIR", "$INCLUDEDIR", true}, {"includedir", "$INCLUDEDIR", true},
}

func (p *Project) hasTarget(name string) bool {
	return regexp.MustCompile(`(?m)^([\w-]+ +)*` + name + `( +[\w-]+)* *:`).MatchString(p.rules)
}

// makeSettings returns the assignments, with the folders below root.
func (p *Project) makeSettings(root string) string {
	var text strings.Builder
	for _, v := range makeVariables {
		assigned := firstGroup(`(?m)^(?:export +)?`+v.name+`[ \t]*[:?]*=[ \t]*(\S.*)`, p.rules)
		value := v.value
		switch {
		case assigned == "":
			continue
		case !v.isFolder && strings.Contains(assigned, "hipcc"):
			value = "hipcc"
		case !v.isFolder:
			// A compiler may come with the standard that the code is written in.
			if _, flags, _ := strings.Cut(assigned, " -"); plainWords.MatchString(flags) {
				value = `"` + value + " -" + strings.TrimSpace(flags) + `"`
			}
		case assigned[0] != '/' && assigned[0] != '$':
			value = assigned // It is relative, and the environment must not replace it.
			if !plainWords.MatchString(value) || strings.Contains(value, " ") {
				continue
			}
		case strings.Contains(assigned, "DESTDIR"):
			value = "$DESTDIR" + value
		default:
			value = root + value
		}
		text.WriteString(" " + v.name + "=" + value)
	}
	return text.String()
}

var plainWords = regexp.MustCompile(`^[\w=+./ -]+$`)

// Script returns the lines that build a Make project.
func (p *Project) Script() []string {
	var lines []string
	if p.hasTarget("clean") {
		lines = append(lines, "make -i clean # What was built in this folder must not be shipped.")
	}
	build := "make -j $JOBS" + p.makeSettings("")
	switch {
	case !p.hasTarget("install"):
		return append(lines,
			"touch /tmp/start",
			build,
			"# The Makefile has no install target, so this takes what it has just made.",
			`find . -newer /tmp/start \( -name 'lib*.so*' -o -name 'lib*.a' \) -exec cp -P {} $DESTDIR$LIBDIR \;`,
			`find . -newer /tmp/start -type f -perm -u+x ! -name '*.so*' -exec cp {} $DESTDIR$BINDIR \;`)
	case strings.Contains(p.rules, "DESTDIR"):
		return append(lines, build, "make install DESTDIR=$DESTDIR"+p.makeSettings(""))
	}
	return append(lines, build, "make install"+p.makeSettings("$DESTDIR"))
}
