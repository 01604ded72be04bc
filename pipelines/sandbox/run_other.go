//go:build !linux

package sandbox

import (
	"context"
	"errors"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/pipelines/step"
)

// Available returns why this machine cannot sandbox.
func (Engine) Available() error { return &UnavailableError{errors.New("it does not run Linux")} }

// Run implements step.Engine.
func (e Engine) Run(context.Context, step.Job) (cache.Tree, error) { return nil, e.Available() }
