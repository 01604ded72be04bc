package binary

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"example.org/stackbuild/cache"
	"example.org/stackbuild/stacks/gfx"
)

const (
	hipID  = "hipv4-amdgcn-amd-amdhsa--"
	hostID = "host-x86_64-unknown-linux-gnu-"
)

var (
	flagsOf     = map[string]uint32{"gfx906": 0x52f, "gfx90a:xnack-": 0x63f, "gfx90a:xnack+": 0x73f, "gfx1100": 0x41, "gfx11-generic": 0x01000054}
	gfx906      = codeObject(flagsOf["gfx906"], gfx.ABIVersionV4, "first")
	gfx1100     = codeObject(flagsOf["gfx1100"], gfx.ABIVersionV4, "second")
	spirvModule = encode([5]uint32{0x07230203, 0x10000, 0, 1, 0})
	twoTargets  = plainBundle(8, part{hostID, nil}, part{hipID + "gfx906", gfx906}, part{hipID + "gfx1100", gfx1100})
	twoCodes    = []Code{codeOf("gfx906", gfx906), codeOf("gfx1100", gfx1100)}
)

// part is a bundle's entry, an ELF section or an archive's member.
type part struct {
	name string
	data []byte
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode[T any](value T) []byte { return must(binary.Append(nil, little, value)) }

func patched(data []byte, offset int, replacement []byte) []byte {
	data = slices.Clone(data)
	copy(data[offset:], replacement)
	return data
}

func codeOf(id string, data []byte) Code {
	var target gfx.Target
	err := target.UnmarshalText([]byte(id))
	return must(Code{Target: target, Size: int64(len(data)), Digest: cache.Sum(data)}, err)
}

func elfHeader(machine elf.Machine, abiVersion byte) elf.Header64 {
	return elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1, 0, abiVersion},
		Type:  uint16(elf.ET_REL), Machine: uint16(machine), Version: 1, Ehsize: 64, Shentsize: 64,
	}
}

func codeObject(flags uint32, abiVersion byte, body string) []byte {
	h := elfHeader(elf.EM_AMDGPU, abiVersion)
	h.Flags, h.Shoff, h.Shnum = flags, uint64(64+len(body)), 1
	return slices.Concat(encode(h), []byte(body), encode(elf.Section64{}))
}

// hostObject makes a NOBITS section of a part with nil data.
func hostObject(machine elf.Machine, sections ...part) []byte {
	table, names := []elf.Section64{{}}, "\x00"
	var body []byte
	for _, s := range sections {
		header := elf.Section64{
			Name: uint32(len(names)), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC),
			Off: uint64(64 + len(body)), Size: uint64(len(s.data)),
		}
		if s.data == nil {
			header.Type, header.Size = uint32(elf.SHT_NOBITS), 4096
		}
		table, names, body = append(table, header), names+s.name+"\x00", append(body, s.data...)
	}
	table = append(table, elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: uint64(64 + len(body)), Size: uint64(len(names))})
	h := elfHeader(machine, 0)
	h.Shoff, h.Shnum, h.Shstrndx = uint64(64+len(body)+len(names)), uint16(len(table)), uint16(len(table)-1)
	return slices.Concat(encode(h), body, []byte(names), encode(table))
}

func fatObject(pieces ...[]byte) []byte {
	return hostObject(elf.EM_X86_64, part{fatbinSection, slices.Concat(pieces...)})
}

func plainBundle(alignment int, entries ...part) []byte {
	table := little.AppendUint64([]byte(bundleMagic), uint64(len(entries)))
	start := len(table)
	for _, entry := range entries {
		start += 24 + len(entry.name)
	}
	var body []byte
	for _, entry := range entries {
		body = append(body, make([]byte, -(start+len(body))&(alignment-1))...)
		row := [3]uint64{uint64(start + len(body)), uint64(len(entry.data)), uint64(len(entry.name))}
		table, body = slices.Concat(table, encode(row), []byte(entry.name)), append(body, entry.data...)
	}
	return append(table, body...)
}

func bundleOf(id string, data []byte) []byte { return plainBundle(1, part{id, data}) }

var zstdEncoder = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)))

func compressedBundle(version, method uint16, plain []byte) []byte {
	var stream bytes.Buffer
	if method == methodZstd {
		stream.Write(zstdEncoder.EncodeAll(plain, nil))
	} else {
		w := zlib.NewWriter(&stream)
		must(must(w.Write(plain)), w.Close())
	}
	sizes := map[uint16][]byte{
		1: encode(uint32(len(plain))),
		2: encode([]uint32{uint32(24 + stream.Len()), uint32(len(plain))}),
		3: encode([]uint64{uint64(32 + stream.Len()), uint64(len(plain))}),
	}
	sum := md5.Sum(plain)
	return slices.Concat([]byte(compressedMagic), encode([]uint16{version, method}), sizes[version], sum[:8], stream.Bytes())
}

func archiveOf(members ...part) []byte {
	data := []byte(archiveMagic)
	for _, m := range members {
		data = fmt.Appendf(data, "%-48s%-10d`\n%s%s", m.name, len(m.data), m.data, "\n"[:len(m.data)%2])
	}
	return data
}

func readBytes(data []byte) (Info, error) { return Read(bytes.NewReader(data), int64(len(data))) }

type readable struct {
	data []byte
	want Info
}

func checkReadable(t *testing.T, cases map[string]readable) {
	t.Helper()
	for name, c := range cases {
		if got, err := readBytes(c.data); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", name, got, err, c.want)
		}
	}
}

type unreadable struct {
	data   []byte
	ending string
}

func checkUnreadable(t *testing.T, cases map[string]unreadable) {
	t.Helper()
	for name, c := range cases {
		if got, err := readBytes(c.data); err == nil || !strings.HasSuffix(err.Error(), c.ending) {
			t.Errorf("%s: got %+v, %v\nwant an error ending in: %s", name, got, err, c.ending)
		}
	}
}

func single(kind Kind, id string, data []byte) Info {
	return Info{Kind: kind, Bundles: []Bundle{{Codes: []Code{codeOf(id, data)}}}}
}
