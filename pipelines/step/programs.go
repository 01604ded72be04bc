package step

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/cmd"
	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/stacks"
)

// program is one of the embedded helpers, for one arch.
type program struct {
	name string
	arch stacks.Arch
}

func (r *Runner) helper() program { return program{"stackbuild-step", r.Machine} }

// Program returns one of the programs in cmd.Helpers, compiled for an arch.
func (r *Runner) Program(name string, arch stacks.Arch) cache.Ref {
	p := program{name, arch}
	return cache.Ref{ID: r.programKey(p).ID(), Load: func(ctx context.Context) (cache.Tree, error) {
		blob, err := r.build(ctx, p)
		return cache.Tree{{Path: name, Blob: blob}}, err
	}}
}

type sourceFile struct{ path, text string }

// helperSources returns the files of the helpers' module, and their digest by program.
var helperSources = sync.OnceValues(func() (map[string][]sourceFile, map[string]cache.Digest) {
	files, keys := map[string][]sourceFile{}, map[string]*cache.Key{}
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(cmd.Helpers, ".", func(path string, entry fs.DirEntry, _ error) error {
		if name, _, _ := strings.Cut(path, "/"); !entry.IsDir() && !strings.HasSuffix(path, "_test.go") {
			text, _ := cmd.Helpers.ReadFile(path)
			if keys[name] == nil {
				keys[name], files[name] = cache.NewKey("source"), []sourceFile{{"go.mod", "module example.org/stackbuild\ngo 1.24\n"}}
			}
			keys[name].Add(path, cache.Sum(text).String())
			files[name] = append(files[name], sourceFile{"cmd/" + path, string(text)})
		}
		return nil
	})
	digests := map[string]cache.Digest{}
	for name, key := range keys {
		digests[name] = key.ID()
	}
	return files, digests
})

func (r *Runner) programKey(p program) *cache.Key {
	_, digests := helperSources()
	return cache.NewKey("programs").Add("program", p.name, string(p.arch), digests[p.name].String()).Add("go", r.GoRoot[len(r.GoRoot)-1].ID.String())
}

func (r *Runner) build(ctx context.Context, p program) (cache.Blob, error) {
	return r.programs.Do(p, func() (cache.Blob, error) {
		key := r.programKey(p)
		if blob, ok := cache.Recall[cache.Blob](r.Store, key); ok && r.Store.Has(blob) && (!r.Fresh || p == r.helper()) { // The others are shipped.
			return blob, nil
		}
		blob, err := r.compileProgram(ctx, p)
		if err != nil {
			return blob, fmt.Errorf("compiling %s: %w", p.name, err)
		}
		return blob, cache.Remember(r.Store, key, blob)
	})
}

func (r *Runner) compileProgram(ctx context.Context, p program) (cache.Blob, error) {
	files, _ := helperSources()
	var entries []cache.Entry
	for _, file := range files[p.name] {
		entry, err := r.Store.TextFile(file.path, file.text, false)
		if err != nil {
			return cache.Blob{}, err
		}
		entries = append(entries, entry)
	}
	source, err := cache.NewTree(entries)
	if err != nil {
		return cache.Blob{}, err
	}
	out, _, err := r.execute(ctx, Step{}, Job{
		Layers: r.GoRoot,
		Inputs: []Input{{At: spec.Source, Tree: source.Ref()}},
		Argv: []string{
			r.GoHome + "/bin/go", "build", "-C", spec.Source, "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-gcflags=all=-dwarf=false",
			"-o", spec.Out + "/program", "./cmd/" + p.name,
		},
		Env: []string{
			"GOROOT=" + r.GoHome, "GOARCH=" + string(p.arch), "CGO_ENABLED=0", "GOPROXY=off", "GOTOOLCHAIN=local", "GOENV=off",
			"GOCACHE=" + spec.Home + "/go-cache", "GOTMPDIR=" + spec.Home, "GOPATH=" + spec.Home + "/go", "GOGC=400",
		},
	})
	if err != nil {
		return cache.Blob{}, err
	}
	file, found := out.Lookup("program")
	if !found {
		return cache.Blob{}, errors.New("the Go compiler wrote nothing")
	}
	return file.Blob, nil
}
