package binary

import (
	"bytes"
	"debug/elf"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"runtime"
	"testing"
)

// sparseFile is data followed by endless zeros. It counts what is read.
type sparseFile struct {
	data  []byte
	taken int
}

func (f *sparseFile) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	copy(p, f.data[min(offset, int64(len(f.data))):])
	f.taken += len(p)
	return len(p), nil
}

func TestOtherFilesCostAFewBytes(t *testing.T) {
	for _, text := range []string{"", "B", "#!/bin/sh\n", "BC is a calculator", "CCOB is a format", bundleMagic + " starts a bundle", "!<arch> too"} {
		for _, size := range []int64{int64(len(text)), 1 << 40} {
			file := &sparseFile{data: []byte(text)}
			if got, err := Read(file, size); err != nil || !reflect.DeepEqual(got, Info{}) || file.taken > headSize {
				t.Errorf("%q: got %+v, %v after %d bytes", text, got, err, file.taken)
			}
		}
	}
}

func TestLargeCodeIsStreamed(t *testing.T) {
	const size, sizeField = 128 << 20, 40
	bundle := patched(bundleOf(hipID+"gfx906", gfx906), sizeField, encode(uint64(size)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := Read(&sparseFile{data: bundle}, size+4096)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || got.DeviceBytes() != size || allocated > 4<<20 {
		t.Errorf("got %+v, %v after allocating %d bytes", got, err, allocated)
	}
}

func TestSectionNamesCannotClaimAWholeLargeFile(t *testing.T) {
	const size, fromEnd = 4 << 30, 32
	object := hostObject(elf.EM_X86_64)
	file := &sparseFile{data: patched(object, len(object)-fromEnd, encode(uint64(size/2)))}
	if _, err := Read(file, size); err == nil || file.taken > maxTableSize {
		t.Errorf("got %v after %d bytes", err, file.taken)
	}
}

func samples() [][]byte {
	ir := bitcodeOf(amdgcn, "", attributes("gfx906", "+xnack"))
	all := [][]byte{
		gfx906, spirvModule, ir, twoTargets, fatObject(twoTargets, make([]byte, 3), twoTargets),
		hostObject(elf.EM_AARCH64, part{bundleMagic + hipID + "gfx906:xnack+", ir}),
		archiveOf(part{"//", []byte("long.o/\n")}, part{"/0", fatObject(twoTargets)}, part{"k.spv/", spirvModule}),
	}
	for version := range uint16(3) {
		all = append(all, compressedBundle(version+1, methodZlib, twoTargets), compressedBundle(version+1, methodZstd, twoTargets))
	}
	return all
}

func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	for i, data := range samples() {
		for length := headSize / 2; length < len(data); length++ {
			_, err := Read(bytes.NewReader(data[:length]), int64(len(data)))
			if err == nil || errors.Is(err, io.EOF) {
				t.Fatalf("sample %d with %d of its %d bytes: got %v", i, length, len(data), err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, data := range samples() {
		f.Add(data)
	}
	f.Add(built(f, "gcc -shared -fPIC -s dep.c -Wl,-soname,dep,-rpath,:,--build-id,-z,max-page-size=16,-z,norelro -o out"))
	f.Fuzz(func(t *testing.T, data []byte) {
		info, err := readBytes(data)
		if err != nil {
			if !reflect.DeepEqual(info, Info{}) {
				t.Fatalf("got %+v with the error %v", info, err)
			}
			return
		}
		if (info.Kind == CodeObject || info.Kind == OffloadBundle) && len(info.Bundles) == 0 {
			t.Fatalf("a %s has no device code", info.Kind)
		}
		var back Info
		if err := json.Unmarshal(must(json.Marshal(info)), &back); err != nil || !reflect.DeepEqual(back.AllBundles(), info.AllBundles()) {
			t.Fatalf("%+v came back from JSON as %+v, %v", info, back, err)
		}
	})
}
