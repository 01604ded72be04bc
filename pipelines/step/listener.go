package step

import (
	"bufio"
	"errors"
	"net"
	"os"
	"path/filepath"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// Listener is a Unix socket that only this user can reach.
type Listener struct{ listener net.Listener }

// Request is a connection from a step, and its first message.
type Request struct {
	spec.Message
	Conn   net.Conn
	Reader *bufio.Reader
}

// Listen calls serve for each request, and closes its connection afterwards.
func Listen(serve func(Request) error) (*Listener, error) {
	// A socket's path has room for about 100 bytes, so it cannot be in the cache.
	dir, err := os.MkdirTemp("/tmp", "stackbuild-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				reader := bufio.NewReader(conn)
				if message, err := spec.Receive(reader); err == nil {
					_ = serve(Request{message, conn, reader}) // The client sees the connection end, and says so.
				}
			}()
		}
	}()
	return &Listener{listener}, nil
}

// Path returns the socket's place on this machine.
func (l *Listener) Path() string { return l.listener.Addr().String() }

// Close removes the socket.
func (l *Listener) Close() error {
	return errors.Join(l.listener.Close(), os.Remove(filepath.Dir(l.Path())))
}
