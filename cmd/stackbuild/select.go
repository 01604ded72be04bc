package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/cmd/stackbuild-tune/cpu"
	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/choose"
	"example.org/stackbuild/pipelines/manifest"
	"example.org/stackbuild/stacks"
	"example.org/stackbuild/stacks/gfx"
)

func init() { commands = append(commands, newSelectCommand) }

func newSelectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "select [MANIFEST]",
		Short: "Show the packages that suit a machine, and how to install them",
		Long: `Select reads a manifest, or the one in a folder (default: dist). For each output it
prints the packages that suit this machine, and the command that installs them.

--cpu and --gfx describe another machine. The exit status is 1 if nothing suits it.`,
		Example: "  stackbuild select\n  stackbuild select dist --cpu x86-64-v3 --gfx gfx90a:xnack- --only backend=cuda",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	level := flags.String("cpu", "", "the CPU: a `level` such as x86-64-v3, an arch, or its features such as avx2,fma (default: this one)")
	gpus := flags.StringSlice("gfx", nil, "the GPUs' `targets` (default: this machine's, or none with --cpu)")
	only := flags.StringArray("only", nil, "choose a variant, an output or a format: `AXIS=VALUE`")
	command.RunE = func(_ *cobra.Command, args []string) error {
		machine, err := describeMachine(*level, *gpus)
		if err != nil {
			return wrongInput{err}
		}
		dist := append(args, "dist")[0]
		m, err := manifest.Read(dist)
		if err != nil {
			return wrongf("%v; name a manifest, or build one with `stackbuild run`", err)
		}
		if info, err := os.Stat(dist); err == nil && !info.IsDir() {
			dist = filepath.Dir(dist)
		}
		outputs, err := applyOnly(m, *only, machine.Variant)
		if err != nil {
			return err
		}
		return printChoices(m, dist, outputs, machine)
	}
	return command
}

func describeMachine(level string, gpus []string) (choose.Machine, error) {
	if level == "" {
		levels := cpu.Levels()
		if level = levels[len(levels)-1]; len(gpus) == 0 {
			gpus = pipelines.FindGPUs(os.DirFS("/")).Processors
		}
	}
	arch, parsed, err := stacks.ParseCPU(level)
	if err != nil {
		return choose.Machine{}, fmt.Errorf("--cpu: %w", err)
	}
	machine := choose.Machine{Arch: cmp.Or(arch, stacks.Arch(runtime.GOARCH)), CPU: parsed, Variant: map[string]string{}}
	for _, text := range gpus {
		target, err := gfx.Parse(text)
		if err != nil {
			return machine, fmt.Errorf("--gfx: %w", err)
		}
		machine.GPUs = append(machine.GPUs, target)
	}
	return machine, nil
}

// applyOnly returns the outputs that --only leaves, and fills in the variants that it names.
func applyOnly(m manifest.Manifest, only []string, variant map[string]string) (outputs []string, _ error) {
	artifacts := m.Artifacts
	for _, setting := range only {
		axis, value, _ := strings.Cut(strings.ToLower(setting), "=")
		valueOf := func(a manifest.Artifact) string {
			return cmp.Or(map[string]string{"output": a.Output, "format": string(a.Format), "layout": a.Layout}[axis], a.Variant[axis])
		}
		var values []string
		for _, a := range artifacts {
			if valueOf(a) != "" && a.Component != "" {
				values = append(values, valueOf(a))
			}
		}
		if !slices.Contains(values, value) {
			return nil, wrongf("--only %s: no package has that. %s", setting, stacks.Suggest(value, slices.Compact(slices.Sorted(slices.Values(values)))))
		}
		variant[axis] = value
		artifacts = slices.DeleteFunc(slices.Clone(artifacts), func(a manifest.Artifact) bool { return valueOf(a) != "" && valueOf(a) != value })
	}
	for _, a := range artifacts {
		outputs = append(outputs, a.Output)
	}
	return slices.Compact(slices.Sorted(slices.Values(outputs))), nil
}

func printChoices(m manifest.Manifest, dist string, outputs []string, machine choose.Machine) error {
	dist, err := filepath.Abs(dist)
	if err != nil {
		return err
	}
	fmt.Printf("For %s, %s, %s:\n", machine.Arch, machine.CPU, cmp.Or(strings.Join(stacks.GFXNames(machine.GPUs), " and "), "no GPU"))
	var unsuited []error
	for _, output := range outputs {
		choice, err := choose.From(m, output, machine)
		if err != nil {
			unsuited = append(unsuited, err)
			continue
		}
		fmt.Println()
		install := []string{"sudo", "apt", "install"}
		if choice.Format == stacks.Conda {
			install = []string{"micromamba", "install", "-c", filepath.Join(dist, output), "-c", "conda-forge"}
		}
		for _, a := range choice.Artifacts {
			if fmt.Println(" ", a.Path); choice.Format == stacks.Conda {
				install = append(install, a.Package+"="+a.Version+"="+a.Build)
			} else {
				install = append(install, filepath.Join(dist, a.Path))
			}
		}
		for _, warning := range choice.Warnings {
			fmt.Println("  warning:", warning)
		}
		fmt.Println(spec.Quote(install...))
	}
	if len(unsuited) == len(outputs) {
		return cmp.Or(errors.Join(unsuited...), errors.New("the manifest lists no packages"))
	}
	for _, err := range unsuited {
		fmt.Printf("\n%v.\n", err)
	}
	return nil
}
