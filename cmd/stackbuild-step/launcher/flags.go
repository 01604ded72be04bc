package launcher

import (
	"path/filepath"
	"slices"
	"strings"
)

// Flags are known by lists of what is safe, never of what is not: one that reads
// or writes a further file must not be cached. The lists are plain text because
// compiling patterns would slow the start of every compile.

var takesValue = set("-o -x -MF -MT -MQ -D -U -I -isystem -iquote -idirafter -include -L -l -Xlinker -z -u -T " +
	"-mllvm -Xarch_device -Xarch_host -target")

var (
	linkerFlags = set("-shared -static -rdynamic -pie -no-pie -static-pie -s -nostdlib -nostartfiles -nodefaultlibs " +
		"-static-libgcc -static-libstdc++ -shared-libgcc --hip-link -no-hip-rt -Xlinker -z -u -T -fno-rtlib-add-rpath")
	codeFlags = set("-pthread -pipe -ansi -g -g0 -g1 -g2 -ggdb -gdwarf-4 -gdwarf-5 -gz -gline-tables-only -nostdinc -nostdinc++ " +
		"-nogpulib -nogpuinc -emit-llvm --no-gpu-bundle-output -target")
	// features are the names of -fNAME, -fno-NAME and -fNAME=VALUE.
	features = set("PIC pic PIE pie plt visibility visibility-inlines-hidden exceptions rtti common builtin permissive " +
		"strict-aliasing strict-overflow wrapv signed-char unsigned-char short-enums omit-frame-pointer " +
		"function-sections data-sections stack-protector stack-protector-strong stack-protector-all stack-clash-protection " +
		"cf-protection fast-math math-errno finite-math-only unsafe-math-optimizations trapping-math fp-contract " +
		"associative-math reciprocal-math signed-zeros unroll-loops inline inline-functions tree-vectorize vectorize " +
		"slp-vectorize semantic-interposition asynchronous-unwind-tables unwind-tables threadsafe-statics " +
		"delete-null-pointer-checks file-prefix-map debug-prefix-map macro-prefix-map ms-extensions declspec " +
		"template-depth constexpr-steps constexpr-depth bracket-depth sized-deallocation char8_t merge-all-constants " +
		"gpu-flush-denormals-to-zero cuda-flush-denormals-to-zero hip-new-launch-api hip-fp32-correctly-rounded-divide-sqrt " +
		"offload-uniform-block gpu-approx-transcendentals")
	diagnosticFeatures = set("diagnostics-color color-diagnostics diagnostics-show-option message-length error-limit max-errors")
)

var deviceLibraryFlags = []string{"--hip-device-lib-path=", "--rocm-device-lib-path="}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

func hasAnyPrefix(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func classify(words []string) class {
	word := words[0]
	feature, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-f"), "no-"), "=")
	switch {
	case word == "-Xarch_device" || word == "-Xarch_host":
		if inner := classify(words[1:]); inner == unknown || inner == linker || takesValue[words[1]] {
			return unknown
		}
		return code
	case word == "-mllvm":
		if len(words) == 2 && hasAnyPrefix(strings.TrimLeft(words[1], "-"), "amdgpu-", "inline-threshold=", "unroll-") {
			return code
		}
		return unknown
	case linkerFlags[word], hasAnyPrefix(word, "-Wl,", "-L", "-l", "-fuse-ld=", "--rtlib=", "-rtlib=", "--unwindlib=", "-unwindlib="):
		return linker
	case word == "-isystem", word == "-iquote", word == "-idirafter", word == "-include", hasAnyPrefix(word, "-D", "-U", "-I", "-isystem/"):
		return preprocessor
	case strings.HasSuffix(word, "=native"), hasAnyPrefix(word, "-Wp,", "-Wa,", "-mllvm"):
		return unknown
	case word == "-w", word == "-Qunused-arguments", word == "--start-no-unused-arguments", word == "--end-no-unused-arguments",
		hasAnyPrefix(word, "-W", "-pedantic"), strings.HasPrefix(word, "-f") && diagnosticFeatures[feature]:
		return diagnostic
	case hasAnyPrefix(word, "-march=", "-mtune="):
		return hostCode
	case codeFlags[word], word == "-fno-gpu-rdc", strings.HasPrefix(word, "-f") && features[feature],
		hasAnyPrefix(word, "-O", "-m", "-std=", "--std=", "-stdlib=", "--target=", "--driver-mode=", "--gpu-max-threads-per-block=", "--hip-version="):
		return code
	case hasAnyPrefix(word, "--rocm-path=", "--hip-path="), hasAnyPrefix(word, deviceLibraryFlags...):
		return preprocessor // Device libraries are in the keys by their content.
	}
	return unknown
}

func isLinkInput(path string) bool {
	extension := filepath.Ext(path)
	return extension == ".o" || extension == ".a" || extension == ".so" || strings.Contains(filepath.Base(path), ".so.")
}

// isPlainTarget reports whether clang takes a target ID as it is spelled, and so
// sorts it where the launcher does.
func isPlainTarget(id string) bool {
	parts := strings.Split(id, ":")
	return strings.HasPrefix(id, "gfx") && slices.IsSorted(parts[1:])
}
