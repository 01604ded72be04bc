package stacks

import (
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
			lacks := func(other Level) bool { return !slices.Contains(ladder, other) || !level.includes(other) }
			if !slices.ContainsFunc(needed, lacks) {
				return level, nil
			}
		}
	}
	return "", errors.New("no one level has all of these features; call cpu_feature once for each arch")
}

// includes reports whether a CPU of this level runs code for another of the same arch.
func (l Level) includes(other Level) bool {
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
