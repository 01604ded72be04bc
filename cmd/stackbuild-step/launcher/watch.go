//go:build linux

package launcher

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// readWatch collects the files that any process opens in some folders.
type readWatch struct {
	events *os.File
	dirs   map[uint32]string
	opened map[string]bool
	lost   bool
	done   chan struct{}
}

func watchReads(dirs []string) (*readWatch, error) {
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	w := &readWatch{events: os.NewFile(uintptr(fd), "inotify"), dirs: map[uint32]string{}, opened: map[string]bool{}, done: make(chan struct{})}
	for _, dir := range dirs {
		id, err := syscall.InotifyAddWatch(fd, dir, syscall.IN_OPEN)
		if err != nil {
			return nil, errors.Join(err, w.events.Close())
		}
		w.dirs[uint32(id)] = dir
	}
	go func() {
		defer close(w.done)
		buffer := make([]byte, 64<<10)
		for n, err := w.events.Read(buffer); err == nil; n, err = w.events.Read(buffer) {
			w.note(buffer[:n])
		}
		// The deadline has come; what is still queued was opened before it.
		for n, err := syscall.Read(fd, buffer); err == nil; n, err = syscall.Read(fd, buffer) {
			w.note(buffer[:n])
		}
	}()
	return w, nil
}

func (w *readWatch) note(events []byte) {
	for len(events) >= syscall.SizeofInotifyEvent {
		id, mask, size := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[4:]), binary.NativeEndian.Uint32(events[12:])
		name := bytes.TrimRight(events[syscall.SizeofInotifyEvent:][:size], "\x00")
		if mask&syscall.IN_Q_OVERFLOW != 0 {
			w.lost = true
		} else if mask&syscall.IN_ISDIR == 0 && len(name) > 0 {
			w.opened[filepath.Join(w.dirs[id], string(name))] = true
		}
		events = events[syscall.SizeofInotifyEvent+size:]
	}
}

// stop returns the files. A run that is seen to open none was not seen at all.
func (w *readWatch) stop() (opened []string, complete bool) {
	if w.events.SetReadDeadline(time.Now()) != nil {
		return nil, false
	}
	<-w.done
	// Closing waits for the kernel to forget the watches, which nothing else needs to.
	go w.events.Close()
	return slices.Sorted(maps.Keys(w.opened)), !w.lost && len(w.opened) > 0
}
