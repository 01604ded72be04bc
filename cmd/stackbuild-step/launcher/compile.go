//go:build linux

package launcher

import (
	"errors"
	"os"
	"slices"
	"time"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// result is a compile that succeeded.
type result struct {
	object, messages []byte
	files            []string // that were read
	took             time.Duration
}

// compileFlags are all but the linker's.
func (c *command) compileFlags() []string { return c.words(preprocessor, diagnostic, hostCode, code) }

// objectKey names what a compile writes and prints. The preprocessor's flags are
// left out, so layouts that differ only in their search paths share it.
func (l *launcher) objectKey(c *command, s source, more ...string) string {
	parts := []string{"object", l.Compilers, l.compiler, l.dir, s.language, s.path}
	return l.key(slices.Concat(parts, c.words(diagnostic, hostCode, code), more)...)
}

func (l *launcher) compile(c *command, s source) (result, error) {
	if s.language == "hip" {
		return l.compileHIP(c, s)
	}
	args := c.compileFlags()
	if l.isClang && !c.compileOnly {
		args = append(args, "-Qunused-arguments")
	}
	if !l.isClang && len(c.targets) > 0 {
		return result{}, errDeclined
	}
	// Unused flags earn warnings, which a check for a flag looks for.
	unused := c.unusedWords()
	for _, target := range c.targets {
		unused = append(unused, "--offload-arch="+target)
	}
	read, err := l.fingerprint(args, s)
	if err != nil {
		return result{}, err
	}
	r, hit, err := cached(l.objectKey(c, s, append(unused, read.digest)...), func() (result, error) { return l.produce(slices.Concat(args, unused), s) })
	l.report(spec.Host, hit, r.took)
	r.files = read.files
	return r, err
}

// produce runs the compiler on one source.
func (l *launcher) produce(args []string, s source) (result, error) {
	path, err := l.scratchFile(nil, ".o")
	if err != nil {
		return result{}, err
	}
	return runFor(path, slices.Concat([]string{l.compiler}, args, []string{"-c", "-o", path, "-x", s.language, s.path}))
}

// runFor runs commands in turn, and returns the file that they make.
func runFor(path string, commands ...[]string) (r result, err error) {
	for _, argv := range commands {
		out, err := capture(nil, argv...)
		if err != nil {
			return r, err
		}
		r.messages, r.took = append(r.messages, out.stderr...), r.took+out.took
	}
	r.object, err = os.ReadFile(path)
	return r, err
}

func (l *launcher) scratchFile(content []byte, extension string) (string, error) {
	dir, err := l.scratch()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
