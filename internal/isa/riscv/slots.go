package riscv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
)

var (
	rd  = register("rd", unsigned("11=4:0"), 0)
	rs1 = register("rs1", unsigned("19=4:0"), 0)
	rs2 = register("rs2", unsigned("24=4:0"), 0)
	fd  = register("fd", unsigned("11=4:0"), F0)
	fs1 = register("fs1", unsigned("19=4:0"), F0)
	fs2 = register("fs2", unsigned("24=4:0"), F0)
	fs3 = register("fs3", unsigned("31=4:0"), F0)

	imm12  = immediate("imm12", signed("31=11:0"))
	imm20  = immediate("imm20", unsigned("31=19:0"))
	imm5   = immediate("0..31", unsigned("19=4:0"))
	shamt5 = immediate("0..31", unsigned("24=4:0"))
	shamt6 = immediate("0..63", unsigned("25=5:0"))
	imm64  = &isa.Slot{Syntax: "imm", Accepts: isa.OfKind(isa.Immediate)}
	csr    = immediate("csr", unsigned("31=11:0"))

	loadAddress     = address("imm12(rs1)", signed("31=11:0"), rs1)
	storeAddress    = address("imm12(rs1)", signed("31=11:5 11=4:0"), rs1)
	atomicAddress   = address("(rs1)", field{}, rs1)
	prefetchAddress = address("32*imm7(rs1)", signed("31=11:5"), rs1)

	branchTarget = target("label within 4 KiB", signed("31=12|10:5 11=4:1|11"))
	jumpTarget   = target("label within 1 MiB", signed("31=20|10:1|11|19:12"))
	farTarget    = &isa.Slot{Syntax: "label", Accepts: isa.OfKind(isa.Target)}

	predecessors = keyword("iorw", unsigned("27=3:0"), accessSets)
	successors   = keyword("iorw", unsigned("23=3:0"), accessSets)
	rounding     = keyword("rm", unsigned("14=2:0"), roundings)
)

// Keywords, by their bits. A dash has no name.
var (
	accessSets = strings.Fields("- w r rw o ow or orw i iw ir irw io iow ior iorw")
	roundings  = strings.Fields("rne rtz rdn rup rmm - - dyn")
)

// A field is the place of a number in an instruction word.
type field struct {
	runs []run
	sign uint8 // the number's sign bit, or 0 if it has none
}

// A run is some adjacent bits of a number.
type run struct{ inWord, inNumber, width uint8 }

// unsigned returns a field in the notation of the manual's figures. In
// "31=12|10:5", bit 12 of the number is bit 31 of the word, and bits 10 to 5 follow it.
func unsigned(layout string) (f field) {
	number := func(text string) uint8 {
		n, _ := strconv.Atoi(text)
		return uint8(n)
	}
	for group := range strings.FieldsSeq(layout) {
		top, pieces, _ := strings.Cut(group, "=")
		at := number(top) + 1
		for piece := range strings.SplitSeq(pieces, "|") {
			high, low, isRange := strings.Cut(piece, ":")
			if !isRange {
				low = high
			}
			width := number(high) - number(low) + 1
			at -= width
			f.runs = append(f.runs, run{at, number(low), width})
		}
	}
	return f
}

// signed is unsigned for a number whose first bit is its sign.
func signed(layout string) field {
	f := unsigned(layout)
	f.sign = f.runs[0].inNumber + f.runs[0].width - 1
	return f
}

// place returns the bits of a number, and whether it fits.
func (f field) place(v int64) (word uint32, fits bool) {
	for _, r := range f.runs {
		word |= uint32(v) >> r.inNumber & (1<<r.width - 1) << r.inWord
	}
	return word, f.take(word) == v
}

// take is the inverse of place.
func (f field) take(word uint32) (v int64) {
	for _, r := range f.runs {
		v |= int64(word>>r.inWord&(1<<r.width-1)) << r.inNumber
	}
	if f.sign != 0 {
		v = v << (63 - f.sign) >> (63 - f.sign)
	}
	return v
}

func (f field) mask() uint32 {
	word, _ := f.place(-1)
	return word
}

// register returns the slot of a register whose number counts from first.
func register(syntax string, f field, first uint8) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(isa.Register), Mask: f.mask(),
		Bits:   func(o *isa.Operand) (uint32, bool) { return f.place(int64(o.Reg.Num) - int64(first)) },
		Decode: func(word uint32) (isa.Operand, bool) { return X(first + uint8(f.take(word))), true }}
}

func constant(kind isa.Kind, syntax string, f field) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(kind), Mask: f.mask(),
		Bits:   func(o *isa.Operand) (uint32, bool) { return f.place(o.Value) },
		Decode: func(word uint32) (isa.Operand, bool) { return isa.Operand{Kind: kind, Value: f.take(word)}, true }}
}

func immediate(syntax string, f field) *isa.Slot { return constant(isa.Immediate, syntax, f) }
func target(syntax string, f field) *isa.Slot    { return constant(isa.Target, syntax, f) }

func address(syntax string, offset field, base *isa.Slot) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(isa.Memory), Mask: offset.mask() | base.Mask,
		Bits: func(o *isa.Operand) (uint32, bool) {
			offsetBits, offsetFits := offset.place(o.Value)
			baseBits, baseFits := base.Bits(o)
			return offsetBits | baseBits, offsetFits && baseFits
		},
		Decode: func(word uint32) (isa.Operand, bool) {
			o, ok := base.Decode(word)
			return isa.At(o.Reg.Num, offset.take(word)), ok
		}}
}

func keyword(syntax string, f field, names []string) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Mask: f.mask(),
		Accepts: func(o *isa.Operand) bool { return o.Kind == isa.Keyword && slices.Contains(names, o.Name) },
		Bits:    func(o *isa.Operand) (uint32, bool) { return f.place(int64(slices.Index(names, o.Name))) },
		Decode: func(word uint32) (isa.Operand, bool) {
			name := names[f.take(word)]
			return isa.Word(name), name != "-"
		}}
}

// nonzero returns a slot in which zero is reserved.
func nonzero(s *isa.Slot) *isa.Slot {
	slot := *s
	slot.Decode = func(word uint32) (isa.Operand, bool) {
		o, _ := s.Decode(word)
		return o, word&s.Mask != 0
	}
	return &slot
}
