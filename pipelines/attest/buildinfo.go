package attest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"pault.ag/go/debian/control"

	"example.org/stackbuild/stacks"
)

// buildinfo follows deb-buildinfo(5). Its date is the package's, not the clock's.
func (s subject) buildinfo() ([]byte, error) {
	var fields struct{ Source string }
	if err := control.Unmarshal(&fields, strings.NewReader(s.Index)); err != nil {
		return nil, fmt.Errorf("the control file of %s: %w", s.Path, err)
	}
	var text strings.Builder
	field := func(name, value string) { text.WriteString(name + ": " + value + "\n") }
	lines := func(name, separator string, values ...string) {
		if len(values) > 0 {
			text.WriteString(name + ":\n " + strings.Join(values, separator+"\n ") + "\n")
		}
	}
	sum := func(digest string) string { return fmt.Sprintf("%s %d %s", digest, s.Size, path.Base(s.Path)) }
	field("Format", "1.0")
	field("Source", cmp.Or(fields.Source, s.Package))
	field("Binary", s.Package)
	field("Architecture", string(s.Arch))
	field("Version", s.Version)
	lines("Checksums-Md5", "", sum(s.MD5))
	lines("Checksums-Sha1", "", sum(s.SHA1))
	lines("Checksums-Sha256", "", sum(s.SHA256.String()))
	field("Build-Architecture", string(s.Origin.BuildArch))
	field("Build-Date", s.date().Format(time.RFC1123Z))
	lines("Installed-Build-Depends", ",", s.installedBuildDepends()...)
	lines("Environment", "", `LANG="C.UTF-8"`, fmt.Sprintf(`SOURCE_DATE_EPOCH="%d"`, s.Origin.Epoch), `TZ="UTC"`)
	return []byte(text.String()), nil
}

func (s subject) installedBuildDepends() []string {
	var relations []string
	for _, p := range s.rootPackages() {
		if p.Arch != string(s.Origin.BuildArch) && p.Arch != string(stacks.All) {
			p.Name += ":" + p.Arch
		}
		relations = append(relations, fmt.Sprintf("%s (= %s)", p.Name, p.Version))
	}
	return slices.Compact(relations)
}
