package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.org/stackbuild/pipelines/inspect"
)

func init() { commands = append(commands, newInspectCommand) }

func newInspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show the arch, GPU code and needed libraries of a package or binary",
		Long: `Inspect reads anyone's .deb, .conda, program, library, static archive, code object,
offload bundle, bitcode or SPIR-V module, as the audits do. It needs no description.

A package is unpacked into the cache folder for the time of the call.`,
		Example: `  stackbuild inspect dist/deb/pool/liborbit-kernels1_1.2.0-1_arm64.deb
  stackbuild inspect /usr/lib/x86_64-linux-gnu/librocrand.so.1 --json`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := command.Flags().Bool("json", false, "print JSON, with each bundle's entries")
	var cacheDir string
	addCacheFlag(command, &cacheDir)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if stat, err := os.Stat(args[0]); err == nil && !stat.Mode().IsRegular() {
			return wrongf("%s is not a plain file; name a package or a binary", args[0])
		}
		file, err := os.Open(args[0])
		if err != nil {
			return wrongInput{err}
		}
		defer file.Close()
		store, err := openStore(cacheDir)
		if err != nil {
			return err
		}
		defer func() { _ = store.Close() }() // The next run clears away what is left.
		report, err := inspect.Read(store, file)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		} else if !*asJSON {
			return report.Print(os.Stdout)
		}
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	return command
}
