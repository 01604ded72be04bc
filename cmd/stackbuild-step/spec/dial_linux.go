package spec

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"syscall"
)

// Load reads the description of the step that this process runs in.
func Load() (s Spec, err error) {
	data, err := os.ReadFile(File)
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// Connection is one request to stackbuild.
type Connection struct {
	File   *os.File
	Reader *bufio.Reader
}

// Dial sends a request. It does without package net, which would double the time
// that the helper takes to compile.
func Dial(request Message) (Connection, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return Connection{}, err
	}
	file := os.NewFile(uintptr(fd), Socket)
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: Socket})
	}
	if err == nil {
		err = Send(file, request)
	}
	if err != nil {
		return Connection{}, errors.Join(err, file.Close())
	}
	return Connection{file, bufio.NewReader(file)}, nil
}
