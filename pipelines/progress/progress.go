// Package progress shows a run as it goes: live on a terminal, and as plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"example.org/stackbuild/pipelines/report"
	"example.org/stackbuild/toolchains/download"
)

// Display implements pipelines.Observer. The zero value is not usable.
type Display struct {
	out  io.Writer
	live bool

	mu              sync.Mutex
	bars            *mpb.Progress // made when first needed, so a run with nothing to do draws nothing
	overall, loads  *mpb.Bar
	running         map[string]*mpb.Bar
	total, finished int
	downloads       downloads
}

// New returns a display that writes to out, which is a terminal if live is set.
func New(out io.Writer, live bool) *Display {
	return &Display{out: out, live: live, running: map[string]*mpb.Bar{}}
}

func (d *Display) container() *mpb.Progress {
	if d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(30), mpb.WithAutoRefresh())
	}
	return d.bars
}

// Say prints a line above whatever is live.
func (d *Display) Say(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.say(format, args...)
}

func (d *Display) say(format string, args ...any) {
	out := d.out
	if d.bars != nil {
		out = d.bars
	}
	fmt.Fprintf(out, format+"\n", args...)
}

// Planned implements pipelines.Observer.
func (d *Display) Planned(tasks int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.total, d.finished = tasks, 0
}

// Started implements pipelines.Observer.
func (d *Display) Started(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.live {
		return
	}
	if d.overall == nil {
		d.overall = d.container().AddBar(0, mpb.BarPriority(1<<30), mpb.BarRemoveOnComplete(),
			mpb.AppendDecorators(decor.CountersNoUnit(" %d of %d tasks, "), decor.Elapsed(decor.ET_STYLE_GO)))
		d.overall.SetTotal(int64(d.total), false)
		d.overall.SetCurrent(int64(d.finished))
	}
	d.running[name] = d.container().AddSpinner(0, mpb.BarWidth(1), mpb.BarRemoveOnComplete(),
		mpb.AppendDecorators(decor.Name(name+" "), decor.Elapsed(decor.ET_STYLE_GO)))
}

// Finished implements pipelines.Observer.
func (d *Display) Finished(task report.Task) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if bar := d.running[task.Name]; bar != nil {
		bar.Abort(true)
		delete(d.running, task.Name)
	}
	if d.finished++; d.overall != nil {
		d.overall.SetCurrent(int64(d.finished))
	}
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
	if d.bars == nil {
		return
	}
	for _, bar := range d.running {
		bar.Abort(true)
	}
	for _, bar := range []*mpb.Bar{d.overall, d.loads} {
		if bar != nil {
			bar.Abort(true)
		}
	}
	d.bars.Wait()
	d.bars, d.overall, d.loads, d.running = nil, nil, nil, map[string]*mpb.Bar{}
}

// downloads adds up all transfers, since a root has hundreds.
type downloads struct {
	active, files   int
	received, total int64
	lastLine        time.Time
}

// lineInterval spaces the plain lines of a long download.
const lineInterval = 5 * time.Second

// Download is for download.Client's Observe.
func (d *Display) Download(_ string, size int64) download.Meter {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.downloads.active++
	d.downloads.total += max(size, 0)
	if d.live && d.loads == nil {
		d.loads = d.container().AddBar(0, mpb.BarPriority(-1), mpb.BarRemoveOnComplete(),
			mpb.AppendDecorators(decor.Counters(decor.SizeB1000(0), " downloading, % .1f of % .1f")))
	}
	return meter{d}
}

type meter struct{ *Display }

func (m meter) Add(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := &m.downloads
	if all.received += int64(n); m.loads != nil {
		m.loads.SetTotal(max(all.total, all.received), false)
		m.loads.SetCurrent(all.received)
	} else if !m.live && time.Since(all.lastLine) > lineInterval {
		if all.files == 0 && all.lastLine.IsZero() {
			m.say("downloading")
		} else {
			m.say("downloading: %d files, %s so far", all.files, humanize.Bytes(uint64(all.received)))
		}
		all.lastLine = time.Now()
	}
}

func (m meter) Done() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.downloads.files++
	if m.downloads.active--; m.downloads.active == 0 && m.loads != nil {
		m.loads.Abort(true)
		m.loads = nil
	}
}
