//go:build linux

// Stackbuild-tune ships with a tuned library. On the user's machine it times the
// prebuilt candidates and activates the fastest that gives right results.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"example.org/stackbuild/cmd/stackbuild-tune/cpu"
)

// skipVariable reaches the selector through apt and dpkg, which take no flags for it.
const skipVariable = "STACKBUILD_TUNE"

var (
	budget     = flag.Duration("budget", 0, "the most `time` to take, such as 1m (default: the package's)")
	ifNeeded   = flag.Bool("if-needed", false, "tune only for new hardware or a new version, and not if "+skipVariable+"=skip")
	pinned     = flag.String("pin", "", "activate this `candidate`, and keep it through tunings and upgrades")
	reset      = flag.Bool("reset", false, "go back to the default, and forget any pin")
	status     = flag.Bool("status", false, "show the active candidate")
	list       = flag.Bool("list", false, "list the candidates that this CPU can run")
	everything = flag.Bool("all", false, "time every candidate instead of searching")
	verbose    = flag.Bool("verbose", false, "show each timing")
	emulator   = flag.String("emulator", "", "the `command` that starts programs, if this one runs under qemu")
)

func main() {
	if flag.Parse(); flag.NArg() > 0 || *budget < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

func run() (err error) {
	f, err := openFolder()
	if err != nil {
		return err
	}
	if *budget > 0 {
		f.Budget = *budget
	}
	t := &tuner{folder: f, levels: cpu.Levels(), emulator: strings.Fields(*emulator), everything: *everything, verbose: *verbose}
	switch {
	case *status:
		t.status()
		return nil
	case *list:
		for _, c := range t.runnable() {
			fmt.Println(c.Name)
		}
		return nil
	}

	if err := f.lock(); err != nil {
		return err
	}
	if *reset {
		return f.reset()
	}
	if t.scratch, err = os.MkdirTemp("", "tune"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.scratch)) }()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if *pinned != "" {
		return t.pin(ctx, *pinned)
	}
	return t.tune(ctx, *ifNeeded)
}
