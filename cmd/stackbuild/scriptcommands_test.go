package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
)

func init() {
	scriptCommands["status"] = expectStatus
	scriptCommands["artifacts"] = listArtifacts
	scriptCommands["samedist"] = compareDists
	scriptCommands["replace"] = replaceText
	scriptCommands["need"] = needPrograms
}

// status N PROGRAM ARG... runs a program that must end with this exit status.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// artifacts DIST prints a line for each package of a manifest, and one for each of its files:
//
//	OUTPUT ARCH PACKAGE depends: A, B
//	OUTPUT ARCH PACKAGE ROLE PATH [GFX...]
func listArtifacts(ts *testscript.TestScript, _ bool, args []string) {
	m, err := manifest.Read(ts.MkAbs(args[0]))
	ts.Check(err)
	out := ts.Stdout()
	for _, a := range m.Artifacts {
		fmt.Fprintln(out, a.Output, a.Arch, a.Package, "depends:", strings.Join(a.Depends, ", "))
		for _, f := range a.Files {
			fmt.Fprintln(out, a.Output, a.Arch, a.Package, f.Role, f.Path, stacks.GFXNames(f.GPUTargets))
		}
	}
}

// distFiles returns the hash of every file of a dist folder outside its report.
func distFiles(dir string) (cache.Tree, error) {
	var files []cache.Entry
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == dist.ReportDir {
			return fs.SkipDir
		} else if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files = append(files, cache.Entry{Path: name, Digest: cache.Sum(data)})
		return err
	})
	if err != nil {
		return nil, err
	}
	return cache.NewTree(files)
}

// [!] samedist A B compares two dist folders byte for byte, their reports aside.
func compareDists(ts *testscript.TestScript, negated bool, args []string) {
	a, err := distFiles(ts.MkAbs(args[0]))
	ts.Check(err)
	b, err := distFiles(ts.MkAbs(args[1]))
	ts.Check(err)
	if changes := a.Changes(b); len(a) == 0 || (len(changes) > 0) != negated {
		ts.Fatalf("%s has %d files; its differences from %s: %q", args[0], len(a), args[1], changes)
	}
}

// replace FILE OLD NEW edits a file that must hold OLD. In NEW, \n is a line break.
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n"))), 0o644))
}

// need PROGRAM... is testenv.Need for scripts.
func needPrograms(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			ts.Fatalf("this test needs %s; install it in .ci/run", program)
		} else if err != nil {
			ts.Value(scriptT{}).(testscript.T).Skip("this test needs " + program)
		}
	}
}

// scriptT is the key of a script's own testscript.T.
type scriptT struct{}
