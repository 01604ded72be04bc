package main

// The examples in README.md, in docs/ and in the help are tested.
//
//   - An hcl block that has a stack, a toolchain, a component and an output is a whole
//     description, and must validate. The files and folders that it names are made up.
//   - In an sh block, and after "$ " in a console block, every call of stackbuild must
//     name a real command, with flags and a number of arguments that it takes.
//   - The blocks of a page that start with "```sh run" are run in order, in a small CMake
//     project named hello that has no description yet.

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"example.org/stackbuild/stacks"
)

type example struct {
	page, place, language, mark, text string
}

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*) *(\\w*)\n(.*?)^ *```$")

func docExamples(t *testing.T) (examples []example) {
	pages, _ := filepath.Glob(filepath.Join(repository(), "docs", "*.md"))
	readme, _ := filepath.Glob(filepath.Join(repository(), "README.md"))
	for _, path := range append(readme, pages...) {
		data, err := os.ReadFile(path)
		must(t, err)
		for _, at := range fenced.FindAllSubmatchIndex(data, -1) {
			group := func(n int) string { return string(data[at[2*n]:at[2*n+1]]) }
			place := fmt.Sprint(filepath.Base(path), ":", bytes.Count(data[:at[0]], []byte("\n"))+1)
			examples = append(examples, example{filepath.Base(path), place, group(1), group(2), group(3)})
		}
	}
	return examples
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var prompted = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*\n)`)

// docs/commands.md brings the examples of the help.
func TestDocCalls(t *testing.T) {
	total := 0
	for _, e := range docExamples(t) {
		script := ""
		if lines := prompted.FindAllStringSubmatch(e.text, -1); lines != nil {
			for _, line := range lines {
				script += line[1]
			}
		} else if slices.Contains([]string{"sh", "bash", "shell"}, e.language) {
			script = e.text
		}
		calls, err := callsIn(script)
		if total += len(calls); err != nil {
			t.Errorf("%s: %v", e.place, err)
		}
		for _, args := range calls {
			if err := parseCall(args); err != nil {
				t.Errorf("%s: stackbuild %s: %v", e.place, strings.Join(args, " "), err)
			}
		}
	}
	if total == 0 {
		t.Error("no call was found")
	}
}

func TestWrongCallsAreNoticed(t *testing.T) {
	calls, err := callsIn("X=1 stackbuild rnu | cat\n./stackbuild run --fast\ngo run ./cmd/stackbuild why\necho $(stackbuild lock more)\n")
	if err != nil || len(calls) != 4 {
		t.Fatalf("found %q, %v", calls, err)
	}
	for _, args := range calls {
		if parseCall(args) == nil {
			t.Errorf("%q passes", args)
		}
	}
}

// callsIn returns the arguments of each call of stackbuild. A word that is computed counts as "1".
func callsIn(script string) (calls [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			text := "1"
			if !slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool { _, is := part.(*syntax.ProcSubst); return is }) {
				text, _ = expand.Literal(&expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}, word)
			}
			words = append(words, cmp.Or(text, "1"))
		}
		for len(words) > 0 && slices.Contains([]string{"go", "run", "sudo", "nice", "time", ".ci/with-dagger"}, words[0]) {
			words = words[1:]
		}
		if len(words) > 0 && filepath.Base(words[0]) == "stackbuild" {
			calls = append(calls, words[1:])
		}
	}
	return calls, nil
}

// parseCall goes as far as a real call does before its command starts.
func parseCall(args []string) error {
	root := newRoot()
	for _, command := range allCommands(root) {
		if command.Runnable() {
			command.RunE = func(*cobra.Command, []string) error { return nil }
		}
	}
	root.SetArgs(append([]string{}, args...))
	root.SetOut(new(bytes.Buffer))
	return root.Execute()
}

func isWholeDescription(e example) bool {
	return e.language == "hcl" && !slices.ContainsFunc([]string{"stack", "toolchain", "component", "output"}, func(block string) bool {
		return !regexp.MustCompile(`(?m)^ *` + block + ` "`).MatchString(e.text)
	})
}

func TestDocDescriptions(t *testing.T) {
	t.Parallel()
	for _, e := range slices.DeleteFunc(docExamples(t), func(e example) bool { return !isWholeDescription(e) }) {
		t.Run(e.place, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "stack.hcl")
			must(t, os.WriteFile(path, []byte(e.text), 0o644))
			makeUpFiles(t, path)
			matrix, err := stacks.Load(path, stacks.Inputs{}, stacks.AMD64)
			must(t, err)
			if !needsOnlyTrixie(matrix) {
				return // Its packages and refs are on servers that tests do not talk to.
			}
			must(t, os.WriteFile(filepath.Join(dir, "stack.lock.hcl"), seedLock(t), 0o644))
			if output, err := stackbuild(dir, sandboxEngine, "validate").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

var missingPath = regexp.MustCompile(`There is no (file|folder) "([^"]+)"`)

func makeUpFiles(t *testing.T, description string) {
	_, err := stacks.Load(description, stacks.Inputs{}, stacks.AMD64)
	var problems stacks.Problems
	_ = problems.Absorb(err) // Any other error comes up again.
	for _, fault := range problems.Faults() {
		match := missingPath.FindStringSubmatch(fault.Detail)
		if match == nil || !filepath.IsLocal(match[2]) {
			continue
		}
		path := filepath.Join(filepath.Dir(description), match[2])
		if match[1] == "folder" {
			path = filepath.Join(path, "file")
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, nil, 0o644))
	}
}

func needsOnlyTrixie(m *stacks.Matrix) bool {
	return !slices.ContainsFunc(m.Cells, func(c *stacks.Cell) bool { return c.Source.Kind == stacks.FromGit }) &&
		!slices.ContainsFunc(m.Stack.Toolchains, func(t *stacks.Toolchain) bool {
			return slices.ContainsFunc(t.Repositories, func(r stacks.Repository) bool { return r.URL != "" || r.Suite != "trixie" })
		})
}

func TestDocSessions(t *testing.T) {
	t.Parallel()
	sessions := map[string]string{}
	for _, e := range docExamples(t) {
		if e.mark == "run" {
			sessions[e.page] += e.text
		}
	}
	for page, script := range sessions {
		t.Run(page, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS("testdata/hello")))
			must(t, os.WriteFile(filepath.Join(dir, "stack.lock.hcl"), seedLock(t), 0o644))
			shell := exec.Command("sh", "-exc", script)
			shell.Dir, shell.Env = dir, stackbuild(dir, sandboxEngine).Env
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
