package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.org/stackbuild/internal/testenv"
)

// An ordinary user with an empty cache and a strict umask gets the same bytes as anyone else.
func TestOrdinaryUser(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "user")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	writeSmallStack(t, dir)
	usual := stackbuild(dir, sandboxEngine, "run", "--out", "usual")
	succeed(t, usual)

	succeed(t, exec.Command("cp", "--dereference", usual.Path, filepath.Join(dir, "stackbuild")))
	own := exec.Command("sh", "-c", "umask 077; exec ./stackbuild run --cache-dir cache --engine auto")
	own.Dir = dir
	for _, setting := range usual.Env {
		if !strings.Contains(setting, "DAGGER") {
			own.Env = append(own.Env, setting)
		}
	}
	if os.Geteuid() == 0 {
		const nobody = 65534
		succeed(t, exec.Command("chown", "-R", "65534:65534", dir))
		own.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	succeed(t, own)
	wantSameDist(t, filepath.Join(dir, "usual"), filepath.Join(dir, "dist"))
}

func TestUserNamespacesOff(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "unshare")
	dir := t.TempDir()
	writeSmallStack(t, dir)
	// The limit belongs to the new namespace, so the machine's own stays as it is.
	command := exec.Command("unshare", "--map-root-user", "sh", "-ec", "echo 0 >/proc/sys/user/max_user_namespaces; exec stackbuild run")
	command.Dir, command.Env = dir, stackbuild(dir, sandboxEngine).Env
	output, _ := command.CombinedOutput()
	for _, want := range []string{"user namespaces are off", "user.max_user_namespaces", "--engine dagger"} {
		if command.ProcessState.ExitCode() != exitFailed || !strings.Contains(string(output), want) {
			t.Errorf("exit status %d, and no %q in:\n%s", command.ProcessState.ExitCode(), want, output)
		}
	}
}
