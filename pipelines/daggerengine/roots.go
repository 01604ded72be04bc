package daggerengine

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"path"

	"dagger.io/dagger"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/pipelines/step"
)

// layersDir is where the volume of layer archives is mounted while a root is made.
const layersDir = spec.Home + "/layers"

// root returns a container with a job's layers and helper.
//
// Each layer is unpacked by a command that names only its ID, so the engine's own
// cache knows it in every later session. Syncing a folder instead would read all of
// its files again each time.
func (s *session) root(client *dagger.Client, job step.Job) (*dagger.Container, error) {
	container := client.Container().WithRootfs(client.Directory())
	if job.Helper == nil {
		for _, layer := range job.Layers {
			dir, err := s.tree(client, layer)
			if err != nil {
				return nil, err
			}
			container = container.WithDirectory("/", dir)
		}
		return container, nil
	}
	helper, err := s.helpers.Do(job.Helper.Digest, func() (*dagger.File, error) {
		return client.Host().File(s.store.Path(*job.Helper)).WithName(path.Base(spec.Helper)).Sync(s.alive)
	})
	if err != nil {
		return nil, err
	}
	container = container.WithMountedFile(spec.Helper, helper)
	chain := cache.NewKey("root").Add("helper", job.Helper.Digest.String())
	for _, layer := range job.Layers {
		below := container
		container, err = s.roots.Do(chain.Add("layer", layer.ID.String()).ID(), func() (*dagger.Container, error) {
			return s.addLayer(client, below, layer)
		})
		if err != nil {
			return nil, err
		}
		s.held.Store(layer.ID, int64(0))
	}
	return container, nil
}

func (s *session) addLayer(client *dagger.Client, below *dagger.Container, layer cache.Ref) (*dagger.Container, error) {
	archive := path.Join(layersDir, layer.ID.String())
	withVolume := below.WithMountedCache(layersDir, client.CacheVolume("stackbuild-layers"))
	unpack := func() (*dagger.Container, error) {
		return withVolume.WithExec([]string{spec.Helper, "unpack", archive}).WithoutMount(layersDir).Sync(s.alive)
	}
	container, err := unpack()
	if _, lacksArchive := errors.AsType[*dagger.ExecError](err); !lacksArchive {
		return container, err
	}

	tree, err := layer.Load(s.alive)
	if err != nil {
		return nil, err
	}
	s.sent.Add(sizeOf(tree))
	sendFailure := make(chan error, 1)
	listener, err := step.Listen(func(request step.Request) error {
		err := s.send(request.Conn, tree)
		sendFailure <- err
		return err
	})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	_, err = withVolume.WithUnixSocket(spec.Socket, client.Host().UnixSocket(listener.Path())).
		WithEnvVariable("STACKBUILD_JOB", rand.Text()).
		WithExec([]string{spec.Helper, "receive", layer.ID.String(), archive}).Sync(s.alive)
	if err != nil {
		if len(sendFailure) > 0 {
			err = errors.Join(<-sendFailure, err)
		}
		return nil, err
	}
	container, err = unpack()
	return container, withOutput(err)
}

func (s *session) send(w io.Writer, tree cache.Tree) error {
	buffered := bufio.NewWriterSize(parts{w}, 1<<20)
	if err := s.store.WriteTar(buffered, tree, cache.TarOptions{ModTime: cache.FileTime}); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return spec.Send(w, spec.Message{})
}

// parts sends each write as a message.
type parts struct{ w io.Writer }

func (p parts) Write(data []byte) (int, error) {
	if err := spec.Send(p.w, spec.Message{Size: int64(len(data))}); err != nil {
		return 0, err
	}
	return p.w.Write(data)
}
