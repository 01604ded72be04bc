package cpu

import (
	"maps"
	"testing"
	"testing/fstest"
)

func TestReportedCachesAreTheDataCaches(t *testing.T) {
	root := fstest.MapFS{}
	for index, fields := range map[string][3]string{"0": {"1", "Data", "48K"}, "1": {"1", "Instruction", "32K"}, "2": {"2", "Unified", "1024K"}, "3": {"3", "Unified", ""}} {
		for i, name := range []string{"level", "type", "size"} {
			root["sys/devices/system/cpu/cpu0/cache/index"+index+"/"+name] = &fstest.MapFile{Data: []byte(fields[i] + "\n")}
		}
	}
	if got, want := ReportedCaches(root), (map[int]int64{1: 48 << 10, 2: 1 << 20}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkMeasuredCaches(b *testing.B) {
	for b.Loop() {
		sizes := MeasuredCaches()
		b.ReportMetric(float64(sizes[1]>>10), "L1-KiB")
		b.ReportMetric(float64(sizes[2]>>10), "L2-KiB")
	}
}
