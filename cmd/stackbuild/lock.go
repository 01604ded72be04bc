package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newLockCommand) }

func newLockCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "lock",
		Short: "Pin every package and source by hash in stack.lock.hcl",
		Long: `Lock pins what the description needs and drops the pins that it no longer does.
The other pins stay as they are, unless --update is given.`,
		Example: `  stackbuild lock
  stackbuild lock --update`,
		Args: cobra.NoArgs,
	}
	o := addOptions(command)
	update := command.Flags().Bool("update", false, "pin everything anew, as the archives and git refs are now")
	command.RunE = func(command *cobra.Command, _ []string) error {
		mode := toolchains.Tidy
		if *update {
			mode = toolchains.Update
		}
		if *update && (o.locked || o.offline) {
			return wrongf("--update reads the archives and changes the lock; drop --locked and --offline")
		}
		return o.with(command.Context(), func(w *workspace) error {
			set, err := w.lock(command.Context(), mode)
			if w.display.Close(); err == nil {
				fmt.Printf("%s pins %s.\n", w.matrix.Stack.LockPath(), english.Plural(set.Lock.Pins(), "package or source", "packages and sources"))
			}
			return err
		})
	}
	return command
}
