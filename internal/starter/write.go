package starter

import (
	"bytes"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"example.org/stackbuild/stacks"
)

//go:embed stack.hcl.tmpl
var layout string

// Description returns the text of stack.hcl, for a source in the same folder.
func (p *Project) Description() ([]byte, error) {
	functions := template.FuncMap{"quote": quote, "list": list[string], "arches": list[stacks.Arch], "languages": list[stacks.Language]}
	var text bytes.Buffer
	err := template.Must(template.New("").Funcs(functions).Parse(layout)).Execute(&text, p)
	return hclwrite.Format(text.Bytes()), err
}

func quote(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(strings.ToValidUTF8(text, "?"))).Bytes())
}

func list[T ~string](values []T) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(string(value))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// HasHIP reports whether the project needs HIP's compiler and runtime.
func (p *Project) HasHIP() bool { return slices.Contains(p.Languages, stacks.HIP) }

// CXXIsHIP reports whether the build system knows the project's kernels only as C++.
func (p *Project) CXXIsHIP() bool {
	return p.Kernels && p.System != Make && !cmakeHIP.MatchString(p.rules) && !mesonHipcc.MatchString(p.rules)
}

// HasCTest reports whether CTest has anything to run.
func (p *Project) HasCTest() bool {
	return p.System == CMake && enablesTests.MatchString(p.main) && addsTest.MatchString(p.rules)
}

var (
	mesonHipcc   = regexp.MustCompile(`find_program\s*\(\s*'hipcc'`)
	enablesTests = regexp.MustCompile(`(?im)^(enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)
	addsTest     = regexp.MustCompile(`(?im)^add_test\s*\(`) // One that is indented may be switched off.
)
