// Package cmd holds the source of the small programs that run inside a step or on
// a user's machine. They are compiled by a locked Go, so they exist for any arch
// and have the same bytes wherever stackbuild runs. They use only the standard
// library of Go 1.24.
package cmd

import "embed"

// Helpers is that source, with paths relative to this folder.
//
//go:embed stackbuild-step/*.go stackbuild-step/*/*.go
//go:embed stackbuild-tune/*.go stackbuild-tune/*/*.go stackbuild-tune/*/*.s
var Helpers embed.FS
