package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/stackbuild/internal/starter"
	"example.org/stackbuild/stacks"
)

func init() { commands = append(commands, newInitCommand) }

func newInitCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write a stack.hcl for a CMake, Meson or Make project",
		Long: `Init reads a project's name, version, licence, languages and common libraries from
its files, and the maintainer from git's settings. It says what it could not find.
It never replaces a file.`,
		Example: `  stackbuild init
  stackbuild init ../solver --system meson --arch amd64,arm64`,
		Args: cobra.MaximumNArgs(1),
	}
	system := command.Flags().String("system", "", "cmake, meson or make (default: the first of these that the project has)")
	arches := command.Flags().StringSlice("arch", nil, "the `arches` to build for (default: this machine's)")
	command.RunE = func(command *cobra.Command, args []string) error {
		dir := cmp.Or(append(args, ".")...)
		hints, err := projectHints(command.Context(), dir, *system, *arches)
		if err != nil {
			return wrongInput{err}
		}
		project, err := starter.Detect(os.DirFS(dir), hints)
		if err != nil {
			return wrongf("%s: %v", hints.Folder, err)
		}
		text, err := project.Description()
		if err != nil {
			return err
		}
		path := filepath.Join(dir, "stack.hcl")
		if err := createFile(path, text); err != nil {
			return err
		}
		fmt.Printf("Wrote %s: %s %s, %s, built with %s.\n", path, project.Name, project.Version, project.License, project.System)
		for _, note := range project.Notes {
			fmt.Println("note:", note)
		}
		fmt.Println("Look it over, then run `stackbuild run` in its folder.")
		return nil
	}
	return command
}

func projectHints(ctx context.Context, dir, system string, arches []string) (starter.Hints, error) {
	git := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).Output() // A project need not be in git.
		return strings.TrimSpace(string(out))
	}
	hints := starter.Hints{
		System: starter.System(strings.ToLower(system)), Tag: git("describe", "--tags", "--abbrev=0"),
		Maintainer: git("config", "user.name") + " <" + git("config", "user.email") + ">",
	}
	if system != "" && !slices.Contains(starter.Systems, hints.System) {
		return hints, fmt.Errorf("there is no system %q. %s", system, stacks.Suggest(system, starter.Systems))
	}
	if len(arches) == 0 {
		arches = []string{runtime.GOARCH}
	}
	for _, name := range arches {
		arch, err := stacks.ParseArch(name)
		if err != nil {
			return hints, fmt.Errorf("--arch: %w", err)
		}
		hints.Arch = append(hints.Arch, arch)
	}
	if _, err := os.ReadDir(dir); err != nil {
		return hints, err
	}
	absolute, err := filepath.Abs(dir)
	hints.Folder = filepath.Base(absolute)
	return hints, err
}

func createFile(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return wrongf("%s is already there; edit it, or move it away to start again", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
