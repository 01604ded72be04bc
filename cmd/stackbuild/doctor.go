package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/daggerengine"
	"example.org/stackbuild/pipelines/jobs"
	"example.org/stackbuild/pipelines/sandbox"
	"example.org/stackbuild/toolchains/debian"
	"example.org/stackbuild/toolchains/download"
)

func init() { commands = append(commands, newDoctorCommand) }

// health is how a check ended. Only a failure stands in the way of every build.
type health string

const (
	healthy  health = "ok"
	limited  health = "note"
	unusable health = "failed"
)

type checkup struct {
	Name   string `json:"name"`
	Status health `json:"status"`
	Found  string `json:"found"`
	Cure   string `json:"cure,omitempty"`
}

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine lacks, and how to fix it",
		Long: `Doctor tries the cache folder, the engine and the Debian mirror, and looks at the
memory, git and the GPUs. It needs no description. It exits with 1 if no build can work.`,
		Example: `  stackbuild doctor
  stackbuild doctor --engine dagger --json`,
		Args: cobra.NoArgs,
	}
	o := addOptions(command)
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"cache-dir", "engine", "dagger-host", "build-arch", "mirror", "offline"}, flag.Name)
	})
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		checks, err := o.examine(command.Context())
		if err = cmp.Or(err, command.Context().Err()); err != nil {
			return err
		}
		ready := !slices.ContainsFunc(checks, func(c checkup) bool { return c.Status == unusable })
		if *asJSON {
			err = writeJSON(os.Stdout, struct {
				Ready  bool      `json:"ready"`
				Checks []checkup `json:"checks"`
			}{ready, checks})
		} else {
			for _, c := range checks {
				fmt.Printf("%-7s %-7s %s\n", c.Status, c.Name, strings.ReplaceAll(strings.TrimSpace(c.Found+"\n"+c.Cure), "\n", "\n"+strings.Repeat(" ", 16)))
			}
		}
		if err == nil && !ready {
			return shown{exitFailed}
		}
		return err
	}
	return command
}

func (o *options) examine(ctx context.Context) ([]checkup, error) {
	engine, err := o.engineName()
	if err != nil {
		return nil, err
	}
	machine, err := o.machine()
	if err != nil {
		return nil, err
	}
	others := []checkup{checkMemory(), checkGit(), o.checkGPUs()}
	store, err := openStore(o.cacheDir)
	if err == nil {
		defer func() { _ = store.Close() }() // The next run clears away what is left.
		_, err = store.TempDir()
	}
	if err != nil {
		return append([]checkup{{"cache", unusable, err.Error(), "Name a folder that you can write to with --cache-dir or $STACKBUILD_CACHE_DIR."}}, others...), nil
	}
	dagger := daggerengine.New(ctx, store, machine, o.daggerHosts, func(string) {})
	defer func() { _ = dagger.Close() }() // It has made nothing.
	return append([]checkup{checkSpace(store), o.checkEngine(ctx, engine, store, dagger), o.checkMirror(ctx, store, string(machine))}, others...), nil
}

func checkSpace(store *cache.Store) checkup {
	const hipNeeds = 10e9
	var disk unix.Statfs_t
	if err := unix.Statfs(store.Dir(), &disk); err != nil {
		return checkup{"cache", limited, store.Dir() + ": " + err.Error(), ""}
	}
	free := disk.Bavail * uint64(disk.Bsize)
	found := fmt.Sprintf("%s, %s free", store.Dir(), humanize.Bytes(free))
	if free < hipNeeds {
		return checkup{"cache", limited, found, "Allow 10 GB for a HIP toolchain and its builds. Free some space, or move the cache with $STACKBUILD_CACHE_DIR."}
	}
	return checkup{"cache", healthy, found, ""}
}

func (o *options) checkEngine(ctx context.Context, name engineName, store *cache.Store, dagger *daggerengine.Engine) checkup {
	var noSandbox error
	if name != daggerEngine {
		if noSandbox = (sandbox.Engine{Store: store}).Available(); noSandbox == nil {
			return checkup{"engine", healthy, "the sandbox starts", ""}
		} else if name == sandboxEngine {
			return checkup{"engine", unusable, noSandbox.Error(), ""}
		}
	}
	var err error
	if daggerengine.Configured() || len(o.daggerHosts) > 0 || hasContainerRuntime(ctx) {
		err = dagger.Ping()
	} else {
		err = errors.New("no Dagger engine is named, and neither Docker nor Podman runs")
	}
	switch {
	case err != nil:
		return checkup{"engine", unusable, errors.Join(noSandbox, err).Error(), "For Dagger, start Docker or Podman, or name a running engine with --dagger-host."}
	case noSandbox != nil:
		return checkup{"engine", limited, "Dagger answers, and will be used because " + noSandbox.Error(), ""}
	}
	return checkup{"engine", healthy, "Dagger answers", ""}
}

func (o *options) checkMirror(ctx context.Context, store *cache.Store, arch string) checkup {
	if o.offline {
		return checkup{"mirror", limited, "not tried, because of --offline", ""}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	archive := debian.NewArchive(&download.Client{Store: store}, o.archiveSettings())
	packages, err := archive.Index(ctx, debian.Repository{Suite: "trixie", Areas: []string{"main"}}, arch)
	if err != nil {
		return checkup{"mirror", unusable, err.Error(), "Name a Debian mirror with --mirror or $STACKBUILD_MIRROR, or a proxy with $HTTPS_PROXY and $HTTP_PROXY."}
	}
	return checkup{"mirror", healthy, fmt.Sprintf("Debian trixie has a good signature and %d packages", len(packages)), ""}
}

func checkMemory() checkup {
	const perJob = 1 << 30
	memory, processors := jobs.MachineMemory(), runtime.GOMAXPROCS(0)
	found := fmt.Sprintf("%s for %d processors", humanize.IBytes(uint64(memory)), processors)
	if memory < perJob*int64(processors) {
		return checkup{"memory", limited, found, fmt.Sprintf("A HIP compile can take more than 1 GiB. If one is killed, run with -j %d.", max(1, memory/perJob))}
	}
	return checkup{"memory", healthy, found, ""}
}

func checkGit() checkup {
	path, err := exec.LookPath("git")
	if err != nil {
		return checkup{"git", limited, "not installed", "Install it if a component has a git source."}
	}
	return checkup{"git", healthy, path, ""}
}

func (o *options) checkGPUs() checkup {
	gpus := o.gpus()
	if gpus.Absent != "" {
		return checkup{"gpu", limited, gpus.Absent, `Builds need none. Tests that ask for one are reported as "not run".`}
	}
	if err := unix.Access(gpus.Devices[0], unix.R_OK|unix.W_OK); err != nil {
		return checkup{"gpu", limited, gpus.Devices[0] + ": " + err.Error(), "Join the group that owns it, which is usually render, and log in again."}
	}
	return checkup{"gpu", healthy, strings.Join(gpus.Processors, ", "), ""}
}
