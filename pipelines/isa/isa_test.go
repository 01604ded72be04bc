package isa

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.org/stackbuild/internal/testenv"
)

func output(t *testing.T, stdin string, argv ...string) string {
	t.Helper()
	testenv.Need(t, argv[0])
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin = strings.NewReader(stdin)
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv[0], err, text)
	}
	return string(text)
}

func TestExtensionsOfAssembledInstructions(t *testing.T) {
	for assembler, cases := range map[string]map[*Extension]string{
		"x86_64-linux-gnu-as": {
			nil:  "endbr64; tzcnt %eax,%ebx; movabs $0xc5c5c5c5c5c5c5c5,%rax; cmpxchg8b (%rax); movlpd (%rax),%xmm0; fldt (%rax)",
			sse3: "haddpd %xmm0,%xmm1; movddup %xmm0,%xmm1; fisttpl (%rax)", sse4: "pshufb %xmm0,%xmm1; crc32 %eax,%ebx; roundsd $1,%xmm0,%xmm1",
			popcnt: "popcnt %rax,%rbx", cx16: "lock cmpxchg16b (%rax)", lzcnt: "lzcnt %rax,%rbx", movbe: "movbe (%rax),%ebx",
			avx: "vzeroupper; shlx %eax,%ebx,%ecx; vfmadd231pd %ymm0,%ymm1,%ymm2", avx512: "vaddpd %zmm0,%zmm1,%zmm2", special: "aesenc %xmm0,%xmm1",
		},
		"aarch64-linux-gnu-as -march=armv9.1-a": {
			nil: "ldaxr w0,[x1]; stxp w0,x1,x2,[x3]; ldar x0,[x1]; paciasp; bti c; ret; udiv w0,w1,w2; fmla v0.4s,v1.4s,v2.s[1]; mrs x0,tpidr_el0; ldr x0,[x1,x2]; fdiv v0.2d,v1.2d,v2.2d",
			lse: "ldaddal w0,w1,[x2]; swp x0,x1,[x2]; casal x0,x1,[x2]; casp x0,x1,x2,x3,[x4]", crc: "crc32cx w0,w1,x2", rdm: "sqrdmlsh v0.4s,v1.4s,v2.4s",
			rcpc: "ldapr x0,[x1]", fcma: "fcmla v0.4s,v1.4s,v2.4s,#90; fcadd v0.4s,v1.4s,v2.4s,#270", jscvt: "fjcvtzs w0,d1", pauth: "retab",
			dotProd: "udot v0.4s,v1.16b,v2.16b; sdot v0.4s,v1.16b,v2.4b[3]", rcpc2: "stlur x0,[x1,#8]", frint: "frint64x d0,d1",
			bfloat16: "bfdot v0.4s,v1.8h,v2.8h; bfmmla v0.4s,v1.8h,v2.8h; bfcvt h0,s1", i8mm: "ummla v0.4s,v1.16b,v2.16b; usdot v0.4s,v1.16b,v2.16b", sve: "ptrue p0.b; cntd x0",
		},
	} {
		for want, instructions := range cases {
			for instruction := range strings.SplitSeq(instructions, "; ") {
				object := filepath.Join(t.TempDir(), "a.o")
				output(t, instruction+"\n", append(strings.Fields(assembler), "-o", object)...)
				data, err := os.ReadFile(object)
				if err != nil {
					t.Fatal(err)
				}
				uses, err := Unguarded(bytes.NewReader(data), int64(len(data)))
				if err != nil || (len(uses) == 0) != (want == nil) || want != nil && uses[0].Extension != *want {
					t.Errorf("%s uses %v (%v), want %v", instruction, uses, err, want)
				}
			}
		}
	}
}

// libm has x87, SSE, AVX and FMA code, and the C library adds AVX-512.
func TestX86LengthsAgreeWithObjdump(t *testing.T) {
	names := []string{"libm.so.6"}
	if testenv.IsFull() {
		names = append(names, "libc.so.6")
	}
	for _, name := range names {
		library := "/usr/lib/x86_64-linux-gnu/" + name
		file, err := elf.Open(library)
		if err != nil {
			testenv.Missing(t, library)
		}
		defer file.Close()
		text := file.Section(".text")
		code, err := text.Data()
		if err != nil {
			t.Fatal(err)
		}
		listing := output(t, "", "x86_64-linux-gnu-objdump", "-d", "-j", ".text", "--insn-width=15", library)
		lines := regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t([0-9a-f ]+)\t.*`).FindAllStringSubmatch(listing, -1)
		if len(lines) < 10_000 {
			t.Fatalf("objdump shows only %d instructions of %s", len(lines), name)
		}
		for _, line := range lines {
			address, _ := strconv.ParseUint(line[1], 16, 64)
			const fwait = "9b " // objdump joins it to the next instruction.
			if length, _ := decodeX86(code[address-text.Addr:]); length != len(strings.Fields(line[2])) && !strings.HasPrefix(line[2], fwait) {
				t.Fatalf("%s: length %d for %s", name, length, line[0])
			}
		}
	}
}

func TestAnyBytesDecode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0x66, 0x0f, 0x62, 0xc4})), 1, 40).Draw(t, "code")
		if length, _ := decodeX86(code); length < 1 {
			t.Fatalf("length %d", length)
		}
	})
}
