package prog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// Listing returns the code up to End, and the data, as GNU assembly.
func (p *Program) Listing() string {
	var b strings.Builder
	used := p.used()
	p.writeLines(&b, p.Lines, used)
	if used[End] {
		b.WriteString("end:\n")
	}
	p.writeData(&b, used)
	return b.String()
}

// Source returns a file from which GNU as makes the same bytes as Assemble.
func (p *Program) Source() string {
	var b strings.Builder
	t, used := p.Target, p.used()
	used[End] = true
	abi := map[int]string{32: "ilp32", 64: "lp64"}[t.ISA.XLEN]
	if t.ISA.Has(riscv.E) {
		abi += "e"
	}
	// Assemblers know no more of these than a few words, which are given as numbers.
	march := t.ISA.Without(riscv.Zicntr, riscv.Zihpm, riscv.Zicond, riscv.Sstc)
	fmt.Fprintf(&b, "# riscv64-unknown-elf-gcc -march=%s -mabi=%s -nostdlib -Ttext=%#x FILE.s\n", march, abi, t.Base)
	b.WriteString("\t.option norvc\n\t.option norelax\n\t.globl _start\n_start:\n")
	p.writeLines(&b, slices.Concat(p.Lines, p.ending()), used)
	p.writeData(&b, used)
	if p.hasData(used) {
		fmt.Fprintf(&b, "\t.org data+%#x\n", t.DataSize())
	}
	return b.String()
}

func (l Label) String() string {
	if l < FirstFree {
		return [...]string{Data: "data", End: "end", MachineTrap: "mtrap", SupervisorTrap: "strap"}[l]
	}
	return fmt.Sprint("L", int(l-FirstFree))
}

func (p *Program) writeLines(b *strings.Builder, lines []Line, used []bool) {
	for _, line := range lines {
		switch {
		case line.Kind != Mark:
			fmt.Fprintf(b, "\t%s\n", p.Target.text(line))
		case !used[line.Label]:
		case line.Value != 0 && p.Target.ISA.Has(riscv.C):
			fmt.Fprintf(b, "\t.balignw %d,%#x\n%s:\n", line.Value, shortNop, line.Label)
		case line.Value > 4:
			fmt.Fprintf(b, "\t.balignl %d,%#x\n%s:\n", line.Value, nop, line.Label)
		default:
			fmt.Fprintf(b, "%s:\n", line.Label)
		}
	}
}

func (p *Program) writeData(b *strings.Builder, used []bool) {
	if !p.hasData(used) {
		return
	}
	fmt.Fprintf(b, "\t.org %#x\ndata:\n", p.Target.CodeSize)
	next := int64(0)
	for _, d := range slices.SortedFunc(slices.Values(p.Data), func(a, b Datum) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if d.Offset != next {
			fmt.Fprintf(b, "\t.org data+%#x\n", d.Offset)
		}
		fmt.Fprintf(b, "\t.8byte %#x\n", d.Value)
		next = d.Offset + 8
	}
}

func (t *Target) text(line Line) string {
	reg := riscv.RegisterNames[line.Reg]
	switch {
	case line.Kind == Gap:
		return fmt.Sprint(".skip ", line.Value)
	case line.Kind == Constant && line.Value > -10 && line.Value < 10:
		return fmt.Sprintf("li %s,%d", reg, line.Value)
	case line.Kind == Constant && line.Value >= -1<<16:
		return fmt.Sprintf("li %s,%#x", reg, line.Value)
	case line.Kind == Constant:
		return fmt.Sprintf("li %s,%#x", reg, uint64(line.Value)&(1<<t.ISA.XLEN-1))
	case line.Kind == Address && line.Value == 0:
		return fmt.Sprintf("lla %s,%s", reg, line.Label)
	case line.Kind == Address:
		return fmt.Sprintf("lla %s,%s%+#x", reg, line.Label, line.Value)
	}
	var name func(int64) string
	if line.Label != NoLabel {
		name = func(int64) string { return line.Label.String() }
	}
	text := t.ISA.Disassemble(line.Word, name)
	in, legal := t.ISA.Decode(line.Word)
	switch short := riscv.Length(line.Word) == 2; {
	case in.Form == nil:
		return text
	case short && line.Label != NoLabel:
		return fmt.Sprintf(".option rvc; %s %s; .option norvc", in.Form.Mnemonic, strings.TrimPrefix(strings.Fields(text)[1], "ra,"))
	case short:
		return fmt.Sprintf(".2byte %#04x  # %s: %s", line.Word, in.Form.Mnemonic, text)
	case !legal || !isSpelt(in, line.Word):
		return fmt.Sprintf(".4byte %#08x  # %s", line.Word, text)
	}
	return text
}

// isSpelt reports whether assemblers give a word back from its text.
func isSpelt(in isa.Instr, word uint32) bool {
	switch name := in.Form.Mnemonic; {
	case in.Form.Encoding == nil, in.Form.Needs == riscv.Zicond:
		return false
	case name == "fence.i":
		return word == uint32(in.Form.Encoding.(isa.Opcode))
	case name == "fcvt.d.s", strings.HasPrefix(name, "fcvt.d.w"): // they take no rounding
		return in.Find(isa.Keyword).Name == "rne"
	}
	return true
}
