package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/stackbuild/internal/testenv"
	"example.org/stackbuild/pipelines/report"
)

// hipProject is a small HIP library, as a set of choices that an edit changes one of.
type hipProject map[string]string

// choices lists, for each part of the project, what it can be.
var choices = map[string][]string{
	"host code":     {"1", "2", "1 /* a comment */", "sizeof(long)"},
	"device code":   {"x[0] + 1", "x[0] * 3", "(char)x[0]", "x[0] + LEVEL", "x[0] + __LINE__", "x[0] + SWITCH", "x[0] + alignof(max_align_t)"},
	"assembly":      {"", `asm volatile("s_nop 0");`, `asm volatile("s_nop 1");`},
	"blank lines":   {"", "\n", "\n\n  "},
	"shared header": {"#define SHARED 1", "#define SHARED 2", "#define  SHARED  1"},
	"device header": {"#define DEVICE 1", "#define DEVICE 5"},
	"shadow":        {"", "#define SHARED 7"},
	"optional":      {"", "#define OPTIONAL 4"},
	"optimisation":  {"-O2", "-O3", "-O1", "-O0"},
	"flags":         {"", "-DSWITCH=2", "-fsigned-char", "-funsigned-char", "-ffast-math", "-Xarch_device -g", "-g0", "-Wall", "-mllvm -amdgpu-early-inline-all=true"},
	"level":         {"", "-march=x86-64-v2", "-march=x86-64-v3"},
	"targets":       {"gfx906", "gfx906 gfx1030", "gfx1100 gfx906 gfx1030", "gfx90a:xnack- gfx90a:xnack+"},
	"form": {
		"-c k.hip", "-shared k.hip", "-c k.hip -fgpu-rdc", "--cuda-device-only k.hip -c", "-x hip -c k.hip -MD -MF k.d",
		"--cuda-device-only --no-gpu-bundle-output k.hip -c ONE", "--cuda-device-only --no-gpu-bundle-output -emit-llvm k.hip -c ONE",
	},
}

// files returns the project. Its script builds through the launcher and by the
// plain compiler, and fails unless both give the same bytes.
func (p hipProject) files(llvm int, salt string) map[string]string {
	targets := strings.Fields(p["targets"])
	form, one := strings.CutSuffix(p["form"], " ONE")
	if one {
		targets = targets[:1]
	}
	flags := strings.Join([]string{"-fPIC -nogpuinc -Ifirst -Isecond -g -Xarch_device -g0", p["optimisation"], p["flags"], p["level"], "--offload-arch=" + strings.Join(targets, " --offload-arch=")}, " ")
	files := map[string]string{
		"src/second/shared.h": p["shared header"] + "\n",
		"src/second/device.h": p["device header"] + "\n",
		"src/k.hip": fmt.Sprintf(`#include <stddef.h>
#include <shared.h>
#if __has_include(<optional.h>)
#include <optional.h>
#else
#define OPTIONAL 0
#endif
#ifdef __HIP_DEVICE_COMPILE__
#include <device.h>
#else
#define DEVICE 0
#endif
#ifdef __AVX2__
#define LEVEL 3
#else
#define LEVEL 1
#endif
#ifndef SWITCH
#define SWITCH 0
#endif
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, size_t, void *);
int host_%[1]s() { return SHARED + %[2]s; }%[3]s
__attribute__((global)) void kernel_%[1]s(int *x, float *y) { %[4]s x[1] = %[5]s + SHARED + DEVICE + OPTIONAL; y[0] /= y[1]; }
`, salt, p["host code"], p["blank lines"], p["assembly"], p["device code"]),
		"src/h.c": "#include <shared.h>\nint host_" + salt + "(void) {" + p["blank lines"] + " return SHARED + " + p["host code"] + "; }\n",
		"src/build.sh": fmt.Sprintf(`set -x
$HIPCXX %[1]s %[2]s -cuid=fixed -o made && mv made cached
/usr/lib/llvm-%[3]d/bin/clang++ --target=x86_64-linux-gnu --rocm-path=/usr --hip-device-lib-path=$HIP_DEVICE_LIB_PATH %[1]s %[2]s -cuid=fixed -o made
cmp made cached
$CC -Ifirst -Isecond -g %[4]s -c h.c -o cached
gcc -Ifirst -Isecond -g %[4]s -c h.c -o made
cmp made cached
echo >$DESTDIR$DATADIR/done
`, flags, form, llvm, p["optimisation"]+" "+p["level"]),
		"stack.hcl": strings.NewReplacer(`["c"]`, fmt.Sprintf(`["c", "cxx", "hip", "fortran", "spirv"]`+"\nllvm = %d", llvm),
			`"mkdir -m0 /tmp/closed; $CC $CFLAGS tool.c -o $DESTDIR$BINDIR/tool"`, `"sh -e build.sh"`, `test "runs" { run = "tool" }`, "").Replace(smallStack),
	}
	for name, part := range map[string]string{"src/first/shared.h": "shadow", "src/first/optional.h": "optional"} {
		if p[part] != "" {
			files[name] = p[part] + "\n"
		}
	}
	return files
}

func TestCompileCacheIsSound(t *testing.T) {
	t.Parallel()
	edits := 20
	if testenv.IsFull() {
		edits = 300
	}
	parts := slices.Sorted(maps.Keys(choices))
	for _, llvm := range []int{17, 19} {
		t.Run(fmt.Sprint("clang ", llvm), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, uint64(llvm)))
			// The names make the compile cache cold for this run; the edits stay the same.
			dir, salt, project := t.TempDir(), fmt.Sprint(time.Now().UnixNano()), hipProject{}
			writeFiles(t, dir, map[string]string{"stack.lock.hcl": string(seedLock(t))})
			for _, part := range parts {
				project[part] = choices[part][0]
			}
			var total report.Target
			for i := range edits {
				part := parts[random.IntN(len(parts))]
				project[part] = choices[part][random.IntN(len(choices[part]))]
				if err := os.RemoveAll(filepath.Join(dir, "src")); err != nil {
					t.Fatal(err)
				}
				writeFiles(t, dir, project.files(llvm, salt))
				if output, err := stackbuild(dir, sandboxEngine, "run").CombinedOutput(); err != nil {
					t.Fatalf("edit %d, of the %s, gives %q:\n%s", i, part, project, output)
				}
				for _, target := range readReport(t, filepath.Join(dir, "dist")).Targets {
					if strings.HasPrefix(target.Name, "gfx") {
						total.Compiled, total.Cached = total.Compiled+target.Compiled, total.Cached+target.Cached
					}
				}
			}
			if t.Logf("device code: %d compiles, %d cache hits", total.Compiled, total.Cached); total.Compiled == 0 || total.Cached == 0 {
				t.Error("the cache was not put to the test")
			}
		})
	}
}

func readReport(t testing.TB, dist string) (run report.Run) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dist, "report", "report.json"))
	if err == nil {
		err = json.Unmarshal(data, &run)
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}
