package deb

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"example.org/stackbuild/internal/testenv"
)

// machine is an empty Debian system in a folder. apt and dpkg keep all their
// state in it, and leave the real system alone.
type machine struct {
	t    *testing.T
	root string
}

func newMachine(t *testing.T) machine {
	testenv.Need(t, "dpkg")
	m := machine{t, t.TempDir()}
	for _, dir := range []string{"apt/apt.conf.d", "apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial", "var/log/apt", "var/lib/dpkg/updates"} {
		must(t, os.MkdirAll(filepath.Join(m.root, dir), 0o755))
	}
	save(t, m.root, "var/lib/dpkg/status", nil)
	save(t, m.root, "var/lib/dpkg/arch", []byte("amd64\narm64\n"))
	return m
}

func (m machine) dpkgOptions() []string {
	return []string{"--root=" + m.root, "--log=" + m.root + "/var/log/dpkg.log", "--force-not-root", "--force-bad-path", "--force-unsafe-io"}
}

func (m machine) dpkg(args ...string) string {
	m.t.Helper()
	return judge(m.t, "dpkg", append(m.dpkgOptions(), args...)...)
}

func (m machine) install(file string) {
	m.t.Helper()
	m.dpkg("--install", file)
	equal(m.t, "files that differ from md5sums", m.dpkg("--verify"), "")
}

// useRepository makes a folder apt's only source.
func (m machine) useRepository(dir, option string) {
	testenv.Need(m.t, "apt-get")
	me, err := user.Current()
	must(m.t, err)
	config := fmt.Sprintf(`Dir "%s"; Dir::Etc "apt"; Dir::State::status "%[1]s/var/lib/dpkg/status"; APT::Sandbox::User "%s";
APT::Architectures {"amd64"; "arm64";}; Dpkg::Use-Pty "false"; DPkg::Options {"%s";};
`, m.root, me.Username, strings.Join(m.dpkgOptions(), `"; "`))
	save(m.t, m.root, "apt/apt.conf", []byte(config))
	save(m.t, m.root, "apt/sources.list", fmt.Appendf(nil, "deb [%s] file:%s ./\n", option, dir))
}

func (m machine) tryApt(args ...string) (string, error) {
	cmd := exec.Command("apt-get", append([]string{"--yes"}, args...)...)
	cmd.Env = append(os.Environ(), "LC_ALL=C", "APT_CONFIG="+m.root+"/apt/apt.conf")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (m machine) apt(args ...string) {
	m.t.Helper()
	if out, err := m.tryApt(args...); err != nil || strings.Contains(out, "\nW: ") || strings.Contains(out, "warning") {
		m.t.Fatalf("apt-get %s: %v\n%s", args, err, out)
	}
}

// read returns "" for a file that is not there.
func (m machine) read(name string) string {
	content, err := os.ReadFile(filepath.Join(m.root, name))
	if !os.IsNotExist(err) {
		must(m.t, err)
	}
	return string(content)
}
