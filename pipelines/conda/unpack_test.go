package conda

import (
	"archive/tar"
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

func smallPackage(w workshop) []byte {
	content, _ := w.pack(w.orbit(map[string]string{"bin/orbit": "#!@/bin/sh\n", "lib/a.so": "\x00@\x00"}, link("lib/b.so", "a.so")))
	return content
}

func isClear(err error) bool {
	return strings.HasPrefix(err.Error(), "not a whole .conda package: ") && strings.HasSuffix(err.Error(), "; download or build it again")
}

func TestDamageIsReportedOrHarmless(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	whole := smallPackage(w)
	want, err := w.unpack(whole)
	w.must(err)
	for i := range whole {
		if _, err := w.unpack(whole[:i]); err == nil || !isClear(err) {
			t.Fatalf("the first %d bytes gave the error %v", i, err)
		}
		flipped := slices.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		if got, err := w.unpack(flipped); err != nil && !isClear(err) || err == nil && !reflect.DeepEqual(got, want) {
			t.Fatalf("a flipped bit in byte %d gave %v, with the error %v", i, got, err)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	shared := newWorkshop(f)
	f.Add(smallPackage(shared))
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, err := shared.unpack(content); err != nil && !isClear(err) {
			t.Errorf("unclear error: %v", err)
		}
	})
}

func tarOf(w workshop, files ...[2]string) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, file := range files {
		w.must(archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		_, err := archive.Write([]byte(file[1]))
		w.must(err)
	}
	w.must(archive.Close())
	return out.Bytes()
}

// FuzzMembers gets behind the checksums that stop most of FuzzUnpack's inputs.
func FuzzMembers(f *testing.F) {
	w := newWorkshop(f)
	info := func(listed string) []byte {
		return tarOf(w, [2]string{indexPath, `{"name":"orbit"}`}, [2]string{pathsPath, `{"paths":[` + listed + `]}`})
	}
	payload := tarOf(w, [2]string{"a", "#!/old/prefix/sh\n/old/prefix\x00"})
	f.Add(info(`{"_path":"a","file_mode":"binary","prefix_placeholder":"/old/prefix"}`), payload)
	f.Add(info(`{"_path":"a","file_mode":"binary","prefix_placeholder":"fix\u0000"}`), payload)
	f.Add(info(`{"_path":"a","file_mode":"text","prefix_placeholder":"/old/prefix"}`), payload)
	f.Add(info(`{"_path":"missing"}`), payload)
	f.Add(info(""), tarOf(w, [2]string{"../outside", ""}))
	compressor, err := zstd.NewWriter(nil)
	w.must(err)
	f.Fuzz(func(t *testing.T, info, payload []byte) {
		var content bytes.Buffer
		if err := writeZip(&content, time.Time{},
			smallMember("info-a.tar.zst", compressor.EncodeAll(info, nil)), smallMember("pkg-a.tar.zst", compressor.EncodeAll(payload, nil))); err != nil {
			t.Fatal(err)
		}
		contents, err := w.unpack(content.Bytes())
		if err != nil {
			if !isClear(err) {
				t.Errorf("unclear error: %v", err)
			}
			return
		}
		_, metadataErr := contents.Metadata(w.store)
		files, installErr := contents.InstallAt(w.store, "/e")
		if err := errors.Join(metadataErr, installErr); err != nil && !strings.Contains(err.Error(), "; ") {
			t.Errorf("the error names no cure: %v", err)
		} else if err == nil && len(files) != len(contents.Files) {
			t.Errorf("installed %v of %v", files, contents.Files)
		}
	})
}
