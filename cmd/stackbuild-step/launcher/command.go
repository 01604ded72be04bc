package launcher

import (
	"path/filepath"
	"slices"
	"strings"
)

// class is what a flag can change, which decides the keys that it belongs in.
type class int

const (
	unknown      class = iota
	preprocessor       // only the preprocessed text
	diagnostic         // only messages, and whether the compile succeeds
	hostCode           // the host's code, and the device's only through its IR
	code
	linker
)

// flag is an option with its value, if that is a word of its own.
type flag struct {
	class class
	words []string
}

type source struct {
	path, language string
	// position is its index in the command's flags, which is where its object is linked.
	position int
}

// command is a compiler's command line, every word of which is understood.
type command struct {
	flags   []flag
	sources []source
	output  string
	targets []string // sorted as clang sorts them
	cuid    string

	compileOnly, deviceOnly bool
	// depfile is what make is told, if anything, of the files that were read.
	depfile struct {
		wanted, phony bool
		path          string
		targets       []string
	}
}

var languages = map[string]string{
	".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".C": "c++", ".hip": "hip",
}

// parse returns false for a command line that it does not fully understand.
func parse(args []string, driverIsCXX bool) (c command, ok bool) {
	language := "none"
	for len(args) > 0 {
		words := args[:1]
		if takesValue[args[0]] {
			if len(args) < 2 {
				return c, false
			}
			words = args[:2]
		}
		args = args[len(words):]
		word, value := words[0], words[len(words)-1]
		switch {
		case word == "-c":
			c.compileOnly = true
		case word == "-o":
			c.output = value
		case strings.HasPrefix(word, "-x"):
			language = strings.TrimPrefix(value, "-x")
		case word == "-MD" || word == "-MMD":
			c.depfile.wanted = true
		case word == "-MP":
			c.depfile.phony = true
		case word == "-MF":
			c.depfile.path = value
		case word == "-MT":
			c.depfile.targets = append(c.depfile.targets, value)
		case word == "-MQ":
			c.depfile.targets = append(c.depfile.targets, makeEscaper.Replace(value))
		case word == "--cuda-device-only" || word == "--offload-device-only":
			c.deviceOnly = true
		case strings.HasPrefix(word, "-cuid="):
			c.cuid = word[len("-cuid="):]
		case strings.HasPrefix(word, "--offload-arch=") || strings.HasPrefix(word, "--cuda-gpu-arch="):
			_, list, _ := strings.Cut(word, "=")
			c.targets = append(c.targets, strings.Split(list, ",")...)
		case !strings.HasPrefix(word, "-"):
			if !c.addInput(word, language, driverIsCXX) {
				return c, false
			}
		default:
			f := flag{classify(words), words}
			if f.class == unknown {
				return c, false
			}
			c.flags = append(c.flags, f)
		}
	}
	slices.Sort(c.targets)
	c.targets = slices.Compact(c.targets)
	return c, c.isWhole()
}

func (c *command) addInput(path, language string, driverIsCXX bool) bool {
	if language == "none" {
		if isLinkInput(path) {
			c.flags = append(c.flags, flag{linker, []string{path}})
			return true
		}
		if language = languages[filepath.Ext(path)]; language == "c" && driverIsCXX {
			return false
		}
	}
	c.sources = append(c.sources, source{path, language, len(c.flags)})
	// Compilers, like the launcher, could read a pipe only once.
	return (language == "c" || language == "c++" || language == "hip") && !strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/proc/")
}

// isWhole reports whether the parts that were read make a command of a known shape.
func (c *command) isWhole() bool {
	// With -c, an object among the inputs would only be checked for being there.
	if c.compileOnly && slices.ContainsFunc(c.words(linker), isLinkInput) {
		return false
	}
	if c.output == "-" || strings.HasPrefix(c.output, "/dev/") {
		return false
	}
	if len(c.sources) == 0 {
		return c.output != "" && !c.compileOnly && !c.deviceOnly && !c.depfile.wanted
	}
	if c.isHIP() && (len(c.targets) == 0 || slices.ContainsFunc(c.targets, func(t string) bool { return !isPlainTarget(t) })) {
		return false
	}
	if c.deviceOnly {
		return len(c.sources) == 1 && c.isHIP() && c.output != ""
	}
	if c.has("-emit-llvm") || c.has("--no-gpu-bundle-output") {
		return false
	}
	if !c.compileOnly {
		return !c.depfile.wanted
	}
	if c.output == "" {
		c.output = strings.TrimSuffix(filepath.Base(c.sources[0].path), filepath.Ext(c.sources[0].path)) + ".o"
	}
	return len(c.sources) == 1
}

func (c *command) isHIP() bool {
	return slices.ContainsFunc(c.sources, func(s source) bool { return s.language == "hip" })
}

func (c *command) has(word string) bool {
	return slices.ContainsFunc(c.flags, func(f flag) bool { return f.words[0] == word })
}

// words returns the flags of some classes, in their order.
func (c *command) words(classes ...class) []string {
	var words []string
	for _, f := range c.flags {
		if slices.Contains(classes, f.class) {
			words = append(words, f.words...)
		}
	}
	return words
}

// linkArgs returns the command with objects in the place of its sources.
func (c *command) linkArgs(objects []string) []string {
	var args []string
	for i := 0; i <= len(c.flags); i++ {
		for j, s := range c.sources {
			if s.position == i {
				args = append(args, objects[j])
			}
		}
		if i < len(c.flags) {
			args = append(args, c.flags[i].words...)
		}
	}
	if c.output != "" {
		args = append(args, "-o", c.output)
	}
	return args
}

var makeEscaper = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$")

// depfileText returns the path and content of the dependency file.
func (c *command) depfileText(files []string) (path, text string) {
	if path = c.depfile.path; path == "" {
		path = strings.TrimSuffix(c.output, filepath.Ext(c.output)) + ".d"
	}
	targets := c.depfile.targets
	if targets == nil {
		targets = []string{makeEscaper.Replace(c.output)}
	}
	var rule, phony strings.Builder
	for _, file := range files {
		rule.WriteString(" \\\n " + makeEscaper.Replace(file))
		if c.depfile.phony && file != c.sources[0].path {
			phony.WriteString(makeEscaper.Replace(file) + ":\n")
		}
	}
	return path, strings.Join(targets, " ") + ":" + rule.String() + "\n" + phony.String()
}
