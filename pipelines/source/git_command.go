package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

var errNoGit = errors.New("a git source needs the git program; install git, or use a url source")

// repositoryVariables aim git at another repository. They are set when stackbuild
// is started by a git hook.
var repositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_INDEX_FILE",
	"GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// gitDir is a bare repository. The user's configuration stays in force for its
// credentials and URL rewrites; nothing is ever checked out, so filters, line
// endings and attributes have no effect.
type gitDir string

// noRepository keeps out the configuration of whatever repository the user stands in.
const noRepository gitDir = os.DevNull

func (dir gitDir) command(ctx context.Context, args ...string) *exec.Cmd {
	options := []string{"--git-dir=" + string(dir), "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_NO_REPLACE_OBJECTS=1")
	// Without a terminal ssh cannot prompt either. Git's helpers must end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// run returns what git prints. The error is git's own complaint.
func (dir gitDir) run(ctx context.Context, args ...string) (string, error) {
	out, err := dir.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("git %s: %s", args[0], withoutCredentials(string(bytes.TrimSpace(exit.Stderr))))
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errNoGit
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	return string(out), err
}

var urlCredentials = regexp.MustCompile(`://[^/\s]*@`)

func withoutCredentials(text string) string { return urlCredentials.ReplaceAllString(text, "://") }

// unreachable explains a repository that git could not read.
func unreachable(ctx context.Context, url string, err error) error {
	if errors.Is(err, errNoGit) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w\ncheck that `git ls-remote %s` works without a prompt", err, withoutCredentials(url))
}
