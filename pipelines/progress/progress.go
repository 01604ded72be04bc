// Package progress shows a run as it goes: live on a terminal, and as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/toolchains/download"
)

// Display implements pipelines.Observer. The zero value is not usable.
type Display struct {
	out  io.Writer
	live bool

	mu sync.Mutex
	// frame draws the next frame. It is nil while nothing is live.
	frame *time.Timer
	// drawn is the number of live lines above the cursor.
	drawn           int
	began           time.Time
	running         []runningTask
	total, finished int
	downloads       downloads
}

type runningTask struct {
	name  string
	since time.Time
}

// New returns a display that writes to out, which is a terminal if live is set.
func New(out io.Writer, live bool) *Display {
	return &Display{out: out, live: live, began: time.Now()}
}

// Say prints a line above whatever is live.
func (d *Display) Say(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.say(format, args...)
}

func (d *Display) say(format string, args ...any) {
	d.draw(report.Printable(fmt.Sprintf(format, args...)) + "\n")
}

// Planned implements pipelines.Observer.
func (d *Display) Planned(tasks int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.total, d.finished = tasks, 0
	d.animate()
}

// Started implements pipelines.Observer.
func (d *Display) Started(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = append(d.running, runningTask{name, time.Now()})
}

// Finished implements pipelines.Observer.
func (d *Display) Finished(task report.Task) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = slices.DeleteFunc(d.running, func(r runningTask) bool { return r.name == task.Name })
	d.finished++
	count := fmt.Sprintf("[%*d/%d]", len(fmt.Sprint(d.total)), d.finished, d.total)
	switch task.Status {
	case report.Done:
		d.say("%s %s (%.1fs)", count, task.Name, task.Seconds)
	case report.Failed:
		d.say("%s FAILED: %s", count, task.Name)
	case report.NotRun:
		d.say("%s not run: %s: %s", count, task.Name, task.Reason)
	}
}

// Close removes what is live. The display can be used again afterwards.
func (d *Display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.frame != nil {
		d.frame.Stop()
		d.frame, d.total = nil, 0
		d.draw("")
	}
}

// downloads adds up all transfers, since a root has hundreds.
type downloads struct {
	active, files int
	received      uint64
	lastLine      time.Time
}

func (all downloads) String() string {
	return english.Plural(all.files, "file", "") + ", " + humanize.Bytes(all.received)
}

// lineInterval spaces the plain lines of a long download.
const lineInterval = 5 * time.Second

// Download is for download.Client's Observe.
func (d *Display) Download(string, int64) download.Meter {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.downloads.active++
	d.animate()
	return meter{d}
}

type meter struct{ *Display }

func (m meter) Add(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := &m.downloads
	if all.received += uint64(n); !m.live && time.Since(all.lastLine) > lineInterval {
		if all.lastLine.IsZero() {
			m.say("downloading")
		} else {
			m.say("downloading: %s so far", all)
		}
		all.lastLine = time.Now()
	}
}

func (m meter) Done() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.downloads.files++
	m.downloads.active--
}
