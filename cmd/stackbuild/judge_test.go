package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
)

func init() { scriptCommands["judge"] = judge }

var (
	// qemu-user is static, so the clean root has no library beyond those of apt.
	cleanRoot = []string{"qemu-user"}
	toolsRoot = []string{
		"qemu-user", "lintian", "gcc", "libc6-dev", "make", "cmake", "pkgconf", "environment-modules",
		"gcc-aarch64-linux-gnu", "libc6-dev:arm64", "pkgconf:arm64",
	}
)

// [!] judge [-arm64] [-tools] SCRIPT runs a script under "bash -eux" as root in a
// throw-away copy of a clean trixie system, which knows nothing of stackbuild.
// It starts in $WORK, which has the same path there. It can use:
//
//	apt-get                   with the machine's mirror; it says yes, and takes no Recommends
//	use-repository DIR [KEY]  adds a flat apt repository, trusted unless a key is given
//	micromamba                the machine's, with conda-forge in reach
//	qemu-x86_64, qemu-aarch64
//
// -arm64 lets apt install arm64 packages. -tools implies it, and adds the packages
// of toolsRoot; without them a dependency that a package fails to declare is missed.
func judge(ts *testscript.TestScript, negated bool, args []string) {
	flags := flag.NewFlagSet("judge", flag.ContinueOnError)
	arm64, tools := flags.Bool("arm64", false, ""), flags.Bool("tools", false, "")
	if flags.Parse(args) != nil || flags.NArg() != 1 {
		ts.Fatalf("usage: judge [-arm64] [-tools] SCRIPT")
	}
	needPrograms(ts, false, []string{"mmdebstrap", "micromamba", "unshare"})
	if os.Geteuid() != 0 {
		testenv.Missing(ts.Value(scriptT{}).(testing.TB), "to run as root")
	}
	packages := cleanRoot
	if *tools {
		packages = toolsRoot
	}
	root, err := judgeRoot(packages)
	ts.Check(err)
	scratch := ts.MkAbs(".judge")
	ts.Check(os.MkdirAll(scratch, 0o755))
	err = ts.Exec("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", filepath.Join(repository(), "cmd/stackbuild/testdata/judge/enter"),
		root, scratch, ts.MkAbs(flags.Arg(0)), fmt.Sprint(*arm64 || *tools))
	if (err != nil) != negated {
		ts.Fatalf("the judge's verdict is not the expected one: %v", err)
	}
}

var lockedDate = regexp.MustCompile(`date\s*=.*`)

// judgeRoot returns a root with some packages. It is built once for each state of
// the archive, since its package lists must match the mirror.
func judgeRoot(packages []string) (_ string, err error) {
	lock, err := freshLock()
	if err != nil {
		return "", err
	}
	options := []string{
		"--mode=root", "--variant=apt", "--architectures=amd64,arm64", "--include=" + strings.Join(packages, ","),
		"--skip=check/qemu,cleanup/apt/lists", "--dpkgopt=force-unsafe-io",
		"--dpkgopt=path-exclude=/usr/bin/qemu-*", "--dpkgopt=path-include=/usr/bin/qemu-aarch64", "--dpkgopt=path-include=/usr/bin/qemu-x86_64",
		`--aptopt=APT::Get::Assume-Yes "true"; APT::Install-Recommends "false"; APT::Sandbox::User "root"; Dpkg::Use-Pty "false"; Acquire::Languages "none";`,
	}
	name := cache.NewKey("judge").Add("options", options...).Add("archive", string(lockedDate.Find(lock))).ID().String()[:12]
	root := filepath.Join(testenv.CacheDir(), "judge", name)
	if err := os.MkdirAll(filepath.Join(filepath.Dir(root), "archives"), 0o755); err != nil {
		return "", err
	}
	guard := flock.New(root + ".lock")
	if err := guard.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, guard.Unlock()) }()
	if _, err := os.Stat(root); err == nil {
		return root, nil
	}
	mirror, err := aptMirror()
	if err != nil {
		return "", err
	}
	// What mmdebstrap mounts goes away with the namespace, even if the test is killed.
	unfinished := root + ".unfinished"
	build := exec.Command("unshare", slices.Concat([]string{"--mount", "mmdebstrap"}, options, []string{"trixie", unfinished, "deb " + mirror + " trixie main"})...)
	if err := os.RemoveAll(unfinished); err != nil {
		return "", err
	}
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("mmdebstrap: %w\n%s", err, output)
	}
	return root, os.Rename(unfinished, root)
}

func aptMirror() (string, error) {
	if mirror := os.Getenv("STACKBUILD_MIRROR"); mirror != "" {
		return mirror, nil
	}
	output, err := exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").Output()
	if mirrors := strings.Fields(string(output)); len(mirrors) > 0 {
		return mirrors[0], nil
	}
	return "", errors.Join(err, errors.New("apt knows no Debian mirror; run apt-get update, or set STACKBUILD_MIRROR"))
}
