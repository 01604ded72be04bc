package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/pipelines/dist"
)

// TestFaults wants, after each fault, a dist that is the old whole or the new whole,
// and the right bytes from the next run. TestMachines has the engine that dies.
func TestFaults(t *testing.T) {
	for _, engine := range []engineName{sandboxEngine, daggerEngine} {
		t.Run(string(engine), func(t *testing.T) {
			if engine == daggerEngine {
				testenv.NeedDagger(t)
			}
			r := newRig(t, engine)
			for _, fault := range []struct {
				name string
				test func(*rig)
			}{
				{"stop", (*rig).stopInStep}, {"socket", (*rig).failOnSocket}, {"download", (*rig).spoilDownloads}, {"damage", (*rig).damageCache},
				{"disk", (*rig).fillDisk}, {"crowd", (*rig).runAtOnce}, {"kill", (*rig).killAtRandom},
			} {
				t.Run(fault.name, func(t *testing.T) {
					r.T = t
					fault.test(r)
				})
			}
		})
	}
}

func (r *rig) killAtRandom() {
	for kills, rounds := 0, 0; kills < share(4, 200); rounds++ {
		edition, span := r.next(), r.took
		// Writing dist is a small part of a build, so it gets runs that do little else.
		if rounds%4 == 3 {
			succeed(r, r.run(edition, "--out", "other"))
			start := time.Now()
			succeed(r, r.run(edition, "--out", "other"))
			span = time.Since(start) * 3 / 2
		}
		run := r.run(edition)
		r.check(run.Start())
		timer := time.AfterFunc(time.Duration(r.random.Int64N(int64(span))), func() { _ = run.Process.Kill() }) // It may have ended.
		err := run.Wait()
		if timer.Stop(); run.ProcessState.ExitCode() < 0 {
			kills++
		} else {
			r.check(err)
		}
		r.edition(r.dist())
		r.recover(edition)
		if _, err := os.Stat(dist.StagingDir(filepath.Join(r.dir, "dist"))); err == nil {
			r.Fatal("the staging folder is left")
		}
	}
}

// interrupt allows for a busy machine in the quick share, where other tests run beside it.
func (r *rig) interrupt(run *exec.Cmd) {
	start := time.Now()
	r.check(run.Process.Signal(os.Interrupt))
	_ = run.Wait() // The status is checked.
	r.Logf("Ctrl-C took %s", time.Since(start))
	if limit := time.Duration(share(20, 2)) * time.Second; run.ProcessState.ExitCode() != exitInterrupted || time.Since(start) > limit {
		r.Errorf("after %s: %s", time.Since(start), run.ProcessState)
	}
}

func (r *rig) stopInStep() {
	for _, stop := range []func(*exec.Cmd){r.interrupt, func(run *exec.Cmd) { r.check(run.Process.Kill()); _ = run.Wait() }} {
		edition, pause := r.next(), fmt.Sprint("900.", time.Now().UnixNano())
		run := r.run(edition, "--var", "pause="+pause)
		r.check(run.Start())
		sleepers := func() int { return processes("cmdline", bytes.Contains, "sleep\x00"+pause) }
		r.await("the step runs", func() bool { return sleepers() > 0 })
		open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", run.Process.Pid)) // The pattern is well formed.
		var socketDir string
		for _, link := range open {
			if target, _ := os.Readlink(link); strings.HasPrefix(target, "/tmp/stackbuild-socket-") {
				socketDir = target
			}
		}
		stop(run)
		r.await("its processes have ended", func() bool { return sleepers()+processes("environ", bytes.Contains, "HOME="+r.dir+"\x00") == 0 })
		if mounts := processes("mountinfo", bytes.Contains, r.cache); mounts > 0 || r.edition(r.dist()) == edition {
			r.Errorf("%d processes have its mounts, or dist has changed", mounts)
		}
		r.recover(edition)
		scratch, err := os.ReadDir(filepath.Join(r.cache, "v1", "scratch"))
		if _, gone := os.Stat(socketDir); socketDir == "" || gone == nil || len(scratch) > 0 || err != nil {
			r.Errorf("left behind: %q (%v), %v (%v)", socketDir, gone, scratch, err)
		}
	}
}

// failOnSocket would hang on Dagger if stackbuild only closed the connection.
func (r *rig) failOnSocket() {
	edition, compiles := r.next(), filepath.Join(r.cache, "v1", "compiles")
	r.check(errors.Join(os.RemoveAll(compiles), os.WriteFile(compiles, nil, 0o644)))
	run := r.run(edition, "--out", "other")
	if output, _ := run.CombinedOutput(); run.ProcessState.ExitCode() < 0 || run.ProcessState.ExitCode() > 0 && !bytes.Contains(output, []byte("not a directory")) {
		r.Errorf("%s:\n%s", run.ProcessState, output)
	}
	r.check(os.Remove(compiles))
	r.recover(edition)
}

func (r *rig) spoilDownloads() {
	var asked atomic.Bool
	part := func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.archive)))
		_, _ = w.Write(r.archive[:len(r.archive)/3])
		w.(http.Flusher).Flush()
		asked.Store(true)
	}
	once := func(mishap http.HandlerFunc) int {
		asked.Store(false)
		first := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.mishap.Store(nil); mishap(w, request) })
		r.mishap.Store(&first)
		return r.next()
	}
	stall := func(w http.ResponseWriter, request *http.Request) { part(w); <-request.Context().Done() }

	if r.recover(once(func(w http.ResponseWriter, _ *http.Request) { part(w) })); !asked.Load() {
		r.Error("no download was cut")
	}
	edition := once(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.ToUpper(r.archive)) })
	if output, err := r.run(edition).CombinedOutput(); err == nil || !bytes.Contains(output, []byte("Wrong sha256")) {
		r.Errorf("a corrupt download gave %v:\n%s", err, output)
	}
	if r.edition(r.dist()) == edition {
		r.Error("dist has changed")
	}
	r.recover(edition)

	edition = once(stall)
	run := r.run(edition)
	r.check(run.Start())
	r.await("the download stalls", asked.Load)
	r.interrupt(run)
	r.recover(edition)
	if testenv.IsFull() { // It tries again after a minute of silence.
		r.recover(once(stall))
	}
}

func (r *rig) damageCache() {
	for round := range share(3, 40) {
		edition := r.next()
		succeed(r, r.run(edition, "--out", "other"))
		// Losing records makes steps run again, on what the damage has left.
		for _, path := range r.results {
			content, err := os.ReadFile(path)
			if err != nil || len(content) == 0 || r.random.IntN(3) == 0 && round > 0 {
				continue
			}
			info, err := os.Stat(path)
			r.check(errors.Join(err, os.Remove(path)))
			switch kind := r.random.IntN(4); {
			case round == 0 && !strings.Contains(path, "/blobs/"), round > 0 && kind == 0:
				continue
			case round > 0 && kind == 1:
				content = content[:r.random.IntN(len(content))]
			default:
				content[r.random.IntN(len(content))] ^= 1 << r.random.IntN(8)
			}
			r.check(errors.Join(os.WriteFile(path, content, info.Mode()), os.Chtimes(path, info.ModTime(), info.ModTime())))
		}
		if output := r.recover(edition); round == 0 && !strings.Contains(output, cache.ErrDamaged.Error()) {
			r.Errorf("the damage went unnoticed:\n%s", output)
		}
	}
}

// fillDisk puts dist and the cache's changes on a small tmpfs, in a namespace of its own.
func (r *rig) fillDisk() {
	testenv.Need(r, "unshare", "nsenter")
	r.forget()
	script := `mkdir disk view; mount -t tmpfs -o size=128m tmpfs disk; mkdir disk/upper disk/work
		mount -t overlay overlay -o "userxattr,lowerdir=$0,upperdir=disk/upper,workdir=disk/work" view; echo ready; exec cat`
	holder := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-ec", script, r.cache)
	holder.Dir, holder.Stderr = r.dir, os.Stderr
	stdin, inErr := holder.StdinPipe()
	stdout, err := holder.StdoutPipe()
	r.check(errors.Join(inErr, err, holder.Start()))
	defer func() { r.prefix = nil; r.check(errors.Join(stdin.Close(), holder.Wait())) }()
	_, err = bufio.NewReader(stdout).ReadString('\n')
	r.check(err)
	pid := strconv.Itoa(holder.Process.Pid)
	r.prefix = []string{"nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials", "--wd"}
	inside := filepath.Join("/proc", pid, "root", r.dir)
	out, filler := filepath.Join(inside, "disk/dist"), filepath.Join(inside, "disk/filler")
	run := func(edition int) *exec.Cmd { return r.run(edition, "--cache-dir", "view", "--out", "disk/dist") }

	succeed(r, run(0))
	failures := 0
	for round := range share(2, 24) {
		// Every other round finds the results cached, and fills the disk while it writes dist.
		edition, room := (round+1)%2, int64(math.Exp2(12+r.random.Float64()*5))
		if round%4 == 0 {
			room = int64(math.Exp2(12 + r.random.Float64()*11))
			for _, path := range r.results {
				_ = os.Remove(filepath.Join(inside, "view", strings.TrimPrefix(path, r.cache))) // Some are not there.
			}
		}
		var disk syscall.Statfs_t
		file, err := os.Create(filler)
		r.check(errors.Join(err, syscall.Statfs(filler, &disk)))
		r.check(errors.Join(syscall.Fallocate(int(file.Fd()), 0, 0, int64(disk.Bavail)*disk.Bsize-room), file.Close()))
		full := run(edition)
		if output, err := full.CombinedOutput(); err != nil {
			r.Logf("with %d bytes free:\n%s", room, output)
			if failures++; full.ProcessState.ExitCode() != exitFailed || !bytes.Contains(output, []byte("o space left on device")) {
				r.Errorf("%s, or no word of the disk", full.ProcessState)
			}
		}
		r.edition(r.distAt(out))
		r.check(os.Remove(filler))
		if succeed(r, run(edition)); r.edition(r.distAt(out)) != edition {
			r.Fatal("dist is still the old edition")
		}
	}
	if failures == 0 {
		r.Error("the disk never was too small")
	}
}

// runAtOnce has eight runs share the cache, and half of them a dist too.
func (r *rig) runAtOnce() {
	for range share(1, 3) {
		r.forget()
		commands := []*exec.Cmd{r.command("cache", "drop", "steps", "compiles")}
		for i := range 8 {
			commands = append(commands, r.run(i/2%2, "--out", []string{"dist", fmt.Sprint("dist", i)}[i%2]))
		}
		commands = slices.Insert(commands, 5, r.command("cache", "prune", "--cache-limit", "20GB"))
		var group errgroup.Group
		for _, command := range commands {
			delay := time.Duration(r.random.Int64N(int64(r.took)))
			group.Go(func() error {
				time.Sleep(delay)
				if output, err := command.CombinedOutput(); err != nil {
					return fmt.Errorf("%s: %w\n%s", command, err, output)
				}
				return nil
			})
		}
		r.check(group.Wait())
		for i := 1; i < 8; i += 2 {
			if r.edition(r.distAt(filepath.Join(r.dir, fmt.Sprint("dist", i)))) != i/2%2 {
				r.Errorf("run %d has written another's edition", i)
			}
		}
		r.recover(1 - r.edition(r.dist()))
	}
}
