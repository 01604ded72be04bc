package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks"
)

func init() { commands = append(commands, newCacheCommand) }

// cacheOptions are the flags of cache and its subcommands.
type cacheOptions struct {
	dir, limit string
	json       bool
}

// cacheView is what they all show.
type cacheView struct {
	Dir   string        `json:"dir"`
	Bytes int64         `json:"bytes"`
	Limit int64         `json:"limit,omitempty"`
	Freed *int64        `json:"freed,omitempty"`
	Kinds []cache.Usage `json:"kinds"`
}

func newCacheCommand() *cobra.Command {
	o := &cacheOptions{}
	command := &cobra.Command{
		Use:   "cache",
		Short: "Show the cache's size by kind, or make it smaller",
		Long: `Cache shows what the cache takes on disk. A run that takes it past its limit
removes what was used least recently, so it rarely needs pruning by hand.`,
		Example: `  stackbuild cache
  stackbuild cache --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command.Context(), nil) },
	}
	prune := &cobra.Command{
		Use:   "prune",
		Short: "Remove what was used least recently, down to the limit",
		Long:  "Prune waits for the runs that use the cache to end, so it is safe at any time.",
		Example: `  stackbuild cache prune
  stackbuild cache prune --cache-limit 5GB
  stackbuild cache prune --cache-limit 0`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return o.run(command.Context(), func(limit int64) cache.Pruning { return cache.Pruning{Limit: limit} })
		},
	}
	drop := &cobra.Command{
		Use:   "drop KIND...",
		Short: "Remove whole kinds of entry",
		Long: `Drop removes the kinds that "stackbuild cache" lists, and keeps the others. Steps are
the results of builds, packaging and tests. Like prune, it waits for other runs.`,
		Example: `  stackbuild cache drop steps
  stackbuild cache drop steps compiles`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			pruning := cache.Pruning{Limit: cache.NoLimit}
			for _, name := range names {
				group := cache.Group(strings.ToLower(name))
				if pruning.Drop = append(pruning.Drop, group); !slices.Contains(cache.Groups, group) {
					return wrongf("the cache has no kind %q. %s", name, stacks.Suggest(name, cache.Groups))
				}
			}
			return o.run(command.Context(), func(int64) cache.Pruning { return pruning })
		},
	}
	for _, group := range cache.Groups {
		drop.ValidArgs = append(drop.ValidArgs, string(group))
	}
	for _, c := range []*cobra.Command{command, prune, drop} {
		addCacheFlag(c, &o.dir)
		addLimitFlag(c, &o.limit)
		c.Flags().BoolVar(&o.json, "json", false, "print JSON")
	}
	command.AddCommand(prune, drop)
	return command
}

// defaultLimit holds a few ROCm toolchains with their builds.
const defaultLimit = "30GB"

func addLimitFlag(command *cobra.Command, limit *string) {
	command.Flags().StringVar(limit, "cache-limit", "", "the `size` that the cache keeps to, or off (default: $STACKBUILD_CACHE_LIMIT, else "+defaultLimit+")")
}

func cacheLimit(flag string) (int64, error) {
	text := cmp.Or(flag, os.Getenv("STACKBUILD_CACHE_LIMIT"), defaultLimit)
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "off":
		return cache.NoLimit, nil
	case "0":
		return 0, nil
	}
	limit, err := stacks.ParseSize(text)
	if err != nil {
		return 0, wrongf("the cache limit: %v, or off", err)
	}
	return limit, nil
}

// run shows the cache, after a pruning if there is one.
func (o *cacheOptions) run(ctx context.Context, pruning func(limit int64) cache.Pruning) error {
	limit, err := cacheLimit(o.limit)
	if err != nil {
		return err
	}
	store, err := openStore(o.dir)
	if err != nil {
		return err
	}
	defer func() { _ = store.Close() }() // The next run clears away what is left.
	view := cacheView{Dir: store.Dir()}
	if pruning != nil {
		p := pruning(limit)
		p.Waiting = func() { fmt.Fprintln(os.Stderr, "waiting for the runs that use this cache to end") }
		freed, err := store.Prune(ctx, p)
		if view.Freed = &freed; err != nil {
			return err
		}
	}
	if view.Kinds, err = store.Usage(); err != nil {
		return err
	}
	for _, kind := range view.Kinds {
		view.Bytes += kind.Bytes
	}
	if limit != cache.NoLimit {
		view.Limit = limit
	}
	if o.json {
		return writeJSON(os.Stdout, view)
	}
	return view.print(limit)
}

func byteSize(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func (view cacheView) print(limit int64) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tENTRIES\tSIZE")
	for _, kind := range view.Kinds {
		fmt.Fprintf(table, "%s\t%d\t%s\n", kind.Group, kind.Entries, byteSize(kind.Bytes))
	}
	fmt.Fprintf(table, "\n%s holds %s", view.Dir, byteSize(view.Bytes))
	if limit != cache.NoLimit {
		fmt.Fprintf(table, "; its limit is %s", byteSize(limit))
	}
	if view.Freed != nil {
		fmt.Fprintf(table, ". Removed %s", byteSize(*view.Freed))
	}
	fmt.Fprintln(table, ".")
	return table.Flush()
}
