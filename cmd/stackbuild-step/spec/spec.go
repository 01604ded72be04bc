// Package spec is what stackbuild and the helper inside a step agree on: the
// fixed paths, the description of a step, and the messages on the socket.
package spec

import "time"

// The paths of a step. They are the same on every engine and machine.
const (
	Home     = "/stackbuild"
	Helper   = Home + "/step"
	File     = Home + "/spec.json"
	Socket   = Home + "/socket"
	Source   = Home + "/src"
	Patches  = Home + "/patches"
	Build    = Home + "/build"
	Wrappers = Home + "/bin"
	Out      = Home + "/out"
	Destdir  = Out + "/" + OutFiles

	// SourceToReorder, if it exists, is copied to Source so that each folder lists its files backwards.
	SourceToReorder = Home + "/src-to-reorder"
)

// What a step leaves in Out.
const (
	OutFiles  = "files"
	OutDebug  = "debug" // split debug information, as XX/REST.debug by build ID
	OutBuild  = "build"
	OutLog    = "log"
	OutStatus = "status.json"
)

// FileTime is the time of every file that a step is given. It is late enough for
// ZIP, which cannot hold dates before 1980.
var FileTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Variables that the engine sets for the helper. They never change a result, so
// they are not in a step's key.
const (
	JobsVariable  = "JOBS"
	ShellVariable = "STACKBUILD_SHELL" // one of the Shell modes
	// PlainVariable makes the launcher compile without the cache.
	PlainVariable = "STACKBUILD_NO_COMPILE_CACHE"
)

// When to open a shell in a step.
const (
	ShellBefore = "before" // once the source is patched
	ShellAfter  = "after"  // once the commands have ended, or one has failed
)

// Spec describes a step to the helper.
type Spec struct {
	Env []string `json:"env"`
	// Ldconfig runs first, if the root has loader settings beyond the C library's own.
	Ldconfig []string  `json:"ldconfig,omitempty"`
	Setup    []Command `json:"setup,omitempty"`
	Commands []Command `json:"commands"`
	Finish   *Finish   `json:"finish,omitempty"`
	// KeepBuild saves the build folder, for tests that run in it.
	KeepBuild bool      `json:"keep_build,omitempty"`
	Launcher  *Launcher `json:"launcher,omitempty"`
	// Unguarded leaves the network filter out. Only the test of that filter sets it.
	Unguarded bool `json:"unguarded,omitempty"`
}

// Command is a program to run. The first that fails ends the step.
type Command struct {
	Dir  string   `json:"dir"`
	Argv []string `json:"argv"`
}

// Finish says how to ready the installed files for packaging.
type Finish struct {
	Machine  uint16 `json:"machine"`  // ELF files for any other are left as they are
	Binutils string `json:"binutils"` // goes before strip and objcopy
	// Relocate is a prefix that run paths must not name; they get $ORIGIN instead.
	Relocate string `json:"relocate,omitempty"`
	// ValidateSPIRV is the program that must accept every SPIR-V module.
	ValidateSPIRV string `json:"validate_spirv,omitempty"`
}

// Launcher is what the compiler launcher needs to know.
type Launcher struct {
	Component string `json:"component"`
	// Compilers identifies the compilers and all that they read besides headers.
	Compilers string `json:"compilers"`
	// Headers identifies the names of all files outside Home.
	Headers string `json:"headers"`
	// Surroundings identifies the content of all that the step is given, but its source.
	Surroundings string `json:"surroundings"`
}

// Status is how a step ended.
type Status struct {
	Failure string `json:"failure,omitempty"`
	// PeakMemory is the most bytes that one process held.
	PeakMemory int64 `json:"peak_memory"`
}
