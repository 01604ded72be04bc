package daggerengine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"dagger.io/dagger"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
	"example.org/stackbuild/stacks"
)

// session is the connection to one engine, and what is known to be in there.
type session struct {
	store   *cache.Store
	host    string
	mark    string // the value of markVariable
	connect func() (*dagger.Client, error)
	client  atomic.Pointer[dagger.Client]
	// alive ends when the engine stops answering. A request to a dead one may never return.
	alive context.Context
	end   context.CancelCauseFunc

	helpers cache.Once[cache.Digest, *dagger.File]
	roots   cache.Once[cache.Digest, *dagger.Container]
	trees   cache.Once[cache.Digest, *dagger.Directory]
	held    sync.Map // the sizes of the trees that are in the engine, by ID; 0 for a layer
	// steps counts the jobs that it has finished, and sent the bytes of the trees that it was given.
	steps, sent atomic.Int64

	// The Engine's lock guards these.
	running int
	lost    error
}

func newSession(ctx context.Context, store *cache.Store, machine stacks.Arch, host string) *session {
	s := &session{store: store, host: host, mark: rand.Text()}
	s.alive, s.end = context.WithCancelCause(ctx)
	s.connect = sync.OnceValues(func() (*dagger.Client, error) {
		client, err := s.dial(machine)
		if err != nil {
			s.end(err)
			return nil, err
		}
		go s.watch(client)
		return client, nil
	})
	return s
}

const (
	// connectTimeout applies to an engine that is said to run. Starting one takes a download.
	connectTimeout = 30 * time.Second
	pingInterval   = 2 * time.Second
	pingTimeout    = 30 * time.Second
)

func (s *session) dial(machine stacks.Arch) (*dagger.Client, error) {
	options := []dagger.ClientOpt{
		dagger.WithEnvironmentVariable("DO_NOT_TRACK", "1"), dagger.WithEnvironmentVariable("DAGGER_NO_UPDATE_CHECK", "1"),
		dagger.WithEnvironmentVariable(markVariable, s.mark),
	}
	if s.host != "" {
		options = append(options, dagger.WithRunnerHost(s.host))
	}
	if address := s.host + os.Getenv("_EXPERIMENTAL_DAGGER_RUNNER_HOST"); strings.HasPrefix(address, "unix:") || strings.HasPrefix(address, "tcp:") {
		defer time.AfterFunc(connectTimeout, func() { s.end(errors.New("it does not answer; check that it runs, and its address")) }).Stop()
	}
	// Connect heeds no context while it waits for its program.
	stopWatching := context.AfterFunc(s.alive, s.killCLI)
	client, err := dagger.Connect(s.alive, options...)
	stopWatching()
	if err != nil {
		return nil, fmt.Errorf("%w\nDagger needs Docker or Podman, or an engine named by --dagger-host. On Linux, --engine sandbox needs neither", err)
	}
	s.client.Store(client)
	platform, err := client.DefaultPlatform(s.alive)
	if arch, _, _ := strings.Cut(strings.TrimPrefix(string(platform), "linux/"), "/"); err == nil && arch != string(machine) {
		err = fmt.Errorf("it runs on %s, not %s; add --build-arch %[1]s", arch, machine)
	}
	return client, err
}

func (s *session) watch(client *dagger.Client) {
	for s.alive.Err() == nil {
		time.Sleep(pingInterval)
		s.ping(client)
	}
}

func (s *session) ping(client *dagger.Client) {
	ctx, cancel := context.WithTimeout(s.alive, pingTimeout)
	defer cancel()
	if _, err := client.Version(ctx); err != nil && s.alive.Err() == nil {
		s.killCLI()
		s.end(fmt.Errorf("it has stopped answering (%w)", err))
	}
}

// check returns why the engine is lost, or nil if it works.
func (s *session) check() error {
	if client := s.client.Load(); client != nil {
		s.ping(client)
	}
	return context.Cause(s.alive)
}

func (s *session) close() error {
	defer s.end(nil)
	if client := s.client.Load(); client != nil && s.alive.Err() == nil {
		return client.Close()
	}
	return nil
}

// holds returns the bytes of a job's inputs that are in the engine, and how many
// of its layers. Inputs matter more: a layer is sent only once for all runs.
func (s *session) holds(job step.Job) []int64 {
	var bytes, layers int64
	for _, input := range job.Inputs {
		if size, held := s.held.Load(input.Tree.ID); held {
			bytes += size.(int64)
		}
	}
	for _, layer := range job.Layers {
		if _, held := s.held.Load(layer.ID); held {
			layers++
		}
	}
	return []int64{bytes, layers}
}

func sizeOf(tree cache.Tree) (bytes int64) {
	for _, entry := range tree {
		bytes += entry.Size
	}
	return bytes
}

func (s *session) run(job step.Job) (cache.Tree, error) {
	client, err := s.connect()
	if err != nil {
		return nil, err
	}
	container, err := s.container(client, job)
	if err != nil {
		return nil, err
	}
	ctx, err := job.Admit()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.alive, cancel)()
	if job.Interactive {
		if os.Getenv("DAGGER_SESSION_PORT") == "" {
			return nil, errors.New("only Dagger's own CLI can give its engine a terminal; put `dagger run` before this command")
		}
		_, err := container.Terminal(dagger.ContainerTerminalOpts{Cmd: job.Argv}).Sync(ctx)
		return nil, err
	}

	// stackbuild has already found that this job must run, so Dagger's own cache must not answer for it.
	container = container.WithEnvVariable("STACKBUILD_JOB", rand.Text()).WithExec(job.Argv)
	dir, err := s.store.TempDir()
	if err != nil {
		return nil, err
	}
	defer func() { _ = cache.RemoveAll(dir) }() // The store clears up what is left.
	out := container.Directory(spec.Out)
	if _, err := out.Export(ctx, dir); err != nil {
		return nil, withOutput(err)
	}
	s.steps.Add(1)
	tree, err := s.store.AddDir(dir)
	if files := tree.Sub(spec.OutFiles); len(files) > 0 {
		// Dependents take it from here, not from this machine.
		_, _ = s.trees.Do(files.Digest(), func() (*dagger.Directory, error) { return out.Directory(spec.OutFiles), nil })
		s.held.Store(files.Digest(), sizeOf(files))
	}
	return tree, err
}

func withOutput(err error) error {
	if failed, ok := errors.AsType[*dagger.ExecError](err); ok {
		return fmt.Errorf("exit status %d\n%s", failed.ExitCode, strings.TrimSpace(failed.Stdout+failed.Stderr))
	}
	return err
}

func (s *session) container(client *dagger.Client, job step.Job) (*dagger.Container, error) {
	container, err := s.root(client, job)
	if err != nil {
		return nil, err
	}
	for _, input := range job.Inputs {
		dir, err := s.tree(client, input.Tree)
		if err != nil {
			return nil, err
		}
		container = container.WithDirectory(input.At, dir)
	}
	for _, setting := range job.Env {
		name, value, _ := strings.Cut(setting, "=")
		container = container.WithEnvVariable(name, value)
	}
	for _, at := range job.InMemory {
		container = container.WithMountedTemp(at)
	}
	if job.Socket != "" {
		container = container.WithUnixSocket(spec.Socket, client.Host().UnixSocket(job.Socket))
	}
	if len(job.Devices) > 0 {
		return nil, errors.New("an AMD GPU cannot be passed into a Dagger engine; use --engine sandbox")
	}
	return container.WithMountedDirectory(spec.Out, client.Directory()), nil
}

// tree returns a tree as a folder in the engine, uploading it unless a job made it there.
func (s *session) tree(client *dagger.Client, ref cache.Ref) (*dagger.Directory, error) {
	return s.trees.Do(ref.ID, func() (*dagger.Directory, error) {
		tree, err := ref.Load(s.alive) // Other jobs share it, so it outlasts this one.
		if err != nil {
			return nil, err
		}
		scratch, err := s.store.TempDir()
		if err != nil {
			return nil, err
		}
		// The folder stays until the store closes, since the engine may read it again.
		dir := filepath.Join(scratch, "tree")
		if err := s.store.Link(dir, tree); err != nil {
			return nil, err
		}
		s.held.Store(ref.ID, sizeOf(tree))
		s.sent.Add(sizeOf(tree))
		return client.Host().Directory(dir).Sync(s.alive)
	})
}
