package riscv

import "github.com/concord-verify/concord/internal/isa"

var (
	rd  = register("rd", 7)
	rs1 = register("rs1", 15)
	rs2 = register("rs2", 20)

	imm12  = immediate("imm12", iType)
	imm20  = immediate("imm20", func(v int64) (uint32, bool) { return uint32(v) << 12, v >= 0 && v < 1<<20 })
	shamt5 = immediate("0..31", func(v int64) (uint32, bool) { return uint32(v) << 20, v >= 0 && v < 32 })
	shamt6 = immediate("0..63", func(v int64) (uint32, bool) { return uint32(v) << 20, v >= 0 && v < 64 })
	imm64  = &isa.Slot{Syntax: "imm", Accepts: isa.OfKind(isa.Immediate)}

	loadAddress     = address("imm12(rs1)", iType)
	storeAddress    = address("imm12(rs1)", sType)
	atomicAddress   = address("(rs1)", func(v int64) (uint32, bool) { return 0, v == 0 })
	prefetchAddress = address("32*imm7(rs1)", func(v int64) (uint32, bool) {
		bits, ok := sType(v)
		return bits, ok && v%32 == 0
	})

	branchTarget = target("label within 4 KiB", bType)
	jumpTarget   = target("label within 1 MiB", jType)
	farTarget    = &isa.Slot{Syntax: "label", Accepts: isa.OfKind(isa.Target)}

	predecessors = isa.Keywords("iorw", accessSets, 24)
	successors   = isa.Keywords("iorw", accessSets, 20)
)

// accessSets maps the operands of a fence, such as "rw", to their bits.
var accessSets = func() map[string]uint32 {
	sets := map[string]uint32{}
	for bits := uint32(1); bits < 16; bits++ {
		name := ""
		for i, letter := range "iorw" {
			if bits&(8>>i) != 0 {
				name += string(letter)
			}
		}
		sets[name] = bits
	}
	return sets
}()

// A field places a number in an instruction word, if it fits.
type field func(int64) (uint32, bool)

func iType(v int64) (uint32, bool) {
	b, ok := isa.Signed(v, 12)
	return b << 20, ok
}

func sType(v int64) (uint32, bool) {
	b, ok := isa.Signed(v, 12)
	return b>>5<<25 | b&31<<7, ok
}

func bType(v int64) (uint32, bool) {
	b, ok := isa.Signed(v, 13)
	return b>>12<<31 | b>>5&63<<25 | b>>1&15<<8 | b>>11&1<<7, ok && v%2 == 0
}

func jType(v int64) (uint32, bool) {
	b, ok := isa.Signed(v, 21)
	return b>>20<<31 | b>>1&1023<<21 | b>>11&1<<20 | b>>12&255<<12, ok && v%2 == 0
}

func register(syntax string, at uint) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(isa.Register),
		Bits: func(o *isa.Operand) (uint32, bool) { return uint32(o.Reg.Num) << at, true }}
}

func immediate(syntax string, place field) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(isa.Immediate),
		Bits: func(o *isa.Operand) (uint32, bool) { return place(o.Value) }}
}

func target(syntax string, place field) *isa.Slot {
	slot := immediate(syntax, place)
	slot.Accepts = isa.OfKind(isa.Target)
	return slot
}

func address(syntax string, place field) *isa.Slot {
	return &isa.Slot{Syntax: syntax, Accepts: isa.OfKind(isa.Memory),
		Bits: func(o *isa.Operand) (uint32, bool) {
			bits, ok := place(o.Value)
			return bits | uint32(o.Reg.Num)<<15, ok
		}}
}
