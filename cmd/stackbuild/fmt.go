package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/spf13/cobra"

	"example.org/stackbuild/stacks"
)

func init() { commands = append(commands, newFmtCommand) }

func newFmtCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "fmt [FILE...]",
		Short: "Indent and align a description",
		Long: `Fmt tidies the named files, or else the description and all that it includes, and
lists those that it changes. It leaves a file with a syntax error as it is.`,
		Example: `  stackbuild fmt
  stackbuild fmt --check -f stacks/rocm`,
	}
	o := &options{}
	command.Flags().StringVarP(&o.file, "file", "f", "stack.hcl", "the description, or its folder")
	check := command.Flags().Bool("check", false, "change nothing, and exit with 1 if a file is not tidy")
	command.RunE = func(_ *cobra.Command, args []string) error {
		files, err := filesToFormat(o, args)
		if err != nil {
			return err
		}
		untidy := false
		for _, path := range files {
			changed, err := formatFile(path, !*check)
			if err != nil {
				return err
			} else if changed {
				untidy = true
				fmt.Println(path)
			}
		}
		if untidy && *check {
			return fmt.Errorf("these files are not tidy; run `%s` without --check", command.CommandPath())
		}
		return nil
	}
	return command
}

// filesToFormat reads a folder as the description in it.
func filesToFormat(o *options, args []string) (files []string, err error) {
	descriptions := []string{o.file}
	if len(args) > 0 {
		descriptions = nil
	}
	for _, path := range args {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			descriptions = append(descriptions, path)
		} else {
			files = append(files, path)
		}
	}
	for _, o.file = range descriptions {
		matrix, err := o.peek()
		if matrix == nil {
			return nil, err
		}
		files = append(files, matrix.Stack.Files...)
	}
	return files, nil
}

func formatFile(path string, write bool) (changed bool, err error) {
	if _, problems, err := stacks.ParseFile(path); err != nil {
		return false, wrongInput{err}
	} else if problems.Err() != nil {
		return false, problems
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return false, err
	} else if !utf8.Valid(text) {
		return false, wrongf("%s is not in UTF-8; save it in that encoding", path)
	}
	body := bytes.TrimPrefix(text, []byte("\ufeff"))
	tidy := hclwrite.Format(body)
	if changed = !bytes.Equal(body, tidy); !changed || !write {
		return changed, nil
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false, err
	}
	return true, renameio.WriteFile(path, tidy, 0o644) // It keeps the mode of a file that exists.
}
