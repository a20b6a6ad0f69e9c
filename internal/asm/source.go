package asm

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

// Source returns the unit for the GNU and LLVM assemblers, after the C
// preprocessor. The unit must have been assembled without an error.
func (u *Unit) Source() string {
	var b strings.Builder
	name := func(l Label) string { return fmt.Sprint("L", l) }
	used := make([]bool, u.labels+1)
	for _, it := range u.items {
		used[it.label] = used[it.label] || it.kind != mark
		if it.kind == distance {
			used[it.n] = true
		}
	}
	for _, it := range u.items {
		switch it.kind {
		case instruction:
			u.writeInstruction(&b, it, name(it.label))
		case mark:
			if used[it.label] {
				fmt.Fprintf(&b, "%s:\n", name(it.label))
			}
		case data:
			writeData(&b, it.text)
		case distance:
			fmt.Fprintf(&b, "\t.quad %s-%s\n", name(it.label), name(Label(it.n)))
		case alignment:
			fmt.Fprintf(&b, "\t.p2align %d\n", bits.TrailingZeros32(uint32(it.n)))
		case comment:
			fmt.Fprintf(&b, "/* %s */\n", strings.ReplaceAll(it.text, "*", "?"))
		}
	}
	return b.String()
}

func (u *Unit) writeInstruction(b *strings.Builder, it item, target string) {
	in := it.instr
	if it.label != 0 {
		in = in.Clone()
		in.Find(isa.Target).Name = target
	}
	text := u.set.Format(in, isa.GNU)
	if in.Form.Needs == "" {
		fmt.Fprintf(b, "\t%s\n", text)
		return
	}
	// As bytes, it needs no flag and no recent assembler.
	code, _ := in.Append(nil)
	fmt.Fprintf(b, "\t.byte %s /* %s */\n", strings.ReplaceAll(fmt.Sprintf("% #x", code), " ", ","), text)
}

// writeData writes bytes as strings in which nothing is special to the
// preprocessor or to any assembler.
func writeData(b *strings.Builder, bytes string) {
	for bytes != "" {
		n := min(len(bytes), 48)
		b.WriteString("\t.ascii \"")
		for _, c := range []byte(bytes[:n]) {
			if c >= ' ' && c <= '~' && !strings.ContainsRune(`"\?`, rune(c)) {
				b.WriteByte(c)
			} else {
				fmt.Fprintf(b, `\%03o`, c)
			}
		}
		b.WriteString("\"\n")
		bytes = bytes[n:]
	}
}
