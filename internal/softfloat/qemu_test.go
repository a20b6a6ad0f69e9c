package softfloat

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// instructions holds each operation for fa0, fa1 and fa2, or for a0, into fa0 or a0.
// ? stands for the format and ! for the other one.
var instructions = [...]string{
	Add: "fadd.? fa0,fa0,fa1", Sub: "fsub.? fa0,fa0,fa1", Mul: "fmul.? fa0,fa0,fa1", Div: "fdiv.? fa0,fa0,fa1",
	Sqrt: "fsqrt.? fa0,fa0", MulAdd: "fmadd.? fa0,fa0,fa1,fa2", Min: "fmin.? fa0,fa0,fa1", Max: "fmax.? fa0,fa0,fa1",
	Equal: "feq.? a0,fa0,fa1", Less: "flt.? a0,fa0,fa1", LessOrEqual: "fle.? a0,fa0,fa1", Class: "fclass.? a0,fa0",
	ToInt32: "fcvt.w.? a0,fa0", ToUint32: "fcvt.wu.? a0,fa0", ToInt64: "fcvt.l.? a0,fa0", ToUint64: "fcvt.lu.? a0,fa0",
	FromInt32: "fcvt.?.w fa0,a0", FromUint32: "fcvt.?.wu fa0,a0", FromInt64: "fcvt.?.l fa0,a0", FromUint64: "fcvt.?.lu fa0,a0",
	FromOther: "fcvt.?.! fa0,fa0",
}

// calculator reads cases of five words: routine, rounding mode and three operands.
// It writes them back with the result and the flags in place of the first two.
const calculator = `
	.option norvc
	.option norelax
	.globl _start
_start:	lla s0, cases; mv s1, s0
read:	li a0, 0; mv a1, s1; li a2, 1<<20; li a7, 63; ecall
	add s1, s1, a0; bgtz a0, read
	mv s2, s0
next:	ld t0, 0(s2); ld t1, 8(s2); ld a0, 16(s2)
	fsrm t1; fsflags zero
	slli t0, t0, 5; lla t1, routines; add t0, t0, t1; jalr t0
	frflags t0; sd t0, 8(s2)
	addi s2, s2, 40; bltu s2, s1, next
write:	li a0, 1; mv a1, s0; sub a2, s1, s0; li a7, 64; ecall
	add s0, s0, a0; bgtz a0, write
	li a7, 93; ecall
	.lcomm cases, 64<<20
	.balign 32
routines:
`

func calculatorSource() string {
	source := calculator
	for op, text := range instructions {
		for f := range 2 {
			from := f
			if Op(op) == FromOther {
				from ^= 1
			}
			store := fmt.Sprintf("fs%c fa0, 0(s2)", "wd"[f])
			if strings.Contains(text, " a0") {
				store = "sd a0, 0(s2)"
			}
			text := strings.NewReplacer("?", "sd"[f:f+1], "!", "ds"[f:f+1]).Replace(text)
			source += fmt.Sprintf("fl%[1]c fa0, 16(s2); fl%[1]c fa1, 24(s2); fl%[1]c fa2, 32(s2); %s; %s; ret; nop; nop\n", "wd"[from], text, store)
		}
	}
	return source
}

func TestAgreesWithQEMU(t *testing.T) {
	for _, tool := range []string{"riscv64-linux-gnu-gcc", "qemu-riscv64"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	program := filepath.Join(t.TempDir(), "calculator")
	build := exec.Command("riscv64-linux-gnu-gcc", "-nostdlib", "-static", "-o", program, "-x", "assembler", "-")
	build.Stdin = strings.NewReader(calculatorSource())
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	const rounds, cases, size = 3, 1_000_000, 5 * 8
	rng := rand.New(rand.NewPCG(5, 6))
	for range rounds {
		input := make([]byte, 0, cases*size)
		for range cases {
			op, f := Op(rng.IntN(len(instructions))), Format(rng.IntN(2))
			if rng.IntN(2) == 0 {
				op %= MulAdd + 1
			}
			a, b, c := operands(rng, op, f)
			for _, word := range [...]uint64{uint64(op)*2 + uint64(f), rng.Uint64N(5), a, b, c} {
				input = binary.LittleEndian.AppendUint64(input, word)
			}
		}
		qemu := exec.Command("qemu-riscv64", program)
		qemu.Stdin = bytes.NewReader(input)
		output, err := qemu.Output()
		if err != nil || len(output) != len(input) {
			t.Fatalf("QEMU answered %d bytes with %d: %v", len(input), len(output), err)
		}
		for at := 0; at < len(input); at += size {
			word := func(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[at+8*i:]) }
			op, f, r := Op(word(input, 0)/2), Format(word(input, 0)%2), Rounding(word(input, 1))
			a, b, c := word(input, 2), word(input, 3), word(input, 4)
			if got, flags := op.Eval(f, r, a, b, c); got != word(output, 0) || flags != Flags(word(output, 1)) {
				t.Fatalf("%s, format %d, mode %d, of %#x %#x %#x = %#x, flags %#x; QEMU has %#x, flags %#x",
					instructions[op], f, r, a, b, c, got, flags, word(output, 0), word(output, 1))
			}
		}
	}
}
