//go:build linux

package launcher

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// pass is the compile of a HIP source for one target.
type pass struct {
	target string
	args   []string
	read   fingerprint
}

// compileHIP does what one run of clang would, a target at a time: each GPU's code
// object, the bundle of them all, and the host code around that.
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
		inputs, files = append(inputs, p.target, p.read.digest), append(files, p.read.files...)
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
	planned, err := l.askDriver(oneShot, s)
	if err != nil {
		return result{}, err
	}
	bundler := planned.bundler()
	if bundler == nil && (len(c.targets) > 1 || !c.deviceOnly) || bundler != nil && c.has("-emit-llvm") {
		return l.produce(oneShot, s)
	}

	results, err := inParallel(passes, func(p pass) (result, error) {
		if p.target == spec.Host {
			return l.compileHost(c, s, cuid, p)
		}
		return l.compileDevice(c, s, cuid, p)
	})
	if err != nil {
		return result{}, err
	}
	whole := result{object: results[0].object, messages: planned.warnings}
	for _, r := range results {
		whole.messages = append(whole.messages, r.messages...)
	}
	if bundler == nil {
		return whole, nil
	}
	bundle, err := l.bundle(bundler, c.targets, results)
	if whole.object = bundle; err != nil || c.deviceOnly {
		return whole, err
	}
	host := len(c.targets)
	var embedded bool
	if whole.object, embedded = embed(results[host].object, bundle); !embedded {
		r, err := l.produceHost(passes[host], s, bundle)
		l.report(spec.Host, false, r.took)
		whole.object = r.object
		return whole, err
	}
	return whole, nil
}

func (l *launcher) compileHost(c *command, s source, cuid string, p pass) (result, error) {
	r, hit, err := cached(l.objectKey(c, s, p.target, cuid, p.read.digest), func() (result, error) { return l.produceHost(p, s, placeholder) })
	l.report(p.target, hit, r.took)
	return r, err
}

func (l *launcher) produceHost(p pass, s source, bundle []byte) (result, error) {
	path, err := l.scratchFile(bundle, ".hipfb")
	if err != nil {
		return result{}, err
	}
	return l.produce(slices.Concat(p.args, []string{"-Xclang", "-fcuda-include-gpubinary", "-Xclang", path}), s)
}

// compileDevice looks in the cache twice. The text of a file differs after an edit
// to its host code, or between CPU levels, while its device IR mostly does not;
// and the IR comes before nearly all of the work.
func (l *launcher) compileDevice(c *command, s source, cuid string, p pass) (result, error) {
	sameIR := false
	r, sameText, err := cached(l.objectKey(c, s, p.target, cuid, l.deviceLibraries(), p.read.digest), func() (result, error) {
		if l.probe {
			return l.produce(p.args, s)
		}
		front, err := l.produce(slices.Concat(p.args, []string{"-emit-llvm", "-Xclang", "-disable-llvm-passes"}), s)
		if err != nil {
			return result{}, err
		}
		ir, err := l.recognise(front.object)
		if err != nil {
			return result{}, err
		}
		key := slices.Concat([]string{"ir", l.Compilers, p.target, string(ir.object)}, c.words(diagnostic, code))
		var r result
		r, sameIR, err = cached(digest(key...), func() (result, error) { return l.compileBitcode(p, s, front.object) })
		return result{object: r.object, messages: slices.Concat(front.messages, r.messages), took: front.took + ir.took + r.took}, err
	})
	l.report(p.target, sameText || sameIR, r.took)
	return r, err
}

// recognise returns, as its object, a digest that bitcode shares with all that compiles alike.
func (l *launcher) recognise(bitcode []byte) (result, error) {
	r, _, err := cached(digest("bitcode", l.Compilers, string(bitcode)), func() (result, error) {
		text, err := capture(bitcode, filepath.Join(filepath.Dir(l.compiler), "llvm-dis"), "--preserve-ll-uselistorder", "-o", "-")
		return result{object: []byte(irDigest(text.stdout)), took: text.took}, err
	})
	return r, err
}

// compileBitcode does the rest of a device pass, or all of it if the driver's plan has an unknown shape.
func (l *launcher) compileBitcode(p pass, s source, bitcode []byte) (result, error) {
	planned, err := l.askDriver(p.args, s)
	if err != nil {
		return result{}, err
	}
	input, err := l.scratchFile(bitcode, ".bc")
	if err != nil {
		return result{}, err
	}
	output := input + ".out"
	if commands := planned.fromBitcode(s, input, input+".o", output); commands != nil {
		return runFor(output, commands...)
	}
	r, err := l.produce(p.args, s)
	r.messages = nil // The front end's are there already, and are of this text only.
	return r, err
}
