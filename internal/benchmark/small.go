//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// smallStack takes its languages, its arches and the rest of its blocks.
const smallStack = `
stack "bench" {
  version    = "1.0"
  maintainer = "Team <team@example.org>"
  license    = "MIT"
}
toolchain "main" {
  debian    = "trixie"
  languages = %q
}
targets { arch = %q }
output "deb" {}
%s
`

// components returns so many, each with the source folder SOURCE, which may name each.key.
func components(count int, source string) string {
	return fmt.Sprintf(`component "c" {
  for_each = [for i in range(%d) : tostring(i)]
  summary  = "Component"
  source { path = "%s" }
  script = "echo >$DESTDIR$DATADIR/${each.key}"
}`, count, source)
}

func (b *bench) fresh(name, languages, arches, blocks string) string {
	dir := b.path(name)
	check(os.RemoveAll(dir))
	write(filepath.Join(dir, "stack.hcl"), fmt.Sprintf(smallStack, languages, arches, blocks))
	write(filepath.Join(dir, "src", "one.c"), "int one(void) { return 1; }\n")
	return dir
}

func (b *bench) toolchain() {
	b.compare("HIP and cross root, empty cache", contender{ours, func() cost {
		dir := b.fresh("toolchain", "c,cxx,hip", "arm64", components(1, "src"))
		defer func() { check(os.RemoveAll(dir)) }()
		// The shell is the first moment at which the root is there. Compiling the helper counts too.
		return b.run(dir, "sh", "-c", `"$0" shell c-0 --cache-dir cache </dev/null`, b.path("stackbuild"))
	}}, contender{"mmdebstrap", func() cost {
		defer func() { check(os.RemoveAll(b.path("compared"))) }()
		return b.run(b.work, "unshare", "--mount", "bash", "-ec", `. scripts/common.sh; make_compiler_root compared`)
	}})
}

func (b *bench) oneFile() {
	const scenario = "one-file C library"
	if !b.wanted(scenario, ours, "rattler-build") {
		return
	}
	dir := b.fresh("one-file", "c", "amd64", `output "conda" {}
component "one" {
  summary = "One"
  source { path = "src" }
  cmake {}
}`)
	write(filepath.Join(dir, "src", "CMakeLists.txt"), "cmake_minimum_required(VERSION 3.20)\nproject(one C)\nadd_library(one SHARED one.c)\ninstall(TARGETS one)\n")
	write(filepath.Join(dir, "recipe.yaml"), `package: {name: one, version: "1.0"}
source: {path: src}
build:
  script: cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_INSTALL_LIBDIR=lib && ninja -C build install
`)
	b.stackbuild(dir, "run")
	b.compare(scenario, contender{ours, func() cost {
		return median(5, func() cost {
			b.dropResults()
			check(os.RemoveAll(filepath.Join(dir, "dist")))
			return b.stackbuild(dir, "run")
		})
	}}, contender{"rattler-build", func() cost {
		b.peerRoot()
		return median(5, func() cost {
			return b.inPeerRoot(dir, "bash", "-ec", `. "$WORK/scripts/common.sh"; rattler recipe.yaml linux-64 output`)
		})
	}})
}

func (b *bench) nothingToDo() {
	again := func(dir string, args ...string) cost {
		b.stackbuild(dir, args...)
		return median(11, func() cost { return b.stackbuild(dir, args...) })
	}
	b.compare("nothing to do, demo", contender{ours, func() cost { return again(b.repository, "run", "--out", b.path("demo-dist")) }})
	b.compare("nothing to do, 500 components and 100,000 files", contender{ours, func() cost {
		dir := b.fresh("many", "c", "amd64", components(500, "src/${each.key}"))
		for i := range 100_000 {
			write(filepath.Join(dir, "src", fmt.Sprint(i%500), fmt.Sprint(i%7), fmt.Sprint(i, ".c")), fmt.Sprint("int f", i, ";\n"))
		}
		return again(dir, "run")
	}})
	var peak int64
	b.compare("plan of 10,000 builds", contender{ours, func() cost {
		blocks := strings.Replace(components(500, "src"), "script", "varies = [\"v\"]\nscript", 1) + "\nvariant \"v\" { values = range(10) }"
		took := again(b.fresh("wide", "c", "amd64,arm64", blocks), "plan")
		peak = took.peak
		return took
	}})
	if peak > 0 {
		fmt.Printf("| plan of 10,000 builds | peak memory | %d MB | | |\n", peak/1e6)
	}
}

// daggerOverhead runs the same small steps one at a time, on warm engines.
func (b *bench) daggerOverhead() {
	const steps = 20
	timeOn := func(engine string) contender {
		return contender{engine, func() cost {
			dir := b.fresh("steps", "c", "amd64", components(steps, "src"))
			b.dropResults() // Or the first run would leave the engine without the root.
			b.stackbuild(dir, "run", "--engine", engine)
			// Another date makes every step new, to the engine as well.
			return b.run(dir, "SOURCE_DATE_EPOCH=1700000000", b.path("stackbuild"), "run", "--engine", engine, "-j", "1")
		}}
	}
	if os.Getenv("STACKBUILD_TEST_DAGGER_HOSTS") != "" {
		b.compare(fmt.Sprint(steps, " small steps"), timeOn("sandbox"), timeOn("dagger"))
	}
}
