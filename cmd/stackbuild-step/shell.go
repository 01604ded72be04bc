//go:build linux

package main

import (
	"fmt"
	"os"
	"syscall"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
)

const buildScript = spec.Home + "/build.sh"

// openShell becomes a shell in the step, for a person who debugs it.
func openShell(s spec.Spec, when string) error {
	script := "#!/bin/sh -e\n"
	for _, c := range s.Commands {
		script += "cd " + spec.Quote(c.Dir) + "\n" + spec.Quote(c.Argv...) + "\n"
	}
	if err := os.WriteFile(buildScript, []byte(script), 0o755); err != nil {
		return err
	}
	commands := setup(s)
	if when == spec.ShellAfter {
		commands = append(commands, s.Commands...)
	}
	if err := runAll(commands, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "The build failed:", err)
	}
	fmt.Fprintf(os.Stderr, "The source is in %s, and %s runs the build. Nothing that you change here is kept.\n", spec.Source, buildScript)
	if err := os.Chdir(s.Commands[0].Dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return syscall.Exec("/bin/bash", []string{"bash", "--norc"}, append(os.Environ(), `PS1=step \w\$ `))
}
