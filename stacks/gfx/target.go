// Package gfx knows AMD GPU processors and the target IDs that name code for them.
package gfx

// Setting is the state of a target feature.
type Setting byte

// Code built for Any runs whether the feature is on or off.
const (
	Any Setting = iota
	Off
	On
)

// Target is a parsed target ID, such as gfx90a:xnack-.
type Target struct {
	Processor string
	SRAMECC   Setting
	XNACK     Setting
}
