package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/toolchains"
)

// runStep runs a bash script in a plain root, whatever the cache holds, and returns its log.
func runStep(t *testing.T, engine engineName, script string, adjust func(*step.Step)) (log string, err error) {
	t.Helper()
	dir := t.TempDir()
	writeSmallStack(t, dir)
	o := &options{file: dir, out: dir, cacheDir: testenv.CacheDir(), engine: string(engine), mirror: os.Getenv("STACKBUILD_MIRROR")}
	setUpErr := o.with(t.Context(), func(w *workspace) error {
		set, setErr := w.lock(t.Context(), toolchains.Extend)
		if setErr != nil {
			return setErr
		}
		if _, err := w.newPipeline(t.Context(), w.matrix, set); err != nil {
			return err
		}
		root, rootErr := set.BuildRoot(w.matrix.Cells[0])
		if rootErr != nil {
			return rootErr
		}
		s := step.Step{Layers: root.Layers, Spec: spec.Spec{
			Env: []string{"PATH=/usr/bin", "HOME=/root"}, Commands: []spec.Command{{Dir: "/", Argv: []string{"bash", "-ec", script}}},
		}}
		adjust(&s)
		w.runner.Fresh = true
		var result step.Result
		if result, err = w.runner.Run(t.Context(), s); err != nil && !errors.As(err, new(*step.Failure)) {
			return err
		}
		text, readErr := w.store.Bytes(result.Log)
		log = string(text)
		return readErr
	})
	if setUpErr != nil {
		t.Fatal(setUpErr)
	}
	return log, err
}

// listenNear opens a listener that an unguarded step can reach, and returns how a
// step finds its address. The test's Dagger engine has a network of its own.
func listenNear(t *testing.T, engine engineName) (listener net.Listener, host string) {
	t.Helper()
	var err error
	if engine == sandboxEngine {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		host = "127.0.0.1"
	} else {
		if os.Geteuid() != 0 {
			testenv.Missing(t, "root, to listen in the engine's network")
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			runtime.LockOSThread() // The thread ends with the goroutine, and its network with it.
			var network *os.File
			if network, err = os.Open("/proc/" + strings.Fields(os.Getenv("STACKBUILD_TEST_DAGGER_PIDS"))[0] + "/ns/net"); err != nil {
				return
			}
			defer network.Close()
			if err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err == nil {
				listener, err = net.Listen("tcp4", ":0")
			}
		}()
		<-done
		host = `$(set -- $(awk '$2 == "00000000" { gsub(/../, " 0x&", $3); print $3 }' /proc/net/route); printf %d.%d.%d.%d $4 $3 $2 $1)`
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener, host
}

func onBothEngines(t *testing.T, test func(*testing.T, engineName)) {
	t.Setenv("STACKBUILD_SNAPSHOT", "off")
	t.Run("sandbox", func(t *testing.T) { test(t, sandboxEngine) })
	t.Run("dagger", func(t *testing.T) {
		testenv.NeedDagger(t)
		test(t, daggerEngine)
	})
}

func TestNetworkGuard(t *testing.T) {
	onBothEngines(t, func(t *testing.T, engine engineName) {
		listener, host := listenNear(t, engine)
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.WriteString(conn, "reached\n") // The step's log shows whether it arrived.
				_ = conn.Close()
			}
		}()
		script := fmt.Sprintf("cat </dev/tcp/%s/%d", host, listener.Addr().(*net.TCPAddr).Port)
		if log, err := runStep(t, engine, script, func(s *step.Step) { s.Spec.Unguarded = true }); err != nil || log != "reached\n" {
			t.Fatalf("without the guard the step must reach the listener: %v\n%s", err, log)
		}
		if log, err := runStep(t, engine, script, func(*step.Step) {}); err == nil || !strings.Contains(log, "socket: Permission denied") {
			t.Fatalf("the guard let the step through: %v\n%s", err, log)
		}
	})
}

// Perl stands in for the launcher, so that the socket is tried without a compiler.
const useSocket = `perl -MIO::Socket::UNIX -e '
	sub ask { my $s = IO::Socket::UNIX->new("` + spec.Socket + `") or die "no socket\n"; print $s @_; scalar(<$s>), $s }
	ask(qq({"op":"job"}\n));
	ask(qq({"op":"put","key":"KEY","size":6}\n), "stored");
	my ($reply, $s) = ask(qq({"op":"get","key":"KEY"}\n));
	read $s, my $entry, 6;
	print $reply, $entry;'`

func TestStepSocket(t *testing.T) {
	onBothEngines(t, func(t *testing.T, engine engineName) {
		script := strings.ReplaceAll(useSocket, "KEY", t.TempDir())
		if log, err := runStep(t, engine, script, func(s *step.Step) { s.Socket = true }); err != nil || log != `{"found":true,"size":6}`+"\nstored" {
			t.Fatalf("a build step must get a job slot and its entry back: %v\n%s", err, log)
		}
		if log, err := runStep(t, engine, script, func(*step.Step) {}); err == nil || log != "no socket\n" {
			t.Fatalf("any other step must have no socket: %v\n%s", err, log)
		}
	})
}
