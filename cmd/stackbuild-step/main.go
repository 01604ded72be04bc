//go:build linux

// Stackbuild-step runs inside a step: as its entry point, in front of its
// compilers, and to unpack roots in a Dagger engine.
package main

import (
	"errors"
	"fmt"
	"os"

	"example.org/stackbuild/cmd/stackbuild-step/launcher"
)

func main() {
	err := errors.New("this program is only for stackbuild's own use")
	switch args := append(os.Args[1:], "", ""); args[0] {
	case "run":
		err = runStep()
	case "compile":
		os.Exit(launcher.Run(os.Args[2:]))
	case "configure":
		os.Exit(launcher.Configure(os.Args[2:]))
	case "receive":
		err = receiveLayer(args[1], args[2])
	case "unpack":
		err = unpackLayer(args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "stackbuild-step:", err)
		os.Exit(1)
	}
}
