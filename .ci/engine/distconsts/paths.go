// Package distconsts tells the engine where .ci/with-dagger installs its parts.
package distconsts

// Paths inside the engine's private mount namespace.
const (
	RuncPath                         = "/usr/sbin/runc"
	DaggerInitPath                   = "/usr/local/bin/dagger-init"
	EngineDefaultStateDir            = "/var/lib/dagger"
	EngineContainerBuiltinContentDir = "/var/lib/dagger-content"
	EngineCustomCACertsDir           = "/var/lib/dagger-certificates"
	DefaultEngineSockAddr            = "unix:///run/dagger/engine.sock"
)

// The engine must compile with these, but stackbuild pulls no image and loads
// no Dagger module, so they are never read.
const (
	EngineContainerName                = "unused"
	AlpineImage                        = "unused"
	OCIVersionAnnotation               = "unused"
	GoSDKManifestDigestEnvName         = "UNUSED_GO_SDK"
	PythonSDKManifestDigestEnvName     = "UNUSED_PYTHON_SDK"
	TypescriptSDKManifestDigestEnvName = "UNUSED_TYPESCRIPT_SDK"
)
