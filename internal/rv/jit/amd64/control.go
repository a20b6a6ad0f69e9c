package amd64

import (
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/jit"
)

// Goto implements jit.Backend.
func (b *Backend) Goto(u *jit.Unit, target uint64) {
	b.unit = u
	b.direct(always, target)
}

func (b *Backend) branch(op *ir.Op) {
	when := b.compare(op, 8)
	if !op.Want {
		when ^= 1
	}
	if uint64(op.Imm)&b.Alignment != 0 {
		b.giveUp(when)
	} else {
		b.direct(when, b.unit.PC+uint64(op.Imm))
	}
}

// direct adds a jump, a branch or a call to an address that is known.
func (b *Backend) direct(when condition, target uint64) {
	u := b.unit
	target &= 1<<b.XLEN - 1
	switch known := u.Known(target); {
	case known != 0:
		b.jump(when, known)
	case u.MayLink(target):
		stub := b.cold.here()
		b.leaveFrom(&b.cold, u.Link(target, b.jump(when, stub), stub))
	default:
		c := &b.buffer
		if when < always {
			b.jump(when, b.cold.here())
			c = &b.cold
		}
		c.constant(reg(ax), int64(target+1))
		b.through(c, b.field(&b.Jumps[u.Mode.Index()][jit.JumpIndex(target)].Tag), when)
	}
}

// through jumps or calls through an entry of the jump cache, if its tag is AX.
func (b *Backend) through(c *buffer, entry operand, how condition) {
	c.alu(8, cmp, ax, entry)
	c.jump(notEqual, b.notCached)
	if entry.Value += 8; how == asACall {
		c.op(4, indirect, callTo, entry)
	} else {
		c.op(4, indirect, jumpTo, entry)
	}
}

// transfer is jal and jalr. The guest's calls and returns become the host's
// own, so that its predictor of returns serves them.
func (b *Backend) transfer(op *ir.Op, next uint64) {
	switch {
	case op.Kind == ir.Jump && uint64(op.Imm)&b.Alignment != 0:
		b.giveUp(always)
		return
	case op.Kind == ir.JumpTo && jit.IsReturn(op):
		b.predictedReturn(op)
		return
	case op.Kind == ir.JumpTo:
		b.tag(&b.buffer, op)
	}

	how := always
	if jit.IsCall(op) {
		how = asACall
		b.constant(reg(cx), b.asRegister(next))
		b.set(op.Dst, cx)
		b.alu(8, cmp, sp, b.scratch(stackFloor))
		b.jump(below, b.cold.here())
		b.cold.move(sp, b.scratch(stackTop))
		b.cold.jump(always, b.here())
		b.push(cx)
	} else if op.Dst != ir.Discard {
		b.constant(b.place(op.Dst), b.asRegister(next))
	}
	if op.Kind == ir.Jump {
		b.direct(how, b.unit.PC+uint64(op.Imm))
	} else {
		b.lookUp(&b.buffer, how)
	}
	if how == asACall {
		b.bytes(0x59) // pop CX
	}
}

// tag puts the tag of an indirect jump's target in AX.
func (b *Backend) tag(c *buffer, op *ir.Op) {
	b.address(c, op)
	if b.Alignment > 1 {
		c.testLow(2)
		c.jump(notEqual, b.stepStub())
	}
	c.aluImm(8, or, reg(ax), 1)
}

// lookUp goes to the tag in AX.
func (b *Backend) lookUp(c *buffer, how condition) {
	c.op(4, load, cx, reg(ax))
	c.aluImm(4, and, reg(cx), 2*(jit.JumpEntries-1))
	b.through(c, indexed(frameReg, cx, 8, b.field(&b.Jumps[b.unit.Mode.Index()][0].Tag).Value), how)
}

func (b *Backend) predictedReturn(op *ir.Op) {
	if b.Alignment > 1 {
		b.stepStub() // not amid the cold code below
	}
	b.alu(8, cmp, b.inRegister(op.A, ax), at(sp, 8))
	b.jump(notEqual, b.cold.here())
	b.ret()
	b.cold.move(sp, b.scratch(stackTop))
	b.tag(&b.cold, op)
	b.lookUp(&b.cold, always)
}
