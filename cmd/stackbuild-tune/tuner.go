//go:build linux

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"time"

	"example.org/stackbuild/cmd/stackbuild-tune/cpu"
	"example.org/stackbuild/cmd/stackbuild-tune/plan"
	"example.org/stackbuild/cmd/stackbuild-tune/search"
)

// tuner chooses among a folder's candidates for this machine.
type tuner struct {
	*folder
	levels   []string
	emulator []string
	scratch  string // the programs' working folder
	// everything times the whole grid; verbose shows each timing.
	everything, verbose bool
}

func (t *tuner) runnable() []plan.Candidate {
	return slices.DeleteFunc(slices.Clone(t.Candidates), func(c plan.Candidate) bool { return !slices.Contains(t.levels, c.CPU) })
}

func (t *tuner) canRun(name string) bool {
	return slices.ContainsFunc(t.runnable(), func(c plan.Candidate) bool { return c.Name == name })
}

var modelLine = regexp.MustCompile(`(?m)^(model name|CPU part)\s*:.*$`)

// fingerprint changes with the hardware and with the candidates.
func (t *tuner) fingerprint() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // The levels still tell much without it.
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(modelLine.Find(info), t.levels, cpu.ReportedCaches(os.DirFS("/")), t.Content)))
}

func (t *tuner) pin(ctx context.Context, name string) error {
	if !t.canRun(name) {
		return fmt.Errorf("%q is not a candidate that this CPU can run; see --list", name)
	}
	if err := t.check(ctx, name); err != nil {
		return fmt.Errorf("%s fails its check: %w", name, err)
	}
	if err := t.choose(state{Chosen: name, Pinned: true}); err != nil {
		return err
	}
	fmt.Printf("%s is pinned.\n", name)
	return nil
}

// tune keeps a pin that still works. With ifNeeded, it also keeps an earlier result for the same machine.
func (t *tuner) tune(ctx context.Context, ifNeeded bool) error {
	if !t.canRun(t.active()) { // The hardware has changed, and programs would crash until this ends.
		if err := t.activate(t.Default); err != nil {
			return err
		}
	}
	switch s := t.state(); {
	case s.Pinned:
		err := t.pin(ctx, s.Chosen)
		if err == nil || ctx.Err() != nil {
			return err
		}
		fmt.Printf("The pin is dropped: %v\n", err)
		if err := t.reset(); err != nil {
			return err
		}
	case ifNeeded && s.For == t.fingerprint() && t.canRun(s.Chosen):
		fmt.Printf("%s is already tuned for this machine.\n", s.Chosen)
		return t.activate(s.Chosen)
	}
	if ifNeeded && os.Getenv(skipVariable) == "skip" {
		fmt.Printf("Tuning is skipped; %s is in use.\n", t.active())
		return nil
	}
	return t.search(ctx)
}

func (t *tuner) search(interrupted context.Context) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(interrupted, t.Budget)
	defer cancel()
	s := search.Search{Candidates: t.runnable(), Default: t.Default, Caches: cpu.ReportedCaches(os.DirFS("/")), Measure: t.measurer(ctx)}
	if len(s.Caches) == 0 {
		s.Caches = cpu.MeasuredCaches()
	}
	if s.Limit = search.Share(len(s.Candidates)); t.everything {
		s.Limit = len(s.Candidates)
	}
	fmt.Printf("Tuning for up to %v (L1 %d KiB, L2 %d KiB).\n", t.Budget, s.Caches[1]>>10, s.Caches[2]>>10)
	seconds := s.Run(ctx)
	ranked := search.Ranked(seconds)
	if interrupted.Err() != nil {
		return errors.New("interrupted; nothing has changed")
	} else if len(ranked) == 0 {
		return errors.Join(errors.New("no candidate passed in time, so the default is in use; try a larger --budget"), t.reset())
	}
	if err := t.choose(state{Chosen: ranked[0], For: t.fingerprint()}); err != nil {
		return err
	}
	fmt.Printf("%s is active; timed %d of %d candidates in %.1fs", ranked[0], len(ranked), len(s.Candidates), time.Since(start).Seconds())
	if slices.Contains(ranked, t.Default) {
		fmt.Printf("; %.2f times as fast as the default", seconds[t.Default]/seconds[ranked[0]])
	}
	fmt.Println(".")
	return nil
}

// measurer times a candidate only once it has passed the check.
func (t *tuner) measurer(ctx context.Context) func(plan.Candidate) float64 {
	checked := map[string]bool{}
	return func(c plan.Candidate) (seconds float64) {
		var err error
		if !checked[c.Name] {
			checked[c.Name], err = true, t.check(ctx, c.Name)
		}
		if err == nil {
			seconds, err = t.time(ctx, c.Name)
		}
		if err != nil {
			if ctx.Err() == nil {
				fmt.Printf("%s is rejected: %v\n", c.Name, err)
			}
			return math.Inf(1)
		}
		if t.verbose {
			fmt.Printf("%s takes %g\n", c.Name, seconds)
		}
		return seconds
	}
}

func (t *tuner) status() {
	switch s, active := t.state(), t.active(); {
	case !t.canRun(active):
		fmt.Println(active, "is active, but this CPU cannot run it; tune again.")
	case s.Chosen != active:
		fmt.Println(active, "is active; not tuned.")
	case s.Pinned:
		fmt.Println(active, "is active; pinned.")
	case s.For != t.fingerprint():
		fmt.Println(active, "is active; tuned for other hardware or another version.")
	default:
		fmt.Println(active, "is active; tuned for this machine.")
	}
}
