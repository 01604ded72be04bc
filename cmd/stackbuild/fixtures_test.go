package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const smallStack = `
stack "small" {
  version    = "1.0"
  maintainer = "Team <team@example.org>"
  license    = "MIT"
}
targets { arch = ["amd64"] }
toolchain "main" {
  debian    = "trixie"
  languages = ["c"]
}
component "tool" {
  summary = "Tool"
  source { path = "src" }
  script = "mkdir -m0 /tmp/closed; $CC $CFLAGS tool.c -o $DESTDIR$BINDIR/tool"
  test "runs" { run = "tool" }
}
output "deb" {}
`

func writeFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func writeSmallStack(t *testing.T, dir string) {
	t.Helper()
	writeFiles(t, dir, map[string]string{"stack.hcl": smallStack, "stack.lock.hcl": string(seedLock(t)), "src/tool.c": "int main(void) { return 0; }\n"})
}

func succeed(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func wantSameDist(t testing.TB, want, got string) {
	t.Helper()
	a, err := distFiles(want)
	if err != nil {
		t.Fatal(err)
	}
	b, err := distFiles(got)
	if changes := a.Changes(b); err != nil || len(changes) > 0 {
		t.Fatalf("%s is not as %s: %q, %v", got, want, changes, err)
	}
}
