package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// frameInterval is also the wait for the first frame, so a run with nothing to do draws nothing.
const frameInterval = 200 * time.Millisecond

// animate starts the frames, unless they run. Like all of this file, it needs the lock.
func (d *Display) animate() {
	if !d.live || d.frame != nil {
		return
	}
	var own *time.Timer
	own = time.AfterFunc(frameInterval, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.frame == own {
			d.draw("")
			own.Reset(frameInterval)
		}
	})
	d.frame = own
}

// draw replaces the live lines with text that stays, and new live lines below it.
func (d *Display) draw(text string) {
	if d.drawn > 0 {
		// The cursor is not in the first column once the terminal has echoed a ^C.
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J%s", d.drawn, text)
	}
	if d.drawn = 0; d.frame != nil {
		width, height := terminalSize(d.out)
		// A line that wraps or scrolls away could not be erased.
		for _, line := range d.liveLines(max(0, height-5)) {
			text += fmt.Sprintf("%.*s\n", width-1, line)
			d.drawn++
		}
	}
	fmt.Fprint(d.out, text)
}

func terminalSize(out io.Writer) (width, height int) {
	if file, ok := out.(*os.File); ok {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

func (d *Display) liveLines(mostTasks int) (lines []string) {
	age := func(since time.Time) time.Duration { return time.Since(since).Truncate(time.Second) }
	for _, task := range d.running[:min(len(d.running), mostTasks)] {
		lines = append(lines, fmt.Sprintf("%7s  %s", age(task.since), task.name))
	}
	if hidden := len(d.running) - mostTasks; hidden > 0 {
		lines = append(lines, fmt.Sprintf("%7s  and %d more", "", hidden))
	}
	// Between two downloads comes unpacking, and the line would flicker.
	if d.downloads.active > 0 || d.downloads.files > 0 && len(d.running) == 0 {
		lines = append(lines, fmt.Sprintf("%7s  downloaded: %s", "", d.downloads))
	}
	state := "preparing toolchains"
	if d.total > 0 {
		const cells = 20
		state = fmt.Sprintf("[%-*s] %d of %d tasks", cells, strings.Repeat("=", cells*min(d.finished, d.total)/d.total), d.finished, d.total)
		if len(d.running) == 0 {
			state += "; preparing"
		}
	}
	return append(lines, fmt.Sprintf("%7s  %s", age(d.began), state))
}
