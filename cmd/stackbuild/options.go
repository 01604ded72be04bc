package main

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cache/remote"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/toolchains/debian"
)

// options are the flags of every command that reads a description.
type options struct {
	file, cacheDir, out string
	variables, only     []string
	// secret is a file that must not become part of a source.
	secret string
	// otherOuts are output folders besides out, which must not either.
	otherOuts []string
	// date goes before the environment's and the lock's, if it is set.
	date time.Time

	cacheLimit, remoteCache string
	remoteWrite             bool

	engine, buildArch string
	daggerHosts       []string
	jobs              int
	memory            string

	mirror          string
	locked, offline bool
}

func addCacheFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "cache-dir", "", "the cache `folder` (default: $STACKBUILD_CACHE_DIR, else stackbuild in the user's cache)")
}

func addOptions(command *cobra.Command) *options {
	o := &options{}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&o.file, "file", "f", "stack.hcl", "the description, or its folder")
	flags.StringArrayVar(&o.variables, "var", nil, "set a variable: `NAME=VALUE`")
	flags.StringArrayVar(&o.only, "only", nil, "keep part of the matrix: `AXIS=VALUE`, for arch, cpu, gfx, format, layout, output or a variant")
	flags.StringVarP(&o.out, "out", "o", "dist", "the output `folder`")
	addCacheFlag(command, &o.cacheDir)
	addLimitFlag(command, &o.cacheLimit)
	flags.StringVar(&o.remoteCache, "remote-cache", "", "a shared cache: a folder, or an s3://, gs:// or oci:// `URL` (default: $STACKBUILD_REMOTE_CACHE)")
	flags.BoolVar(&o.remoteWrite, "remote-cache-write", false, "also add results to the shared cache; only for builds that you trust")
	flags.StringVar(&o.engine, "engine", "", "auto, sandbox or dagger (default: $STACKBUILD_ENGINE, else auto)")
	flags.StringArrayVar(&o.daggerHosts, "dagger-host", nil, "a Dagger engine's `address`; repeat it to spread a run over several")
	flags.StringVar(&o.buildArch, "build-arch", "", "the `arch` of the machine that builds (default: this one's)")
	flags.IntVarP(&o.jobs, "jobs", "j", 0, "how many compiles and other jobs run at once (default: the processors, for each engine)")
	flags.StringVar(&o.memory, "memory", "", "the `size` of memory that jobs share, such as 16GB (default: this machine's)")
	flags.StringVar(&o.mirror, "mirror", "", "the Debian mirror's `URL` (default: $STACKBUILD_MIRROR, else this machine's own, else Debian's snapshot archive)")
	flags.BoolVar(&o.locked, "locked", false, "fail if the lock would have to change")
	flags.BoolVar(&o.offline, "offline", false, "never use the network")
	return o
}

func openStore(dir string) (*cache.Store, error) {
	if dir = cmp.Or(dir, os.Getenv("STACKBUILD_CACHE_DIR")); dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, wrongf("%v; name a cache folder with --cache-dir", err)
		}
		dir = filepath.Join(base, "stackbuild")
	}
	return cache.Open(dir)
}

// sharedCache is nil if there is none.
func (o *options) sharedCache() (*cache.Shared, error) {
	address := strings.TrimSpace(cmp.Or(o.remoteCache, os.Getenv("STACKBUILD_REMOTE_CACHE")))
	if address == "" && o.remoteWrite {
		return nil, wrongf("--remote-cache-write has nothing to write to; add --remote-cache URL")
	} else if address == "" || o.offline {
		return nil, nil
	}
	shared, err := remote.Parse(address, o.remoteWrite)
	if err != nil {
		return nil, wrongf("--remote-cache: %v", err)
	}
	return shared, nil
}

// description returns the main file's path.
func (o *options) description() (string, error) {
	path := o.file
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "stack.hcl")
	}
	if _, err := os.Stat(path); err != nil {
		return "", wrongf("%v; name the description with -f, or start one with `stackbuild init`", err)
	}
	return path, nil
}

func (o *options) machine() (stacks.Arch, error) {
	arch, err := stacks.ParseArch(cmp.Or(o.buildArch, runtime.GOARCH))
	if err != nil {
		return "", wrongf("--build-arch: %v", err)
	}
	return arch, nil
}

// peek reads a description without any toolchain. With faults other than of syntax, it returns both.
func (o *options) peek() (*stacks.Matrix, error) {
	path, err := o.description()
	if err != nil {
		return nil, err
	}
	inputs, err := o.inputs()
	if err != nil {
		return nil, err
	}
	machine, err := o.machine()
	if err != nil {
		return nil, err
	}
	return stacks.Load(path, inputs, machine)
}

func (o *options) archiveSettings() debian.Settings {
	return debian.Settings{
		Mirror: cmp.Or(o.mirror, os.Getenv("STACKBUILD_MIRROR")), Snapshot: os.Getenv("STACKBUILD_SNAPSHOT"), Keyring: os.Getenv("STACKBUILD_KEYRING"),
	}
}

const variablePrefix = "STACKBUILD_VAR_"

func (o *options) inputs() (stacks.Inputs, error) {
	inputs := stacks.Inputs{Flags: map[string]string{}, Environment: map[string]string{}}
	for _, setting := range os.Environ() {
		if name, value, _ := strings.Cut(setting, "="); strings.HasPrefix(name, variablePrefix) {
			inputs.Environment[name[len(variablePrefix):]] = value
		}
	}
	for _, setting := range o.variables {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return inputs, wrongf("--var %s has no value; write --var %[1]s=VALUE", setting)
		}
		inputs.Flags[strings.TrimSpace(name)] = value
	}
	return inputs, nil
}

func (o *options) selection(components []string) (stacks.Selection, error) {
	selection := stacks.Selection{Only: map[string][]string{}}
	selection.Components = append(selection.Components, components...)
	for _, setting := range o.only {
		axis, value, _ := strings.Cut(setting, "=")
		if strings.TrimSpace(value) == "" {
			return selection, wrongf("--only %s has no value; write it like --only arch=arm64", setting)
		}
		axis = strings.ToLower(strings.TrimSpace(axis))
		selection.Only[axis] = append(selection.Only[axis], value)
	}
	return selection, nil
}

// epoch is zero unless the environment sets it.
func epoch() (time.Time, error) {
	text := strings.TrimSpace(os.Getenv("SOURCE_DATE_EPOCH"))
	if text == "" {
		return time.Time{}, nil
	}
	seconds, err := strconv.ParseUint(text, 10, 37)
	if err != nil {
		return time.Time{}, wrongf("SOURCE_DATE_EPOCH is %q; set it to the seconds since 1970, or unset it", text)
	}
	return time.Unix(int64(seconds), 0).UTC(), nil
}
