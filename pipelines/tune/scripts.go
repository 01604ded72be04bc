package tune

import (
	"fmt"
	"path"

	"example.org/stackbuild/cmd/stackbuild-step/spec"
	"example.org/stackbuild/cmd/stackbuild-tune/plan"
)

// IsSelector reports whether an installed path is the selector's.
func IsSelector(name string) bool { return path.Base(name) == plan.Selector }

// Tuning never fails dpkg: the selector may be for another arch, and the default works.
const script = `#!/bin/sh
set -e
if [ "$1" = %s ] && [ -z "$DPKG_ROOT" ]; then
	%s || echo %s >&2
fi
`

// DebianScripts returns the maintainer scripts of the package that has a selector at an absolute path.
func DebianScripts(selector string) map[string]string {
	return map[string]string{
		"postinst": fmt.Sprintf(script, "configure", spec.Quote(selector, "--if-needed"), spec.Quote("Not tuned; the default is in use. To try again, run "+selector)),
		"prerm":    fmt.Sprintf(script, "remove", spec.Quote(selector, "--reset"), spec.Quote("The record of the tuning is left behind.")),
	}
}
