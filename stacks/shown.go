package stacks

import (
	"path"
	"strings"
)

// Shown returns an installed path, given from the root folder, as users know it.
func Shown(name string) string {
	if relative, inConda := strings.CutPrefix(name, CondaPrefix[1:]+"/"); inConda {
		return relative
	}
	return path.Join("/", name)
}
