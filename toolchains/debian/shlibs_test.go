package debian

import (
	"strings"
	"testing"
)

func TestDependency(t *testing.T) {
	const symbols = `# a comment
liborbit.so.1 liborbit1 #MINVER#
| liborbit1 (>> 2.0), liborbit1 (<< 2.1)
| orbit-extras #MINVER#
* Build-Depends-Package: liborbit-dev
 start@Base 1.2
 start@ORBIT_2 1.10
 stop@Base 1.9
 secret@ORBIT_PRIVATE 0 1
 extra@Base 3 2
libplain.so.0 libplain0 #MINVER# | libplain-alt
 any@Base 0
`
	const shlibs = "liborbit 1 liborbit1 (>= 2.0)\nlibold 3 libold3 (>= 3.1), old-data\nudeb: libold 3 libold-udeb\nlibbfd 2.44-system binutils\n"
	s := ParseShlibs([]byte(symbols), []byte(shlibs))
	for query, want := range map[string]string{
		"liborbit.so.1":                         "liborbit1 (>= 1.2)",
		"liborbit.so.1 stop@Base other@Base":    "liborbit1 (>= 1.9)",
		"liborbit.so.1 start@ORBIT_2 stop@Base": "liborbit1 (>= 1.10)",
		"liborbit.so.1 secret@ORBIT_PRIVATE":    "liborbit1 (>= 1.2), liborbit1 (>> 2.0), liborbit1 (<< 2.1)",
		"liborbit.so.1 extra@Base":              "liborbit1 (>= 1.2), orbit-extras (>= 3)",
		"libplain.so.0 any@Base":                "libplain0 | libplain-alt",
		"libold.so.3 start@Base":                "libold3 (>= 3.1), old-data",
		"libbfd-2.44-system.so":                 "binutils",
		"libold.so.4":                           "",
	} {
		words := strings.Fields(query)
		if got, ok := s.Dependency(words[0], words[1:]); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", query, got, ok, want)
		}
	}
}
