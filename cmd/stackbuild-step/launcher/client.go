//go:build linux

package launcher

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

// errKilled is not worth a second try.
var errKilled = errors.New(spec.CompilerKilled)

// runJob runs a program in a job slot, and returns the processor time that it took.
func runJob(command *exec.Cmd) (time.Duration, error) {
	slot, err := spec.Dial(spec.Message{Op: spec.OpJob})
	if err != nil {
		return 0, err
	}
	defer slot.File.Close()
	if _, err := spec.Receive(slot.Reader); err != nil {
		return 0, err
	}
	err = command.Run()
	state := command.ProcessState
	if state == nil {
		return 0, err
	}
	if status, _ := state.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGKILL {
		err = errKilled
	}
	return state.UserTime() + state.SystemTime(), err
}

// output is what a program printed.
type output struct {
	stdout, stderr []byte
	took           time.Duration
}

func capture(input []byte, argv ...string) (output, error) {
	var stdout, stderr bytes.Buffer
	command := exec.Command(argv[0], argv[1:]...)
	if command.Stdout, command.Stderr = &stdout, &stderr; input != nil {
		command.Stdin = bytes.NewReader(input)
	}
	took, err := runJob(command)
	// A driver survives its killed child, and says so.
	if err != nil && (bytes.Contains(stderr.Bytes(), []byte("Killed signal")) || bytes.Contains(stderr.Bytes(), []byte("command: Killed"))) {
		err = errKilled
	}
	return output{stdout.Bytes(), stderr.Bytes(), took}, err
}

func digest(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func ask(op spec.Op, key string) (connection spec.Connection, entry []byte, found bool, err error) {
	if connection, err = spec.Dial(spec.Message{Op: op, Key: key}); err != nil {
		return connection, nil, false, err
	}
	reply, err := spec.Receive(connection.Reader)
	if err == nil {
		entry = make([]byte, reply.Size)
		_, err = io.ReadFull(connection.Reader, entry)
	}
	if err != nil {
		return connection, nil, false, errors.Join(err, connection.File.Close())
	}
	return connection, entry, reply.Found, nil
}

// sendEntry waits for the answer, so that the entry is stored when the step ends.
func sendEntry(connection spec.Connection, entry []byte) error {
	if _, err := connection.File.Write(entry); err != nil {
		return err
	}
	_, err := spec.Receive(connection.Reader)
	return err
}

func put(key string, entry []byte) error {
	connection, err := spec.Dial(spec.Message{Op: spec.OpPut, Key: key, Size: int64(len(entry))})
	if err != nil {
		return err
	}
	defer connection.File.Close()
	return sendEntry(connection, entry)
}

func cacheIsOff() bool { return os.Getenv(spec.PlainVariable) != "" }

// cached returns the result for a key. Of all the steps that ask at one time, one computes it.
func cached(key string, compute func() (result, error)) (r result, hit bool, err error) {
	if cacheIsOff() {
		r, err = compute()
		return r, false, err
	}
	connection, entry, found, err := ask(spec.OpGet, key)
	if err != nil {
		return r, false, err
	}
	defer connection.File.Close()
	const lengthSize = 4
	if found {
		end := lengthSize + binary.BigEndian.Uint32(entry)
		return result{messages: entry[lengthSize:end], object: entry[end:]}, true, nil
	}
	if r, err = compute(); err != nil {
		return r, false, err
	}
	entry = append(append(binary.BigEndian.AppendUint32(nil, uint32(len(r.messages))), r.messages...), r.object...)
	if err := spec.Send(connection.File, spec.Message{Size: int64(len(entry))}); err != nil {
		return r, false, err
	}
	return r, false, sendEntry(connection, entry)
}

// cachedByFiles is for work that shows which files it reads only when it is done.
// An entry whose files have changed leads on to the entry for their present content.
func (l *launcher) cachedByFiles(key string, sum func([]string) (string, bool), work func() (r result, repeatable bool, err error)) (result, error) {
	for {
		var fresh result
		entry, hit, err := cached(key, func() (_ result, err error) {
			var repeatable bool
			if fresh, repeatable, err = work(); err != nil {
				return fresh, err
			}
			contents, readable := sum(fresh.files)
			if !repeatable || !readable {
				return fresh, errNotKept
			}
			lines := append([]string{contents, string(fresh.messages)}, fresh.files...)
			return result{object: fresh.object, messages: l.toStable([]byte(strings.Join(lines, "\x00")))}, nil
		})
		if errors.Is(err, errNotKept) {
			return fresh, nil
		} else if !hit {
			return fresh, err
		}
		lines := strings.Split(string(l.fromStable(entry.messages)), "\x00")
		contents, _ := sum(lines[2:])
		if contents == lines[0] {
			return result{object: entry.object, messages: []byte(lines[1]), files: lines[2:]}, nil
		}
		key = digest(key, contents)
	}
}

var errNotKept = errors.New("not kept")

// report leaves out CMake's checks, which would drown the project's own files.
func (l *launcher) report(target string, hit bool, took time.Duration) {
	if l.probe {
		return
	}
	compile := &spec.Compile{Target: target, Cached: hit, Seconds: took.Seconds()}
	if connection, err := spec.Dial(spec.Message{Op: spec.OpReport, Compile: compile}); err == nil {
		_, _ = spec.Receive(connection.Reader) // Only the summary would be the poorer.
		_ = connection.File.Close()
	}
}
