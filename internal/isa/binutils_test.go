package isa_test

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/isa/x86"
)

// An assembler is an outside program that our encodings must agree with.
type assembler struct {
	name    string
	set     isa.Set
	command []string
	// same judges two encodings that differ in their bytes. Nil fails them.
	same func(t *testing.T, ours, theirs []byte) bool
}

var assemblers = []assembler{
	{"binutils/x86", x86.ATT{}, []string{"x86_64-linux-gnu-as"}, sameX86},
	{"binutils/arm64", arm64.Set{}, []string{"aarch64-linux-gnu-as", "-march=all"}, nil},
	{"binutils/riscv", riscv.Set{}, []string{"riscv64-linux-gnu-as", "-march=rv64ima_zicsr_zifencei_zicbop_zihintpause", "-mno-relax"}, nil},
	// A recent LLVM knows the extensions that binutils may not.
	{"llvm/arm64", arm64.Set{}, []string{"llvm-mc", "-filetype=obj", "-triple=aarch64", "-mattr=+all"}, nil},
	{"llvm/riscv", riscv.Set{}, []string{"llvm-mc", "-filetype=obj", "-triple=riscv64",
		"-mattr=+m,+a,+zicbop,+zihintpause,+zabha,+zacas,+zalasr"}, nil},
}

// TestEveryRowAgainstAssemblers assembles each row with random operands.
func TestEveryRowAgainstAssemblers(t *testing.T) {
	for _, as := range assemblers {
		t.Run(as.name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(as.command[0]); err != nil {
				t.Skipf("%s is not installed", as.command[0])
			}
			if as.command[0] == "llvm-mc" && llvmVersion() < 22 {
				t.Skip("llvm-mc is older than 22, so it adds nothing to binutils")
			}
			instrs := examples(t, as.set)
			theirs, refused := as.assemble(t, instrs)
			unknown := map[isa.Extension]bool{}
			for i, in := range instrs {
				text := as.set.Format(in, isa.GNU)
				ours, _ := in.Append(nil)
				switch {
				case refused[i] != "" && in.Form.Needs != "" && knowsNone(instrs, refused, in.Form):
					unknown[in.Form.Needs] = true
				case refused[i] != "":
					t.Errorf("%s: we encode it, but %s", text, refused[i])
				case bytes.HasPrefix(theirs[i], ours) && len(bytes.Trim(theirs[i][len(ours):], string(padding))) == 0:
				case in.Form.Mnemonic == "li": // any sequence will do; the tests of package target run ours
				case as.same == nil || !as.same(t, ours, theirs[i]):
					t.Errorf("%s: we encode % x, they % x", text, ours, theirs[i][:len(ours)])
				}
			}
			if len(unknown) > 0 {
				t.Logf("not checked, as this assembler is too old for them: %v", slices.Sorted(maps.Keys(unknown)))
			}
		})
	}
}

func llvmVersion() int {
	output, _ := exec.Command("llvm-mc", "--version").Output()
	_, number, _ := strings.Cut(string(output), "version ")
	major, _, _ := strings.Cut(number, ".")
	version, _ := strconv.Atoi(major)
	return version
}

// knowsNone reports whether the assembler refused every example of a form.
func knowsNone(instrs []isa.Instr, refused map[int]string, form *isa.Form) bool {
	for i, in := range instrs {
		if in.Form == form && refused[i] == "" {
			return false
		}
	}
	return true
}

// Each instruction is assembled at the start of a slot that padding fills.
const (
	slotSize      = 64
	padding  byte = 0x7f
)

// assemble returns the slot of each instruction, and the complaint about
// each that the assembler refuses.
func (as assembler) assemble(t *testing.T, instrs []isa.Instr) (slots [][]byte, refused map[int]string) {
	dir, refused := t.TempDir(), map[int]string{}
	source, object := filepath.Join(dir, "rows.s"), filepath.Join(dir, "rows.o")
	for {
		var text strings.Builder
		for i, in := range instrs {
			line := as.set.Format(in, isa.GNU)
			if refused[i] != "" {
				line = "nop"
			}
			fmt.Fprintf(&text, "%s\n.org %d,%d\n", line, (i+1)*slotSize, padding)
		}
		if err := os.WriteFile(source, []byte(text.String()), 0o666); err != nil {
			t.Fatal(err)
		}
		output, err := exec.Command(as.command[0], append(as.command[1:], "-o", object, source)...).CombinedOutput()
		if err == nil {
			break
		}
		before := len(refused)
		for _, m := range regexp.MustCompile(`rows.s:(\d+):(?:\d+:)? [Ee]rror: (.*)`).FindAllSubmatch(output, -1) {
			line, _ := strconv.Atoi(string(m[1]))
			refused[(line-1)/2] = string(m[2])
		}
		if len(refused) == before {
			t.Fatalf("%v: %.2000s", err, output)
		}
	}
	if as.name == "binutils/riscv" { // it leaves the distance of la to the linker
		if output, err := exec.Command("riscv64-linux-gnu-ld", "--no-relax", "-e0", "-o", source, object).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		object = source
	}
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(slices.Chunk(code, slotSize)), refused
}

// sameX86 compares by disassembly, as x86 has several encodings for some
// instructions: short ones for the accumulator and for near jumps, say.
func sameX86(t *testing.T, ours, theirs []byte) bool {
	path := filepath.Join(t.TempDir(), "code")
	disassemble := func(code []byte) []string {
		if err := os.WriteFile(path, code, 0o666); err != nil {
			t.Fatal(err)
		}
		output, err := exec.Command("x86_64-linux-gnu-objdump", "-D", "-bbinary", "-mi386:x86-64", "--no-show-raw-insn", path).Output()
		if err != nil {
			t.Fatal(err)
		}
		_, rest, _ := strings.Cut(string(output), " 0:\t")
		line, _, _ := strings.Cut(rest, "\n")
		words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == ',' })
		if words[0] == "xchg" {
			slices.Sort(words)
		}
		if len(words) > 2 && words[1] == "$0x1" && strings.HasPrefix(words[0], "s") {
			words = slices.Delete(words, 1, 2) // a shift by one has a form with no count
		}
		return words
	}
	return slices.Equal(disassemble(ours), disassemble(theirs))
}

// examples returns encodable instructions that cover every row of a set.
func examples(t *testing.T, set isa.Set) []isa.Instr {
	const perRow, attempts = 8, 3000
	rng := rand.New(rand.NewPCG(1, 2))
	pool := operandPool(set, rng)
	fitting := map[*isa.Slot][]isa.Operand{}
	var instrs []isa.Instr
	for _, form := range set.Table().Forms() {
		for _, slot := range form.Slots {
			if fitting[slot] == nil {
				fitting[slot] = slices.DeleteFunc(slices.Clone(pool), func(o isa.Operand) bool { return !fits(slot, &o) })
			}
			if len(fitting[slot]) == 0 {
				t.Fatalf("%s: no operand fits %s", form, slot.Syntax)
			}
		}
		found := 0
		for try := 0; try < attempts && found < perRow; try++ {
			var args []isa.Operand
			for _, slot := range form.Slots {
				args = append(args, fitting[slot][rng.IntN(len(fitting[slot]))])
				if strings.HasSuffix(slot.Syntax, "n+1") {
					args[len(args)-1].Reg.Num = args[len(args)-2].Reg.Num + 1
				}
			}
			in, _ := set.Table().Match(form.Mnemonic, args...)
			if in.Form != form {
				continue
			}
			if _, err := in.Append(nil); err == nil {
				instrs, found = append(instrs, in), found+1
			}
		}
		if _, always := form.Encoding.(riscv.Unencodable); found == 0 && !always {
			t.Errorf("%s: no operands select this row", form)
		}
	}
	return instrs
}

func fits(slot *isa.Slot, o *isa.Operand) bool {
	if !slot.Accepts(o) || slot.Bits == nil {
		return slot.Accepts(o)
	}
	_, ok := slot.Bits(o)
	return ok
}

// operandPool returns operands of every shape that the set has.
func operandPool(set isa.Set, rng *rand.Rand) []isa.Operand {
	numbers := []int64{0, 0x5555555555555555, 0x00ff00ff, 0x0f0f0f0f0f0f0f0f, -0x7ffffffe, 0x123000, 0x12340000, ^0x12340000, 0x123456789a}
	for bit := range 64 {
		numbers = append(numbers, 1<<bit, -1<<bit, 1<<bit-1, 3<<bit, rng.Int64()>>bit, -rng.Int64()>>bit)
	}
	var pool []isa.Operand
	for _, n := range numbers {
		pool = append(pool, isa.Imm(n))
		if n%4 == 0 && n > -1<<11 && n < 1<<11 {
			pool = append(pool, isa.Ahead(n))
		}
	}
	for _, word := range strings.Fields("r w rw iorw ow i EQ NE CS MI HI GE LE AL SY LD ST ISH OSHST NSHLD " +
		"CIVAC CVAC NZCV CNTVCT_EL0 PLDL1KEEP PSTL1KEEP PSTL3STRM") {
		pool = append(pool, isa.Word(word))
	}
	count := len(set.Registers().Names)
	if set == (x86.ATT{}) {
		count = int(x86.R15) + 1
	}
	reg := func(size int) isa.Reg { return isa.Reg{Num: uint8(rng.IntN(count)), Size: uint8(size)} }
	for i := range 4000 {
		size, offset := 4<<(i%2), numbers[rng.IntN(len(numbers))]
		r, at := isa.Operand{Kind: isa.Register, Reg: reg(8)}, isa.At(reg(8).Num, []int64{0, offset, int64(rng.IntN(9)-4) * 8}[i%3])
		switch set.(type) {
		case x86.ATT:
			r.Reg = reg(1 << (i % 4))
			r.Reg.High = r.Reg.Size == 1 && r.Reg.Num < 4 && i%8 == 0
			if at.Reg = reg(size); i%5 < 2 {
				at.Index, at.Amount = reg(size), 1<<rng.IntN(4)
			}
		case arm64.Set:
			r.Reg, at.Mode = reg(size), isa.Mode(rng.IntN(3))
			mod, amount := isa.Modifier(1+rng.IntN(int(isa.SXTX))), uint8(rng.IntN(1<<rng.IntN(7)))
			indexed := isa.At(at.Reg.Num, 0)
			indexed.Index = reg(size)
			pool = append(pool, indexed, indexed.Shifted(mod, amount%4), isa.Imm(offset).Shifted(isa.LSL, []uint8{12, 16, 48}[i%3]))
			if whole := mod == isa.UXTX || mod == isa.SXTX; !whole || size == 8 {
				pool = append(pool, r.Shifted(mod, amount))
			}
		}
		pool = append(pool, r, at)
	}
	return pool
}

// TestPrintedInstructionsReadBack parses what each row prints.
func TestPrintedInstructionsReadBack(t *testing.T) {
	for _, set := range []isa.Set{x86.ATT{}, arm64.Set{}, riscv.Set{}} {
		for _, in := range examples(t, set) {
			if in.Is(isa.System) || set != (arm64.Set{}) && in.Find(isa.Target) != nil {
				continue // not for tests, or only with a label
			}
			text := set.Format(in, isa.Litmus)
			again, err := set.Parse(text)
			if err != nil || again.Form != in.Form || !slices.Equal(again.Args, in.Args) {
				t.Errorf("%s reads back as %+v, %v", text, again, err)
			}
		}
	}
}
