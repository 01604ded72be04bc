package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.org/stackbuild/stacks"
)

// addCompletion teaches the shell a command's arguments, going by its usage line and its flags.
func addCompletion(command *cobra.Command) {
	if strings.Contains(command.Use, "COMPONENT") {
		command.ValidArgsFunction = fromDescription(func(s *stacks.Stack, given []string) (names []string) {
			for _, c := range s.Components {
				if !slices.Contains(given, c.Name) {
					names = append(names, cobra.CompletionWithDesc(c.Name, c.Summary))
				}
			}
			return names
		})
	} else if command.Use == command.Name() && !command.HasSubCommands() {
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	choices := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	for flag, complete := range map[string]cobra.CompletionFunc{
		"only":       fromDescription(axisValues),
		"engine":     choices(string(autoEngine), string(sandboxEngine), string(daggerEngine)),
		"build-arch": choices(string(stacks.AMD64), string(stacks.ARM64)),
		"file":       cobra.FixedCompletions([]string{"hcl"}, cobra.ShellCompDirectiveFilterFileExt),
	} {
		_ = command.RegisterFlagCompletionFunc(flag, complete) // Not every command has every flag.
	}
}

// fromDescription offers nothing where the description cannot be read.
func fromDescription(words func(s *stacks.Stack, given []string) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
		o := &options{}
		o.file, _ = command.Flags().GetString("file")
		o.variables, _ = command.Flags().GetStringArray("var")
		if matrix, _ := o.peek(); matrix != nil {
			return words(matrix.Stack, given), cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

func axisValues(s *stacks.Stack, _ []string) []string {
	words := slices.Concat(assignments("arch", s.Targets.Arch...), assignments("cpu", s.Targets.CPU...), assignments("gfx", stacks.GFXNames(s.Targets.GFX)...))
	for _, variant := range s.Variants {
		words = append(words, assignments(variant.Name, variant.Values...)...)
	}
	for _, output := range s.Outputs {
		words = slices.Concat(words, assignments("output", output.Name), assignments("format", output.Format))
		if output.Layout != nil {
			words = append(words, assignments("layout", output.Layout.Name)...)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func assignments[T ~string](axis string, values ...T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = axis + "=" + string(value)
	}
	return words
}
