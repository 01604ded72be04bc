//go:build linux

package launcher

import (
	"path/filepath"
	"slices"
	"strings"
)

// plan is what clang's driver would run for a command, and what it would warn of.
// These lines change between versions, so they are asked for and never spelled here.
type plan struct {
	commands [][]string
	warnings []byte
}

// plannedOutput is where a plan's last command writes.
const plannedOutput = "planned.out"

func (l *launcher) askDriver(args []string, s source) (p plan, err error) {
	out, err := capture(nil, slices.Concat([]string{l.compiler, "-###"}, args, []string{"-c", "-o", plannedOutput, "-x", s.language, s.path})...)
	if err != nil {
		return p, err
	}
	for line := range strings.Lines(string(out.stderr)) {
		switch {
		case strings.HasPrefix(line, ` "`):
			p.commands = append(p.commands, splitQuoted(line))
		case strings.Contains(line, "error: "):
			return p, errDeclined
		case strings.Contains(line, "warning: "):
			p.warnings = append(p.warnings, line...)
		}
	}
	return p, nil
}

// splitQuoted reads words in double quotes, in which a backslash escapes the next byte.
func splitQuoted(line string) (words []string) {
	var word []byte
	inside := false
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '"':
			if inside = !inside; !inside {
				words, word = append(words, string(word)), nil
			}
		case inside && line[i] == '\\' && i+1 < len(line):
			i++
			fallthrough
		case inside:
			word = append(word, line[i])
		}
	}
	return words
}

func (p plan) bundler() []string {
	for _, command := range p.commands {
		if strings.Contains(filepath.Base(command[0]), "clang-offload-bundler") {
			return command
		}
	}
	return nil
}

// fromBitcode returns the plan of one device pass as it goes on after the front
// end, or nil if it is not a compile followed by a link.
func (p plan) fromBitcode(s source, bitcode, object, output string) [][]string {
	if len(p.commands) != 2 {
		return nil
	}
	compile, link := p.commands[0], slices.Clone(p.commands[1])
	end := len(compile) - len([]string{"-o", "OBJECT", "-x", "hip", "SOURCE"})
	if end < 2 || compile[1] != "-cc1" || compile[end] != "-o" || !slices.Equal(compile[end+2:], []string{"-x", "hip", s.path}) {
		return nil
	}
	in, out := slices.Index(link, compile[end+1]), slices.Index(link, plannedOutput)
	if in < 0 || out < 0 {
		return nil
	}
	link[in], link[out] = object, output
	var rest []string
	for i := 0; i < end; i++ {
		if compile[i] == "-mlink-builtin-bitcode" { // The front end has linked the device libraries in.
			i++
		} else {
			rest = append(rest, compile[i])
		}
	}
	return [][]string{append(rest, "-o", object, "-x", "ir", bitcode), link}
}

// bundle runs the driver's own command on our code objects.
func (l *launcher) bundle(bundler, targets []string, devices []result) ([]byte, error) {
	output, err := l.scratchFile(nil, ".hipfb")
	if err != nil {
		return nil, err
	}
	var argv, entries []string
	for _, word := range bundler {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "-targets":
			entries = strings.Split(value, ",")
		case "-output":
			word = "-output=" + output
		case "-input":
			if len(entries) == 0 {
				return nil, errDeclined
			}
			entry := entries[0]
			if entries = entries[1:]; strings.HasPrefix(entry, "host-") {
				break
			}
			i := slices.IndexFunc(targets, func(target string) bool { return strings.HasSuffix(entry, "-"+target) })
			if i < 0 {
				return nil, errDeclined
			}
			path, err := l.scratchFile(devices[i].object, ".out")
			if err != nil {
				return nil, err
			}
			word = "-input=" + path
		}
		argv = append(argv, word)
	}
	if entries == nil || len(entries) > 0 {
		return nil, errDeclined
	}
	r, err := runFor(output, argv)
	return r.object, err
}
