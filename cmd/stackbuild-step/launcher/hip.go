//go:build linux

package launcher

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// pass is the compile of a HIP source for one target.
type pass struct {
	target string
	args   []string
	read   fingerprint
}

// compileHIP does what one run of clang would, a target at a time: each GPU's code
// object, then the bundle of them all, then the host code around that.
func (l *launcher) compileHIP(c *command, s source) (result, error) {
	cuid := "-cuid=" + cmp.Or(c.cuid, l.cuid(c, s))
	shared := append(c.compileFlags(), cuid, "-Qunused-arguments")
	var passes []pass
	for _, target := range c.targets {
		passes = append(passes, pass{target: target, args: slices.Concat(shared, []string{"--cuda-device-only", "--no-gpu-bundle-output", "--offload-arch=" + target})})
	}
	if !c.deviceOnly {
		// Later drivers pass the ID on only when they also compile for a device.
		passes = append(passes, pass{target: spec.Host, args: slices.Concat(shared, []string{"--cuda-host-only", "-Xclang", cuid})})
	}
	passes, err := inParallel(passes, func(p pass) (_ pass, err error) {
		p.read, err = l.fingerprint(p.args, s)
		return p, err
	})
	if err != nil {
		return result{}, err
	}

	inputs := append([]string{cuid, l.deviceLibraries(), strconv.FormatBool(c.deviceOnly)}, c.unusedWords()...)
	var files []string
	for _, p := range passes {
		inputs, files = append(inputs, p.target, p.read.Digest), append(files, p.read.Files...)
	}
	whole, hit, err := cached(l.objectKey(c, s, inputs...), func() (result, error) { return l.compilePasses(c, s, cuid, passes) })
	for _, p := range passes {
		if hit {
			l.report(p.target, true, 0)
		}
	}
	slices.Sort(files)
	whole.files = slices.Compact(files)
	return whole, err
}

// unusedWords are the linker's flags in a command that does not link. They only earn a warning.
func (c *command) unusedWords() []string {
	if c.compileOnly || c.deviceOnly {
		return c.words(linker)
	}
	return nil
}

func (l *launcher) compilePasses(c *command, s source, cuid string, passes []pass) (result, error) {
	oneShot := slices.Concat(c.compileFlags(), c.unusedWords(), []string{cuid})
	for _, target := range c.targets {
		oneShot = append(oneShot, "--offload-arch="+target)
	}
	if c.deviceOnly {
		oneShot = append(oneShot, "--cuda-device-only")
	}
	bundler, messages, err := l.askDriver(oneShot, s)
	if err != nil {
		return result{}, err
	}
	emitsIR := c.has("-emit-llvm")
	if bundler == nil && len(c.targets) > 1 || bundler != nil && emitsIR || bundler == nil && !c.deviceOnly {
		return l.produce(oneShot, s)
	}

	devices, err := inParallel(passes[:len(c.targets)], func(p pass) (result, error) { return l.compileDevice(c, s, cuid, p) })
	if err != nil {
		return result{}, err
	}
	r := devices[0]
	if bundler != nil {
		bundle, err := l.bundle(bundler, c.targets, devices)
		if err != nil {
			return result{}, err
		}
		if c.deviceOnly {
			r.object, err = os.ReadFile(bundle)
		} else {
			r, err = l.produce(append(passes[len(c.targets)].args, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", bundle), s)
			l.report(spec.Host, false, r.took)
			devices = append(devices, r)
		}
		if err != nil {
			return result{}, err
		}
	}
	for _, device := range devices {
		messages = append(messages, device.messages...)
	}
	return result{object: r.object, messages: messages}, nil
}

// compileDevice looks in the cache twice. The text of a file differs after an edit
// to its host code, or between CPU levels, while its device IR mostly does not;
// and the IR comes before nearly all of the work.
func (l *launcher) compileDevice(c *command, s source, cuid string, p pass) (result, error) {
	sameIR := false
	r, sameText, err := cached(l.objectKey(c, s, "device", cuid, l.deviceLibraries(), p.target, p.read.Digest), func() (result, error) {
		if l.probe || cacheIsOff() {
			return l.produce(p.args, s)
		}
		front, err := capture(slices.Concat([]string{l.compiler}, p.args, frontEndOnly, []string{"-x", s.language, s.path})...)
		if err != nil {
			return result{}, err
		}
		key := slices.Concat([]string{"ir", l.Compilers, l.deviceLibraries(), p.target, irDigest(front.stdout)}, c.words(diagnostic, code))
		var r result
		r, sameIR, err = cached(digest(key...), func() (result, error) { return l.produce(p.args, s) })
		if r.took += front.took; sameIR {
			r.messages = front.stderr // The stored ones are of another text.
		}
		return r, err
	})
	l.report(p.target, sameText || sameIR, r.took)
	return r, err
}

var frontEndOnly = []string{"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"}

// askDriver returns the command with which clang would bundle the device code, if
// any, and its warnings. How the bundle spells its targets differs between versions.
func (l *launcher) askDriver(args []string, s source) (bundler []string, warnings []byte, err error) {
	out, err := capture(slices.Concat([]string{l.compiler, "-###"}, args, []string{"-c", "-o", "unused.o", "-x", s.language, s.path})...)
	if err != nil {
		return nil, nil, err
	}
	for line := range strings.Lines(string(out.stderr)) {
		switch {
		case strings.HasPrefix(line, ` "`):
			words := strings.Split(strings.Trim(strings.TrimSpace(line), `"`), `" "`)
			if strings.Contains(words[0], "clang-offload-bundler") {
				bundler = words
			}
		case strings.Contains(line, "error: "):
			return nil, nil, errDeclined
		case strings.Contains(line, "warning: "):
			warnings = append(warnings, line...)
		}
	}
	return bundler, warnings, nil
}

// bundle runs the driver's own command on our code objects, and returns the output's path.
func (l *launcher) bundle(bundler, targets []string, devices []result) (string, error) {
	output, err := l.scratchFile(nil, ".hipfb")
	if err != nil {
		return "", err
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
				return "", errDeclined
			}
			entry := entries[0]
			if entries = entries[1:]; strings.HasPrefix(entry, "host-") {
				break
			}
			i := slices.IndexFunc(targets, func(target string) bool { return strings.HasSuffix(entry, "-"+target) })
			if i < 0 {
				return "", errDeclined
			}
			path, err := l.scratchFile(devices[i].object, ".out")
			if err != nil {
				return "", err
			}
			word = "-input=" + path
		}
		argv = append(argv, word)
	}
	if entries == nil || len(entries) > 0 {
		return "", errDeclined
	}
	_, err = capture(argv...)
	return output, err
}
