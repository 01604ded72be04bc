package stacks

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks/gfx"
)

var (
	envNamePattern    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	optionNamePattern = regexp.MustCompile(`^\w[\w.:+/-]*$`)
	compilerVariables = regexp.MustCompile(`\$\{?(CC|CXX|FC|HIPCXX|SPIRV_CC)\b`)
)

// The default time limits. Some ROCm libraries take most of a day on a laptop.
const (
	buildTimeout = 24 * time.Hour
	testTimeout  = time.Hour
)

func (b *block) readRecipe(c *Component) *Recipe {
	r := &Recipe{Needs: b.readNeeds(), Env: map[string]string{}, Option: map[string]Option{}}
	r.SPIRVRoute = routeNames.one(b, "spirv_route", c.Toolchain.SPIRVRoute)
	r.Timeout = b.duration("timeout", buildTimeout)
	if word, ok := b.word("memory"); ok {
		r.Memory = cmp.Or(parsed(b, "size", ParseSize, word)...)
	}
	if source := b.only("source"); source != nil {
		r.Source = source.readSource(c)
	} else {
		b.problems.Add(b.at, "Missing source", `A component needs a block such as: source { path = "src" }`)
	}
	b.each("env", func(name Word, value cty.Value) {
		if !envNamePattern.MatchString(name.Text) {
			b.problems.Add(name.Range, "Invalid variable name", "%q cannot name a shell variable. Use letters, digits and _.", name.Text)
		}
		r.Env[name.Text] = strings.Join(Texts(b.asTexts(value, name)), " ")
	})

	ways := 0
	if r.Script = b.text("script", ""); b.has("script") {
		r.System, ways = Script, 1
	}
	for _, system := range []BuildSystem{CMake, Meson} {
		if settings := b.only(string(system)); settings != nil {
			r.System, ways = system, ways+1
			settings.each("options", func(name Word, value cty.Value) { r.Option[name.Text] = b.readOption(name, value) })
			settings.finish()
		}
	}
	if ways != 1 {
		b.problems.Add(b.at, "Not one way to build", "Give this component exactly one of: cmake {}, meson {}, script = \"…\".")
	}

	for _, settings := range b.named("test") {
		test := settings.readTest(r.System)
		if slices.Contains(c.Varies, "cpu") { // Even the baseline's tests run on an emulated CPU.
			test.Tools = append(test.Tools, Word{"qemu-user", settings.at})
		}
		if settings.flag("when", true) {
			r.Tests = append(r.Tests, test)
		}
		settings.finish()
	}
	return r
}

func (b *block) readOption(name Word, value cty.Value) Option {
	if !optionNamePattern.MatchString(name.Text) {
		b.problems.Add(name.Range, "Invalid option name", "%q cannot name an option. Give the name alone, without -D or a value.", name.Text)
	}
	if value.Type() == cty.Bool {
		return Option{Switch: new(value.True())}
	}
	return Option{Values: Texts(b.asTexts(value, name))}
}

func (b *block) readTest(system BuildSystem) Test {
	test := Test{Name: b.name(b.label), Needs: b.readNeeds(), Run: b.text("run", "")}
	test.Timeout = b.duration("timeout", testTimeout)
	test.Compilers = b.flag("compilers", compilerVariables.MatchString(test.Run))
	if suite := b.only("ctest"); suite != nil {
		test.CTest, test.CTestArgs = true, Texts(suite.list("args"))
		if system != CMake || b.has("run") {
			b.problems.Add(suite.at, "Misplaced ctest", "ctest takes the place of run, in a component that is built with cmake. Anywhere else, call ctest from run.")
		}
		suite.finish()
	} else {
		b.require("run", `"program --check"`)
	}
	if word, ok := b.word("gpu"); ok && strings.EqualFold(word.Text, AnyGPU) {
		test.GPU = AnyGPU
	} else if ok {
		for _, target := range parsed(b, "GPU target", gfx.Parse, word) {
			test.GPU = target.Processor
		}
	}
	return test
}

func (b *block) readSource(c *Component) Source {
	defer b.finish()
	var source Source
	kinds := 0
	for _, kind := range []SourceKind{FromPath, FromURL, FromGit, FromDebian} {
		location, known := b.word(string(kind))
		if b.has(string(kind)) {
			kinds++
		}
		if known {
			source.Kind, source.Location = kind, location
		}
	}
	if kinds != 1 {
		b.problems.Add(b.at, "Not one source", "Give exactly one of: path, url, git, debian.")
	}
	for name, kind := range map[string]SourceKind{"gitignore": FromPath, "sha256": FromURL, "ref": FromGit, "debian_patches": FromDebian} {
		if attribute := b.attribute(name); attribute != nil && !b.has(string(kind)) {
			b.problems.Add(attribute.NameRange, "Misplaced "+name, "It belongs to a %s source. Remove it.", kind)
		}
	}

	switch source.Kind {
	case FromPath:
		source.Unfiltered = !b.flag("gitignore", true)
		source.Location = b.existing("folder", true, source.Location)[0]
	case FromURL:
		source.Location.Text = b.url(source.Location)
		b.require("sha256", `"…", with the sum that sha256sum prints for the file`)
		if word, ok := b.word("sha256"); ok {
			word.Text = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(word.Text)), "sha256:")
			source.SHA256 = cmp.Or(parsed(b, "sha256", cache.ParseDigest, word)...)
		}
	case FromGit:
		b.require("ref", `"v1.0.0"`)
		source.Ref, source.Written = b.line("ref", ""), source.Location.Text
		if !strings.Contains(source.Location.Text, ":") { // Neither a URL nor HOST:PATH.
			source.Location = b.existing("folder", true, source.Location)[0]
		}
	case FromDebian:
		source.Location.Text = b.name(source.Location)
		b.readDebianPatches(&source)
		if c.Toolchain.Name != "" && !slices.ContainsFunc(c.Toolchain.Repositories, func(r Repository) bool { return r.Name == "" }) {
			b.problems.Add(source.Location.Range, "No Debian suite", `Source packages come from the toolchain's suite. Add debian = "trixie" to toolchain %q, or use a url.`, c.Toolchain.Name)
		}
	}

	source.Patches = b.existing("file", false, b.list("patches")...)
	if subdir, ok := b.word("subdir"); ok {
		if !filepath.IsLocal(subdir.Text) {
			b.problems.Add(subdir.Range, "Invalid subdir", `Name a folder inside the source, such as "src".`)
		}
		source.Subdir = Word{path.Clean(subdir.Text), subdir.Range}
	}
	return source
}

func (b *block) readDebianPatches(source *Source) {
	if value, _, ok := b.value("debian_patches"); !ok || value.Type() == cty.Bool {
		source.AllDebianPatches = b.flag("debian_patches", true)
		return
	}
	patches := b.list("debian_patches")
	if len(patches) == 1 && (patches[0].Text == "all" || patches[0].Text == "none") {
		source.AllDebianPatches = patches[0].Text == "all"
		return
	}
	source.DebianPatches = patches
}
