package step

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/gofrs/flock"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// Listener is a Unix socket that only this user can reach.
type Listener struct {
	listener net.Listener
	// dir stays locked while this process lives.
	dir *flock.Flock
}

// Request is a connection from a step, and its first message.
type Request struct {
	spec.Message
	Conn   net.Conn
	Reader *bufio.Reader
}

// A socket's path has room for about 100 bytes, so it cannot be in the cache.
const (
	socketsDir   = "/tmp"
	socketPrefix = "stackbuild-socket-"
	socketName   = "socket"
)

// Listen calls serve for each request, and closes its connection afterwards.
func Listen(serve func(Request) error) (*Listener, error) {
	sweepOnce.Do(sweep)
	l, err := open()
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := l.listener.Accept()
			if err != nil {
				return
			}
			go answer(conn, serve)
		}
	}()
	return l, nil
}

func answer(conn net.Conn, serve func(Request) error) {
	defer conn.Close()
	reader := bufio.NewReader(conn)
	message, err := spec.Receive(reader)
	if err == nil {
		err = serve(Request{message, conn, reader})
	}
	// Dagger does not pass a close on, so the client must be told, in a line that
	// fits its buffer. It may only read that once it has sent all of its own data.
	if err != nil && spec.Send(conn, spec.Message{Error: fmt.Sprintf("%.500s", err)}) == nil {
		_, _ = io.Copy(io.Discard, reader)
	}
}

func open() (*Listener, error) {
	for {
		dir, err := os.MkdirTemp(socketsDir, socketPrefix)
		if err != nil {
			return nil, err
		}
		l := &Listener{dir: lockFolder(dir)}
		if err = l.dir.Lock(); err == nil {
			l.listener, err = net.Listen("unix", filepath.Join(dir, socketName))
		}
		if err == nil {
			return l, nil
		}
		// Another run may have swept the folder away before it was locked.
		if release(l.dir); !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func lockFolder(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// release removes nothing but a socket and its folder. What stays is swept later.
func release(dir *flock.Flock) {
	_ = os.Remove(filepath.Join(dir.Path(), socketName))
	_ = os.Remove(dir.Path())
	_ = dir.Close()
}

var sweepOnce sync.Once

// sweep clears away this user's sockets that killed runs have left.
func sweep() {
	dirs, _ := filepath.Glob(filepath.Join(socketsDir, socketPrefix+"*")) // The pattern is well formed.
	for _, dir := range dirs {
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		lock := lockFolder(dir)
		if abandoned, _ := lock.TryLock(); abandoned {
			release(lock)
		}
	}
}

// Path returns the socket's place on this machine.
func (l *Listener) Path() string { return l.listener.Addr().String() }

// Close removes the socket.
func (l *Listener) Close() error {
	defer release(l.dir)
	return l.listener.Close()
}
