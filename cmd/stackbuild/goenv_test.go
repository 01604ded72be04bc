package main

import (
	"encoding/json"
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["goenv"] = shareGoSettings }

// goenv gives a script this machine's Go caches and module proxy.
func shareGoSettings(ts *testscript.TestScript, _ bool, _ []string) {
	output, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN").Output()
	ts.Check(err)
	var settings map[string]string
	ts.Check(json.Unmarshal(output, &settings))
	for name, value := range settings {
		ts.Setenv(name, value)
	}
}
