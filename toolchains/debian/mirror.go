package debian

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
)

// aptSource is one entry of apt's list of sources.
type aptSource struct {
	file, uri, signedBy string
	suite               string
	areas               []string
}

var debianSuites = []string{
	"buster", "bullseye", "bookworm", "trixie", "forky", "duke", "sid",
	"oldoldstable", "oldstable", "stable", "testing", "unstable",
}

// machineMirror returns the URL from which apt gets Debian on this machine, or "".
func machineMirror(root fs.FS) string {
	sources := readAptSources(root)
	// Vendors use Debian's suite names too, so it takes a further sign. The surest comes first.
	signs := []func(aptSource) bool{
		func(s aptSource) bool { return strings.Contains(s.signedBy, "debian-archive-") },
		func(s aptSource) bool {
			return s.mayBeDebian() && slices.ContainsFunc(sources, func(other aptSource) bool {
				return other.uri == s.uri && other.suite == s.suite+"-updates"
			})
		},
		func(s aptSource) bool {
			return s.mayBeDebian() && slices.Contains([]string{"sources.list", "debian.list", "debian.sources"}, s.file)
		},
	}
	for _, isDebian := range signs {
		for _, s := range sources {
			if mirror := s.mirror(root); mirror != "" && isDebian(s) {
				return mirror
			}
		}
	}
	return ""
}

func (s aptSource) mayBeDebian() bool {
	return s.signedBy == "" && slices.Contains(debianSuites, s.suite)
}

// mirror returns the entry's URL, unless it cannot be that of a whole Debian archive.
func (s aptSource) mirror(root fs.FS) string {
	uri := s.uri
	if list, ok := strings.CutPrefix(uri, "mirror+file:"); ok { // as in Debian's cloud images
		uri = ""
		if words := strings.Fields(readUncommented(root, strings.TrimLeft(list, "/"))); len(words) > 0 {
			uri = words[0]
		}
	}
	u, err := url.Parse(uri)
	if err != nil || !slices.Contains([]string{"http", "https", "file"}, u.Scheme) || !slices.Contains(s.areas, "main") {
		return ""
	}
	for _, other := range []string{"security", "ubuntu", "raspbian"} {
		if strings.Contains(path.Base(u.Path), other) || strings.Contains(s.suite, other) {
			return ""
		}
	}
	return uri
}

func readAptSources(root fs.FS) []aptSource {
	files, _ := fs.Glob(root, "etc/apt/sources.list.d/*") // Only a bad pattern fails.
	var sources []aptSource
	for _, file := range append([]string{"etc/apt/sources.list"}, files...) {
		switch path.Ext(file) {
		case ".list":
			sources = append(sources, parseOneLineSources(path.Base(file), readUncommented(root, file))...)
		case ".sources":
			sources = append(sources, parseStanzaSources(path.Base(file), readUncommented(root, file))...)
		}
	}
	return sources
}

// readUncommented returns a file without its comment lines; "" if it cannot be read.
func readUncommented(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	var text strings.Builder
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "#") {
			text.WriteString(line)
		}
	}
	return text.String()
}

// parseOneLineSources reads lines of the form "deb [OPTIONS] URI SUITE AREA…".
func parseOneLineSources(file, text string) []aptSource {
	var sources []aptSource
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "deb" {
			continue
		}
		words = words[1:]
		source := aptSource{file: file}
		for inOptions := words[0][0] == '['; inOptions && len(words) > 0; words = words[1:] {
			inOptions = !strings.HasSuffix(words[0], "]")
			if keyring, ok := strings.CutPrefix(strings.Trim(words[0], "[]"), "signed-by="); ok {
				source.signedBy = keyring
			}
		}
		if len(words) >= 2 {
			source.uri, source.suite, source.areas = words[0], words[1], words[2:]
			sources = append(sources, source)
		}
	}
	return sources
}

func parseStanzaSources(file, text string) []aptSource {
	var sources []aptSource
	for s := range stanzas(text) {
		if strings.EqualFold(s.get("Enabled"), "no") || !slices.Contains(strings.Fields(s.get("Types")), "deb") {
			continue
		}
		for uri := range strings.FieldsSeq(s.get("URIs")) {
			for suite := range strings.FieldsSeq(s.get("Suites")) {
				sources = append(sources, aptSource{
					file: file, uri: uri, signedBy: s.get("Signed-By"), suite: suite, areas: strings.Fields(s.get("Components")),
				})
			}
		}
	}
	return sources
}
