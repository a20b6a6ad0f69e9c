package arm64

import (
	"errors"

	"github.com/concord-verify/concord/internal/isa"
)

// An accessSize is one of the four sizes of a single access.
type accessSize struct {
	log    int    // log2 of the bytes
	suffix string // what it adds to a mnemonic
	*width        // the registers that carry it
}

func (s accessSize) field() op { return op(s.log) << 30 }
func (s accessSize) span() int { return 1 << s.log }

func addAccesses(t *isa.Table) {
	for _, size := range []accessSize{{2, "", w32}, {3, "", w64}, {0, "B", w32}, {1, "H", w32}} {
		addSingles(t, size)
		addOrdered(t, size)
		addAtomics(t, size)
		if size.suffix == "" {
			addPairs(t, size)
			addOrderedPairs(t, size)
		}
	}
	hints := map[string]uint32{}
	for kind, name := range map[uint32]string{0: "PLD", 2: "PST"} {
		for level, cache := range []string{"L1", "L2", "L3"} {
			hints[name+cache+"KEEP"] = kind<<3 | uint32(level)<<1
			hints[name+cache+"STRM"] = kind<<3 | uint32(level)<<1 | 1
		}
	}
	t.Add("PRFM", op(0xf9800000), isa.Keywords("prfop", hints, 0), scaled(3))
}

func addSingles(t *isa.Table, size accessSize) {
	offset, index := scaled(size.log), indexed(size.log)
	single := func(verb, suffix string, opc op, rt *isa.Slot) {
		name, code := verb+"R"+suffix, size.field()|0x38000000|opc<<22
		t.Add(name, code|1<<24, rt, offset).Access(size.span())
		t.Add(name, code, rt, unscaled).Access(size.span())
		t.Add(name, code|0x200800, rt, index).Access(size.span())
		t.Add(name, predictable{code | 0xc00, baseIsNotData}, rt, preIndexed).Access(size.span())
		t.Add(name, predictable{code | 0x400, baseIsNotData}, rt, postIndexed).Access(size.span())
		t.Add(verb+"UR"+suffix, code, rt, unscaled).Access(size.span())
	}
	single("ST", size.suffix, 0, size.d)
	single("LD", size.suffix, 1, size.d)
	switch size.log {
	case 0, 1:
		single("LD", "S"+size.suffix, 3, w32.d)
		single("LD", "S"+size.suffix, 2, w64.d)
	case 2:
		single("LD", "SW", 2, w64.d)
	}
}

func addOrdered(t *isa.Table, size accessSize) {
	add := func(name string, code op, address *isa.Slot) *isa.Form {
		return t.Add(name+size.suffix, size.field()|code, size.d, address).Access(size.span())
	}
	add("LDAR", 0x08dffc00, baseOnly)
	add("STLR", 0x089ffc00, baseOnly)
	add("LDLAR", 0x08df7c00, baseOnly).Need(LOR)
	add("STLLR", 0x089f7c00, baseOnly).Need(LOR)
	add("LDAPR", 0x38bfc000, baseOnly).Need(LRCPC)
	add("LDAPUR", 0x19400000, unscaled).Need(LRCPC2)
	add("STLUR", 0x19000000, unscaled).Need(LRCPC2)
	add("LDXR", 0x085f7c00, baseOnly).With(isa.Exclusive)
	add("LDAXR", 0x085ffc00, baseOnly).With(isa.Exclusive)
	for release, name := range []string{"STXR", "STLXR"} {
		code := size.field() | 0x08007c00 | op(release)<<15
		t.Add(name+size.suffix, predictable{code, statusIsApart}, w32.m, size.d, baseOnly).Access(size.span()).With(isa.Exclusive)
	}
}

// orderings names the suffixes of atomics by their acquire and release bits.
var orderings = [...]struct {
	suffix           string
	acquire, release op
}{{"", 0, 0}, {"A", 1, 0}, {"L", 0, 1}, {"AL", 1, 1}}

func addAtomics(t *isa.Table, size accessSize) {
	for _, order := range orderings {
		add := func(name string, code op, slots ...*isa.Slot) {
			t.Add(name+order.suffix+size.suffix, size.field()|code, slots...).Access(size.span()).Need(LSE)
		}
		add("CAS", 0x08a07c00|order.acquire<<22|order.release<<15, size.m, size.d, baseOnly)
		code := 0x38200000 | order.acquire<<23 | order.release<<22
		add("SWP", code|8<<12, size.m, size.d, baseOnly)
		for i, name := range []string{"ADD", "CLR", "EOR", "SET", "SMAX", "SMIN", "UMAX", "UMIN"} {
			add("LD"+name, code|op(i)<<12, size.m, size.d, baseOnly)
			if order.acquire == 0 {
				add("ST"+name, code|op(i)<<12|zrD, size.m, baseOnly)
			}
		}
	}
}

func addPairs(t *isa.Table, size accessSize) {
	const load op = 1 << 22
	offset, pre, post := paired(isa.Offset, size.log), paired(isa.PreIndex, size.log), paired(isa.PostIndex, size.log)
	add := func(name string, code op, w *width, address *isa.Slot) {
		check := baseIsNotData
		if code&load != 0 {
			check = loadsTwo
		}
		t.Add(name, predictable{0x28000000 | code, check}, w.d, w.a, address).Access(2 * size.span())
	}
	pair := func(name string, code op, w *width) {
		add(name, code|2<<23, w, offset)
		add(name, code|3<<23, w, pre)
		add(name, code|1<<23, w, post)
	}
	pair("STP", size.sf, size.width)
	pair("LDP", size.sf|load, size.width)
	add("STNP", size.sf, size.width, offset)
	add("LDNP", size.sf|load, size.width, offset)
	if size.width == w32 {
		pair("LDPSW", 1<<30|load, w64)
	}
}

func addOrderedPairs(t *isa.Table, size accessSize) {
	span := 2 * size.span()
	add := func(name string, code op, check func([]isa.Operand) error, slots ...*isa.Slot) *isa.Form {
		return t.Add(name, predictable{code, check}, slots...).Access(span)
	}
	add("LDXP", size.field()|0x087f0000, loadsTwo, size.d, size.a, baseOnly).With(isa.Exclusive)
	add("LDAXP", size.field()|0x087f8000, loadsTwo, size.d, size.a, baseOnly).With(isa.Exclusive)
	add("STXP", size.field()|0x08200000, statusIsApart, w32.m, size.d, size.a, baseOnly).With(isa.Exclusive)
	add("STLXP", size.field()|0x08208000, statusIsApart, w32.m, size.d, size.a, baseOnly).With(isa.Exclusive)
	add("LDIAPP", size.field()|0x19401800, loadsTwo, size.d, size.m, baseOnly).Need(LRCPC3)
	add("LDIAPP", size.field()|0x19400800, loadsTwo, size.d, size.m, fixedOffset(isa.PostIndex, span)).Need(LRCPC3)
	add("STILP", size.field()|0x19001800, baseIsNotData, size.d, size.m, baseOnly).Need(LRCPC3)
	add("STILP", size.field()|0x19000800, baseIsNotData, size.d, size.m, fixedOffset(isa.PreIndex, -span)).Need(LRCPC3)
	if size.width == w64 {
		add("LDAP", 0xd9405800, loadsTwo, size.d, size.m, baseOnly).Need(LSCP)
		add("STLP", 0xd9005800, baseIsNotData, size.d, size.m, baseOnly).Need(LSCP)
	}
	for _, order := range orderings {
		code := size.sf>>1 | 0x08207c00 | order.acquire<<22 | order.release<<15
		add("CASP"+order.suffix, code, evenOddPairs, size.m, size.implied(), size.d, size.implied(), baseOnly).Need(LSE)
	}
}

// predictable is an opcode with a rule on its registers. Where the rule is
// broken, the architecture lets a CPU do almost anything, so no outcome
// could be held against it.
type predictable struct {
	code  op
	check func([]isa.Operand) error
}

func (p predictable) Append(code []byte, in isa.Instr) ([]byte, error) {
	if err := p.check(in.Args); err != nil {
		return code, err
	}
	return p.code.Append(code, in)
}

func baseIsNotData(args []isa.Operand) error {
	address := args[len(args)-1]
	for _, data := range args[:len(args)-1] {
		if address.Mode != isa.Offset && data.Reg.Num == address.Reg.Num {
			return errors.New("it is unpredictable to write back to a register that is also transferred")
		}
	}
	return nil
}

func loadsTwo(args []isa.Operand) error {
	if args[0].Reg.Num == args[1].Reg.Num {
		return errors.New("it is unpredictable to load one register twice")
	}
	return baseIsNotData(args)
}

func statusIsApart(args []isa.Operand) error {
	for _, other := range args[1:] {
		if other.Reg.Num == args[0].Reg.Num {
			return errors.New("it is unpredictable to use the status register for data or the address")
		}
	}
	return nil
}

func evenOddPairs(args []isa.Operand) error {
	for _, pair := range [][]isa.Operand{args[:2], args[2:4]} {
		if pair[0].Reg.Num%2 != 0 || pair[1].Reg.Num != pair[0].Reg.Num+1 {
			return errors.New("each pair must be an even register and the next")
		}
	}
	return nil
}
