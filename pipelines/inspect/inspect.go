// Package inspect reads anyone's package or binary the way that the audits read ours.
package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/binary"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

// Report describes a package, or a single file as if it were one.
type Report struct {
	// Format is deb, conda, or a single file's kind.
	Format  string   `json:"format"`
	Package string   `json:"package,omitempty"`
	Version string   `json:"version,omitempty"`
	Arch    string   `json:"arch"`
	Depends []string `json:"depends,omitempty"`
	// Needed leaves out the libraries that the package has itself.
	Needed []string `json:"needed"`
	DeviceCode
	// Files are those that hold host or device code.
	Files []File `json:"files"`
}

// DeviceCode is GPU code, with its uncompressed size for each target.
type DeviceCode struct {
	GPUTargets []gfx.Target         `json:"gpu_targets"`
	GPUBytes   map[gfx.Target]int64 `json:"gpu_bytes"`
}

func deviceCode(sizes map[gfx.Target]int64) DeviceCode {
	return DeviceCode{append([]gfx.Target{}, slices.SortedFunc(maps.Keys(sizes), gfx.Compare)...), sizes}
}

// File is a binary.
type File struct {
	Path     string      `json:"path"`
	Kind     binary.Kind `json:"kind"`
	Size     int64       `json:"size"`
	Arch     string      `json:"arch,omitempty"`
	SONAME   string      `json:"soname,omitempty"`
	Needed   []string    `json:"needed,omitempty"`
	RunPaths []string    `json:"run_paths,omitempty"`
	DeviceCode
	Bundles []binary.Bundle `json:"bundles,omitempty"`
}

// Read tells a file's format from its content. A package is unpacked into a
// temporary folder of the store, since its binaries cannot be read in one pass.
func Read(store *cache.Store, file *os.File) (Report, error) {
	stat, err := file.Stat()
	if err != nil {
		return Report{}, err
	}
	head, err := io.ReadAll(io.NewSectionReader(file, 0, 32))
	switch {
	case err != nil:
		return Report{}, err
	case bytes.HasPrefix(head, []byte("!<arch>\ndebian-binary")):
		return readPackage(store, file, stat.Size(), unpackDeb)
	case bytes.HasPrefix(head, []byte("PK")):
		return readPackage(store, file, stat.Size(), unpackConda)
	}
	only, err := describe(stat.Name(), file, stat.Size())
	if err != nil {
		return Report{}, fmt.Errorf("it is damaged: %w", err)
	} else if only.Kind == binary.Other {
		return Report{}, errors.New("it is not a .deb, a .conda, a program, a library or GPU code")
	}
	return Report{Format: string(only.Kind), Arch: only.Arch, Files: []File{only}}.withTotals(), nil
}

func describe(name string, r io.ReaderAt, size int64) (File, error) {
	info, err := binary.Read(r, size)
	return File{
		Path: name, Kind: info.Kind, Size: size, Arch: info.Arch, SONAME: info.SONAME, Needed: info.Needed, RunPaths: info.RunPaths,
		DeviceCode: deviceCode(info.BytesPerTarget()), Bundles: info.AllBundles(),
	}, err
}

func (r Report) withTotals() Report {
	sizes, own := map[gfx.Target]int64{}, map[string]bool{}
	r.Needed = []string{}
	for _, f := range r.Files {
		for target, size := range f.GPUBytes {
			sizes[target] += size
		}
		r.Needed, own[f.SONAME] = append(r.Needed, f.Needed...), true
	}
	slices.Sort(r.Needed)
	r.Needed = slices.DeleteFunc(slices.Compact(r.Needed), func(soname string) bool { return own[soname] })
	if r.DeviceCode = deviceCode(sizes); r.Arch == "" {
		r.Arch = string(stacks.All)
	}
	return r
}
