// Package sandbox is the embedded engine: user, mount, PID and network namespaces
// over an overlay root. It needs no privilege and no other program.
package sandbox

import (
	"context"
	"fmt"

	"example.org/stackbuild/cache"
)

// Engine implements step.Engine.
type Engine struct{ Store *cache.Store }

// Close implements step.Engine. Nothing outlives a job.
func (Engine) Close() error { return nil }

// Prefetch implements step.Prefetcher. An error comes up again when the layer is used.
func (e Engine) Prefetch(ctx context.Context, layer cache.Ref) { _, _ = e.Store.Checkout(ctx, layer) }

// UnavailableError means that this machine cannot sandbox.
type UnavailableError struct{ Cause error }

func (e *UnavailableError) Error() string {
	return fmt.Sprintf(`this machine cannot run the sandbox engine: %v. The ways out:
  - allow user namespaces: sysctl -w user.max_user_namespaces=15000; on Ubuntu also
    sysctl -w kernel.apparmor_restrict_unprivileged_userns=0; on older Debian, kernel.unprivileged_userns_clone=1
  - in a container, start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
  - use --engine dagger, with Docker or Podman, or with _EXPERIMENTAL_DAGGER_RUNNER_HOST naming an engine`, e.Cause)
}
