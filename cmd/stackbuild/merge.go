package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.org/stackbuild/pipelines"
	"example.org/stackbuild/pipelines/dist"
	"example.org/stackbuild/pipelines/progress"
	"example.org/stackbuild/pipelines/shard"
	"example.org/stackbuild/toolchains"
)

func init() { commands = append(commands, newMergeCommand) }

func newMergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the output folders of all shards into one dist/",
		Long: `Merge writes the same bytes as a run without shards. It refuses shards that are
missing, have failed, are damaged, or come from different inputs.

If no one shard had all parts of a metapackage, merge writes it. For that it needs
the shards' checkout, and their --var and --only.`,
		Example: `  stackbuild run --shard 1/2 --out shards/1
  stackbuild run --shard 2/2 --out shards/2
  stackbuild merge shards/*`,
		Args: cobra.MinimumNArgs(1),
	}
	o := addOptions(command)
	components := command.Flags().StringArray("component", nil, "a `COMPONENT` that the shards' runs were limited to")
	signer := addSigning(command)
	command.RunE = func(command *cobra.Command, dirs []string) error {
		signer, err := signer()
		if err != nil {
			return err
		}
		o.secret = command.Flag("sign-key").Value.String()
		shards, err := shard.Read(dirs)
		if err == nil {
			_, err = dist.Check(o.out)
		}
		if err != nil {
			return wrongInput{err}
		}
		err = o.merge(command.Context(), shards, *components, signer)
		if _, mismatch := errors.AsType[pipelines.MismatchError](err); mismatch {
			return wrongInput{err}
		}
		return err
	}
	return command
}

func (o *options) merge(ctx context.Context, shards []shard.Record, components []string, signer *dist.Signer) error {
	store, err := openStore(o.cacheDir)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }() // The next run clears away what is left.
	merged, err := pipelines.Merge(ctx, store, shards)
	if err != nil {
		return err
	}
	if unowned := pipelines.Unowned(shards); len(unowned) > 0 {
		if _, err := o.description(); err != nil {
			return fmt.Errorf("merge has to write %s, which takes the shards' description: %w", strings.Join(unowned, ", "), err)
		}
		// The shards are no part of any source.
		for _, record := range shards {
			o.otherOuts = append(o.otherOuts, record.Dir)
		}
		err := o.with(ctx, func(w *workspace) error {
			p, units, err := w.pipeline(ctx, toolchains.Extend, components)
			if err != nil {
				return err
			}
			return p.Complete(ctx, units, shards, merged)
		})
		if err != nil {
			return err
		}
	}
	if err := merged.Publish(ctx, o.out, signer); err != nil {
		return err
	}
	progress.Summary(os.Stdout, merged.Run, o.out)
	return nil
}
