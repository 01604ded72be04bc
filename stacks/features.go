package stacks

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// levelFeatures lists what each level adds, from the x86-64 psABI and the features
// that the Arm architecture makes mandatory. Both compilers' and Linux's names count.
var levelFeatures = map[Level]string{
	"x86-64":    "cmov cx8 fpu fxsr mmx sse sse2",
	"x86-64-v2": "cx16 cmpxchg16b lahf-lm sahf popcnt sse3 pni ssse3 sse4.1 sse4-1 sse4.2 sse4-2",
	"x86-64-v3": "avx avx2 bmi bmi1 bmi2 f16c fma lzcnt abm movbe xsave",
	"x86-64-v4": "avx512 avx512f avx512bw avx512cd avx512dq avx512vl",
	"armv8-a":   "neon simd asimd fp",
	"armv8.1-a": "lse atomics crc crc32 rdma asimdrdm",
	"armv8.2-a": "dcpop",
	"armv8.3-a": "pauth paca jscvt fcma rcpc lrcpc",
	"armv8.4-a": "dotprod asimddp flagm",
	"armv8.5-a": "sb frint bti",
	"armv8.6-a": "bf16 i8mm",
	"armv9-a":   "sve sve2",
}

var featureLevels = func() map[string]Level {
	levels := map[string]Level{}
	for level, features := range levelFeatures {
		for feature := range strings.FieldsSeq(features) {
			levels[feature] = level
		}
	}
	return levels
}()

// lowestLevel returns the lowest level that has all the features.
func lowestLevel(features []string) (Level, error) {
	names := vocabulary[string]{what: "CPU feature", values: slices.Sorted(maps.Keys(featureLevels))}
	var needed []Level
	for _, text := range features {
		feature, err := names.parse(text)
		if err != nil {
			return "", err
		}
		needed = append(needed, featureLevels[feature])
	}
	for _, ladder := range [][]Level{append([]Level{"x86-64"}, x86Levels...), append([]Level{"armv8-a"}, armLevels...)} {
		for _, level := range ladder {
			lacks := func(other Level) bool { return !slices.Contains(ladder, other) || !level.Includes(other) }
			if !slices.ContainsFunc(needed, lacks) {
				return level, nil
			}
		}
	}
	return "", errors.New("no one level has all of these features; call cpu_feature once for each arch")
}

// ParseCPU returns the arch and level of a CPU that is given by its level, its
// arch, or a list of its features. The arch is empty for "baseline".
func ParseCPU(text string) (Arch, Level, error) {
	if arch, err := ParseArch(text); err == nil {
		return arch, Baseline, nil
	}
	level, err := levelNames.parse(text)
	if err != nil {
		features := splitList(strings.ToLower(text))
		if level = highestLevel(features); level == "" {
			return "", Baseline, err
		}
	}
	arch := map[string]Arch{"x86-64": AMD64, "x86-64-v1": AMD64, "armv8-a": ARM64}[cmp.Or(string(level), text)]
	if level == Baseline || arch != "" {
		return arch, Baseline, nil
	}
	return level.Arch(), level, nil
}

// hallmarks are the features by which users know a level. A CPU with one has the rest of its level.
var hallmarks = map[Level]string{
	"x86-64": "sse2", "x86-64-v2": "sse4.2", "x86-64-v3": "avx2", "x86-64-v4": "avx512vl",
	"armv8-a": "asimd", "armv8.1-a": "atomics", "armv8.2-a": "dcpop", "armv8.3-a": "fcma", "armv8.4-a": "flagm", "armv9-a": "sve2",
}

// highestLevel errs low, unlike lowestLevel: a CPU with AVX alone is no x86-64-v3.
func highestLevel(features []string) (highest Level) {
	for _, level := range slices.Concat([]Level{"x86-64", "armv8-a"}, levelNames.values) {
		mark := hallmarks[level]
		if slices.Contains(features, mark) || slices.Contains(features, strings.ReplaceAll(mark, ".", "_")) {
			highest = level
		}
	}
	return highest
}

// Includes reports whether a CPU of this level runs code for another of the same arch.
func (l Level) Includes(other Level) bool {
	if l == "armv9-a" && other == "armv8.6-a" {
		return false // Armv9.0 branches off at 8.5.
	}
	return slices.Index(levelNames.values, l) >= slices.Index(levelNames.values, other)
}

var cpuFeature = function.New(&function.Spec{
	Params:   []function.Parameter{{Name: "feature", Type: cty.String}},
	VarParam: &function.Parameter{Name: "more", Type: cty.String},
	Type:     function.StaticReturnType(cty.String),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		level, err := lowestLevel(splitList(strings.Join(namesOf(args, cty.Value.AsString), " ")))
		return cty.StringVal(string(level)), err
	},
})
