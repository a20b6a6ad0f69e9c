package riscv

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/isa"
)

// samples returns every compressed word, and random words of every other row.
func samples(s ISA) (words []uint32) {
	for word := range uint32(1 << 16) {
		if Length(word) == 2 {
			words = append(words, word)
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, p := range s.Patterns() {
		for i := 0; i < 20 && Length(p.Match) == 4; i++ {
			words = append(words, p.Match|rng.Uint32()&^p.Mask)
		}
	}
	return words
}

func bytesOf(word uint32) []byte { return binary.LittleEndian.AppendUint32(nil, word)[:Length(word)] }

func TestDecodedWordsEncodeBack(t *testing.T) {
	for _, s := range []ISA{Everything(32), Everything(64)} {
		unseen := s.Patterns()
		for _, word := range samples(s) {
			in, ok := s.Decode(word)
			unseen = slices.DeleteFunc(unseen, func(p Pattern) bool { return p.Form == in.Form })
			if !ok || word&0x7f == opFence { // a fence has bits that mean nothing
				continue
			}
			if code, err := in.Append(nil); err != nil || !bytes.Equal(code, bytesOf(word)) {
				t.Errorf("%#x is %s, which encodes as % x, %v", word, s.Disassemble(word, nil), code, err)
			}
		}
		for _, p := range unseen {
			t.Errorf("%s: no word decodes as %s", s, p.Form)
		}
	}
}

// binutils runs one of its programs on a file.
func binutils(t *testing.T, program string, args ...string) string {
	program = "riscv64-linux-gnu-" + program
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %.2000s", program, err, output)
	}
	return string(output)
}

// objdump assembles lines at four bytes each, and returns what binutils calls them.
func objdump(t *testing.T, s ISA, lines []string) []string {
	source, object := filepath.Join(t.TempDir(), "s"), filepath.Join(t.TempDir(), "o")
	var text strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&text, ".org %d\n%s\n", 4*i, line)
	}
	if err := os.WriteFile(source, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	binutils(t, "as", "-mno-relax", "-mpriv-spec=1.12", fmt.Sprintf("-march=rv%dgc_zba_zbb_zbs", s.XLEN), "-o", object, source)
	names := make([]string, len(lines))
	for _, m := range regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t([^#<\n]*)`).FindAllStringSubmatch(binutils(t, "objdump", "-dz", "--no-show-raw-insn", object), -1) {
		var at int
		if fmt.Sscanf(m[1], "%x", &at); at%4 == 0 && at/4 < len(names) {
			names[at/4] = strings.Join(strings.Fields(m[2]), " ")
		}
	}
	return names
}

// TestDisassemblyAgainstBinutils has binutils assemble our text of each word.
// It must print the same for the result as for the word itself.
func TestDisassemblyAgainstBinutils(t *testing.T) {
	for _, s := range []ISA{Everything(32).Without(Zicond), Everything(64).Without(Zicond)} {
		var words, texts []string
		for _, word := range samples(s) {
			const addsZeroToSP = 0x6101 // reserved
			in, ok := s.Decode(word)
			if word == addsZeroToSP || word&0x7f == opFence || ok && isExact(in.Form) && word>>12&7 != 0 {
				continue // binutils has no text for these, or the wrong one
			}
			words = append(words, fmt.Sprintf(".insn %#x", word))
			texts = append(texts, ".option norvc; "+s.Disassemble(word, nil))
		}
		want, got := objdump(t, s, words), objdump(t, s, texts)
		for i := range want {
			if reserved := strings.Contains(texts[i], "byte"); reserved != isReserved(s, want[i]) || !reserved && want[i] != got[i] && !hint.MatchString(want[i]) {
				t.Errorf("%s: %s is %q, but our %q gives %q", s, words[i], want[i], texts[i], got[i])
			}
		}
	}
}

var (
	noInstruction = regexp.MustCompile(`^\.|^unimp$|,unknown$`)
	wideShift     = regexp.MustCompile(`^(c\.)?s(ll|rl|ra)i? .*,0x[23].$`)
	hint          = regexp.MustCompile(`^c\.|^addi? .*,0$|^li zero,0$`) // binutils names these only when compressed
)

// isReserved reports whether binutils' text is no instruction. It prints some that the manual reserves.
func isReserved(s ISA, text string) bool {
	return noInstruction.MatchString(text) || s.XLEN == 32 && wideShift.MatchString(text)
}

func TestParseISA(t *testing.T) {
	for text, want := range map[string]string{
		"rv64gc":                       "rv64imafdc_zicsr_zifencei",
		" RV32IMAC_Zba ":               "rv32imac_zicsr_zifencei_zba",
		"rv32e":                        "rv32e_zicsr_zifencei",
		"rv32i_zmmul":                  "rv32i_zicsr_zifencei_zmmul",
		"rv64idb":                      "rv64ifd_zicsr_zifencei_zba_zbb_zbs",
		"rv64gczicond":                 "rv64imafdc_zicond_zicsr_zifencei",
		"rv64i2p1_m2p0_c2p0_zicntr2p0": "rv64imc_zicntr_zicsr_zifencei",
		"rv64imac_zaamo1p0_zalrsc_zca": "rv64imac_zicsr_zifencei",
		"rv64imc_zaamo":                `unsupported extension "zaamo"`,
		"rv64gcv":                      `unsupported extension "v"`,
		"rv64gc_zfh":                   `unsupported extension "zfh"`,
		"rv128i":                       "is not an ISA",
		Everything(64).String():        Everything(64).String(),
	} {
		s, err := ParseISA(text)
		if err == nil && s.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want %s", text, s, err, want)
		}
	}
}

func TestLacks(t *testing.T) {
	small, _ := ParseISA("rv32e")
	for word, want := range map[uint32]isa.Extension{0x00000013: "", 0x00000813: "I", 0x02000033: Zmmul, 0x0001: C, 0x28001033: Zbs, 0x00003007: D} {
		if in, ok := small.Decode(word); ok != (want == "") || small.Lacks(in) != want {
			t.Errorf("%s lacks %q, want %q", small.Disassemble(word, nil), small.Lacks(in), want)
		}
	}
}

func FuzzParseISA(f *testing.F) {
	f.Add("rv64gc_zba2p0")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseISA(text); err == nil {
			if again, err := ParseISA(s.String()); err != nil || again != s {
				t.Errorf("%q prints as %s, which reads as %v, %v", text, s, again, err)
			}
		}
	})
}
