package stacks

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"pault.ag/go/debian/dependency"
)

var languageNames = vocabulary[Language]{
	what:    "language",
	values:  []Language{C, CXX, HIP, Fortran, SPIRV},
	aliases: map[string]Language{"c++": CXX, "cpp": CXX, "spir-v": SPIRV},
}

var routeNames = vocabulary[Route]{
	what:    "SPIR-V route",
	values:  []Route{Translator, Backend, PreferBackend},
	aliases: map[string]Route{"back-end": Backend, "prefer-back-end": PreferBackend},
}

func (s *Stack) readToolchains(top *block) {
	for _, b := range top.named("toolchain") {
		t := &Toolchain{Name: b.name(b.label), Range: b.at, LLVM: b.count("llvm", 0), Needs: map[Arch]Needs{}}
		if t.Languages = languageNames.list(b, "languages"); !b.has("languages") {
			t.Languages = []Language{C, CXX}
		}
		t.SPIRVRoute = routeNames.one(b, "spirv_route", Translator)
		areas := b.readAreas()
		if suite, ok := b.word("debian"); ok {
			t.Repositories = []Repository{{Suite: b.name(suite), Areas: areas}}
		}
		for _, repository := range b.named("repository") {
			t.Repositories = append(t.Repositories, repository.readRepository())
		}
		if t.Image = b.readImage(); len(t.Repositories) == 0 && !b.has("image") {
			b.require("debian", `"trixie"`)
		}
		// Tools for other components are built for the build machine, whichever that is.
		for _, arch := range archNames.values {
			target := cty.ObjectVal(map[string]cty.Value{"arch": cty.StringVal(string(arch)), "triplet": cty.StringVal(arch.Triplet())})
			t.Needs[arch] = b.within(b.with("target", target)).readNeeds()
		}
		b.attributesAsked = append(b.attributesAsked, "tools", "libraries")
		b.finish()
		s.Toolchains = append(s.Toolchains, t)
	}
	if len(s.Toolchains) == 0 {
		top.missing("toolchain", `toolchain "main" { debian = "trixie" }`)
	}
}

var pinnedImage = regexp.MustCompile(`^[A-Za-z0-9\[][\w.:/\[\]-]*@sha256:[0-9a-f]{64}$`)

func (b *block) readImage() Word {
	image, ok := b.word("image")
	if image.Text = strings.TrimSpace(image.Text); ok && (!pinnedImage.MatchString(image.Text) || strings.Contains(image.Text, "://")) {
		b.problems.Add(image.Range, "Image not pinned", `A tag can move, so write the image as "REPOSITORY@sha256:DIGEST". "crane digest IMAGE" or "docker images --digests" shows the digest.`)
		return Word{}
	}
	return image
}

func (b *block) readAreas() []string {
	if areas := Texts(b.names("areas")); len(areas) > 0 {
		return areas
	}
	return []string{"main"}
}

func (b *block) readRepository() Repository {
	defer b.finish()
	b.require("url", `"https://apt.example.org/rocm"`)
	b.require("suite", `"noble"`)
	b.require("key", `"vendor.asc"`)
	repository := Repository{Name: b.name(b.label), Suite: b.line("suite", ""), Areas: b.readAreas()}
	if location, ok := b.word("url"); ok {
		repository.URL = b.url(location)
	}
	if key, ok := b.word("key"); ok {
		repository.KeyFile = b.existing("file", false, key)[0]
	}
	return repository
}

func (b *block) url(location Word) string {
	text := strings.TrimSpace(location.Text)
	if parsed, err := url.Parse(text); err != nil || !slices.Contains([]string{"https", "http", "file"}, parsed.Scheme) {
		b.problems.Add(location.Range, "Invalid URL", "Start it with https://, http:// or file://.")
	}
	return text
}

func (b *block) readNeeds() Needs {
	return Needs{Tools: b.relations("tools"), Libraries: b.relations("libraries")}
}

// relations reads Debian package names, each with an optional version and alternatives.
func (b *block) relations(name string) []Word {
	var relations []Word
	for _, word := range b.list(name) {
		if !strings.ContainsAny(word.Text, "(|") {
			word.Text = strings.Join(splitList(strings.ToLower(word.Text)), ",")
		}
		parsed, err := dependency.Parse(word.Text)
		if err != nil || slices.ContainsFunc(parsed.GetAllPossibilities(), func(p dependency.Possibility) bool { return !namePattern.MatchString(p.Name) }) {
			b.problems.Add(word.Range, "Invalid package", `%q is not a Debian package. Write it like "xxd" or "cmake (>= 3.25)".`, word.Text)
			continue
		}
		for _, relation := range parsed.Relations {
			relations = append(relations, Word{relation.String(), word.Range})
		}
	}
	return relations
}
