package amd64

import (
	"math/bits"
	"unsafe"

	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/tlb"
)

// address puts A + Imm in AX.
func (b *Backend) address(c *buffer, op *ir.Op) {
	size, base := b.XLEN/8, b.place(op.A)
	if isReg(base) {
		c.op(size, lea, ax, at(base.Reg.Num, op.Imm))
	} else if c.op(size, load, ax, base); op.Imm != 0 {
		c.aluImm(size, add, reg(ax), op.Imm)
	}
}

// locate gives up unless a TLB holds the access. It returns the bytes, by an
// operand that leaves AX free. Of its work, only the fetch of ToHost lies
// between the base register and the access.
func (b *Backend) locate(op *ir.Op, tables []tlb.Table) operand {
	table, step := &tables[b.unit.Mode.Rights], b.stepStub()
	b.address(&b.buffer, op)
	if op.LogSize > 0 && (op.Use != ir.Plain || b.MisalignedTraps) {
		b.testLow(1<<op.LogSize - 1)
		b.jump(notEqual, step)
	}

	// try takes an address in AX, and gives ToHost in CX.
	try := func(c *buffer, e *tlb.Entry, byPage bool, miss func()) {
		field := func(p *uint64) operand {
			if byPage {
				return indexed(frameReg, cx, 1, b.field(p).Value)
			}
			return b.field(p)
		}
		if entryBits := bits.TrailingZeros(uint(unsafe.Sizeof(*e))); byPage {
			c.rotateRight(4, cx, reg(ax), int64(tlb.PageBits-entryBits))
			c.aluImm(4, and, reg(cx), (tlb.Entries-1)<<entryBits)
		}
		c.alu(8, sub, ax, field(&e.Start))
		c.alu(8, cmp, ax, field(&e.Limit[op.LogSize]))
		miss()
		c.move(cx, field(&e.ToHost))
	}
	if b.unit.Mode.Paged {
		try(&b.buffer, &table.Pages[0], true, func() { b.jump(notBelow, step) })
	} else {
		try(&b.buffer, &table.Window, false, func() { b.jump(notBelow, b.cold.here()) })
		b.address(&b.cold, op)
		try(&b.cold, &table.Pages[0], true, func() { b.cold.jump(notBelow, step) })
		b.cold.jump(always, b.here())
	}

	switch base := b.place(op.A); {
	case b.XLEN == 32:
		b.address(&b.buffer, op)
		b.alu(8, add, cx, reg(ax))
		return at(cx, 0)
	case isReg(base):
		return indexed(cx, base.Reg.Num, 1, op.Imm)
	default:
		b.alu(8, add, cx, base)
		return at(cx, op.Imm)
	}
}

func (b *Backend) load(op *ir.Op) {
	tables := b.Loads
	if op.Use == ir.Modifying {
		tables = b.Stores
	}
	from, to := b.locate(op, tables), b.target(op.Dst)
	if op.Use == ir.Reserving {
		b.reservation(op)
		b.op(8, store, ax, b.field(b.Reserved))
	}
	if b.extend(to, from, 1<<op.LogSize, op.Fill); op.Fill == ir.Ones {
		b.alu(8, or, to, b.scratch(box))
	}
	b.set(op.Dst, to)
}

func (b *Backend) store(op *ir.Op) {
	to, code := b.locate(op, b.Stores), store
	if op.LogSize == 0 {
		code = storeByte
	}
	b.op(1<<op.LogSize, code, b.inRegister(op.B, ax), to)
}

// reservation puts in AX what Frame.Reserved would be for an access.
func (b *Backend) reservation(op *ir.Op) {
	b.address(&b.buffer, op)
	b.aluImm(8, add, reg(ax), 1)
}

func (b *Backend) claim(op *ir.Op) {
	b.locate(op, b.Stores)
	b.reservation(op)
	b.alu(8, cmp, ax, b.field(b.Reserved))
	b.op(4, setIf+opcode(equal), 0, reg(ax))
	b.op(4, zeroedByte, ax, reg(ax))
	b.set(op.Dst, ax)
	b.constant(b.field(b.Reserved), 0)
}
