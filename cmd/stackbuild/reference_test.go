package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var updateReference = flag.Bool("update", false, "write docs/commands.md anew")

const referenceCure = "go test ./cmd/stackbuild -run TestCommandReference -update"

func TestCommandReference(t *testing.T) {
	path, want := filepath.Join(repository(), "docs", "commands.md"), commandReference()
	if *updateReference {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("docs/commands.md is not what the help says; run %s", referenceCure)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range allCommands(newRoot()) {
		if command.Runnable() && (command.Short == "" || !strings.Contains(command.Example, command.CommandPath())) {
			t.Errorf("%s needs a Short and an Example", command.CommandPath())
		}
	}
}

func allCommands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, command := range root.Commands() {
		if !command.Hidden {
			all = append(all, allCommands(command)...)
		}
	}
	return all
}

func commandReference() string {
	root := newRoot()
	all := allCommands(root)[1:]
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Made from the help by: %s -->\n\n%s\n\n%s", referenceCure, root.Long, exampleBlock(root))
	page.WriteString("| command | what it does |\n|---|---|\n")
	for _, command := range all {
		name := strings.TrimPrefix(command.CommandPath(), "stackbuild ")
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), command.Short)
	}
	page.WriteString("\n`stackbuild --version` prints the version. For `stackbuild completion`, see [Installing](install.md#shell-completion).\n\n")

	example := &cobra.Command{}
	addOptions(example)
	common := flagRows(example)
	page.WriteString("## Common flags\n\n" + flagTable(common))
	for _, command := range all {
		fmt.Fprintf(&page, "## %s\n\n`%s`\n\n%s.\n\n", strings.TrimPrefix(command.CommandPath(), "stackbuild "), command.UseLine(), command.Short)
		if command.Long != "" {
			page.WriteString(command.Long + "\n\n")
		}
		page.WriteString(exampleBlock(command))
		rows := flagRows(command)
		if own := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return slices.Contains(common, row) }); len(rows)-len(own) == len(common) {
			page.WriteString("It takes the [common flags](#common-flags).\n\n")
			rows = own
		}
		page.WriteString(flagTable(rows))
	}
	return strings.TrimSpace(page.String()) + "\n"
}

func exampleBlock(command *cobra.Command) string {
	if command.Example == "" {
		return ""
	}
	return "```sh\n" + regexp.MustCompile(`(?m)^  `).ReplaceAllString(command.Example, "") + "\n```\n\n"
}

func flagRows(command *cobra.Command) (rows []string) {
	command.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default: " + f.DefValue + ")"
		}
		if !f.Hidden {
			rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", name, strings.NewReplacer("|", `\|`, "$", `\$`, "<", `\<`).Replace(usage)))
		}
	})
	return rows
}

func flagTable(rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	return "| flag | meaning |\n|---|---|\n" + strings.Join(rows, "") + "\n"
}
