// Package amd64 is the JIT's back end for x86-64 hosts with AVX2, BMI2 and FMA.
//
// The eleven guest registers that compilers use most stay in host registers
// throughout, so blocks jump to each other with nothing to save or load. The
// rest stay in the frame. AX and CX are scratch.
package amd64

import (
	"unsafe"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rv/jit"
	"github.com/concord-verify/concord/internal/softfloat"
)

const (
	ax, cx, dx, sp = x86.AX, x86.CX, x86.DX, x86.SP
	frameReg       = x86.BP // points among the guest's registers, so that each is within a byte's reach
	budgetReg      = x86.R15
)

// pinned holds the host register of a guest register, or 0 if it has none.
var pinned = [256]uint8{
	2: x86.R12, 8: x86.R13, 9: x86.R14, // sp, s0 and s1
	10: x86.R8, 11: x86.R9, 12: x86.R10, 13: x86.BX, 14: x86.SI, 15: x86.DI, 16: x86.R11, 17: x86.DX, // a0 to a7
}

// inDX is the guest register that multiplication and division must move aside.
const inDX ir.Reg = 17

// The uses of Shared.Scratch.
const (
	goStack    = iota // SP on entry
	stackFloor        // the stack of returns is emptied when it reaches this
	stackTop          // SP when that stack is empty
	box               // riscv.Box, and eight more bytes
)

// Sizes in bytes. stackSize is also in enter_linux_amd64.s.
const (
	stackSize  = 8 << 10
	bufferSize = 32 << 20
	mostPerRun = jit.LongestRun * 512
)

// A Backend implements jit.Backend.
type Backend struct {
	jit.Frame
	buffer        // the code that usually runs
	cold   buffer // the ways out of it
	memory []byte

	entry, leave jit.Code
	notCached    jit.Code // leaves with the tag in AX
	pinned       [256]uint8

	unit *jit.Unit
	step jit.Code // the stub that gives up the instruction in hand, once it has one
}

// New returns a back end, or nil if this host cannot run one.
func New(frame jit.Frame) *Backend {
	b := &Backend{Frame: frame, pinned: pinned}
	if b.memory = allocate(b, 2*bufferSize); b.memory == nil {
		return nil
	}
	return b
}

// base returns the value of frameReg.
func (b *Backend) base() unsafe.Pointer { return unsafe.Pointer(&b.Regs[16]) }

// field returns the operand for a part of the frame.
func (b *Backend) field(p *uint64) operand {
	return at(frameReg, int64(uintptr(unsafe.Pointer(p))-uintptr(b.base())))
}

func (b *Backend) scratch(use int) operand { return b.field(&b.Scratch[use]) }

// place returns where a guest register is.
func (b *Backend) place(r ir.Reg) operand {
	if host := b.pinned[r]; host != 0 {
		return reg(host)
	}
	return b.field(&b.Regs[r])
}

// Reset implements jit.Backend.
func (b *Backend) Reset() {
	b.buffer, b.cold = buffer{b.memory[:0:bufferSize]}, buffer{b.memory[bufferSize:bufferSize]}
	b.Scratch[box] = riscv.Box
	c := &b.cold
	eachPinned := func(op opcode) {
		for r, host := range b.pinned[:32] {
			if host != 0 {
				c.op(8, op, host, b.field(&b.Regs[r]))
			}
		}
	}

	// A return that matches the bottom of the stack is to address 0.
	bottom := c.here()
	c.constant(reg(ax), 0+1)
	b.notCached = c.here()
	c.op(8, store, ax, b.field(&b.Target))
	c.constant(reg(ax), int64(jit.NotCached))
	b.leave = c.here()
	eachPinned(store)
	c.move(sp, b.scratch(goStack))
	c.ret()

	// The caller's frame, just above SP, becomes the stack of returns. Each of
	// its entries is a host address and a guest one.
	b.entry = c.here()
	c.op(8, store, sp, b.scratch(goStack))
	c.op(8, lea, cx, at(sp, 64))
	c.op(8, store, cx, b.scratch(stackFloor))
	c.aluImm(8, add, reg(sp), stackSize-16)
	c.constant(at(sp, 0), int64(bottom))
	c.constant(at(sp, 8), 0)
	c.op(8, store, sp, b.scratch(stackTop))
	eachPinned(load)
	c.op(4, indirect, jumpTo, reg(ax))
}

// HasRoom implements jit.Backend.
func (b *Backend) HasRoom() bool { return max(len(b.code), len(b.cold.code)) < bufferSize-mostPerRun }

// Here implements jit.Backend.
func (b *Backend) Here() jit.Code { return b.here() }

// Link implements jit.Backend.
func (b *Backend) Link(site, to jit.Code) { point(site, to) }

// Leave implements jit.Backend.
func (b *Backend) Leave(exit jit.Exit) { b.leaveFrom(&b.buffer, exit) }

func (b *Backend) leaveFrom(from *buffer, exit jit.Exit) jit.Code {
	start := from.here()
	from.constant(reg(ax), int64(exit))
	from.jump(always, b.leave)
	return start
}

// Charge implements jit.Backend.
func (b *Backend) Charge(count int, spent jit.Exit) {
	b.aluImm(8, sub, reg(budgetReg), int64(count))
	b.jump(less, b.leaveFrom(&b.cold, spent))
}

// stepStub returns code that gives up the instruction in hand.
func (b *Backend) stepStub() jit.Code {
	if b.step == 0 {
		b.step = b.leaveFrom(&b.cold, b.unit.Step())
	}
	return b.step
}

func (b *Backend) giveUp(when condition) { b.jump(when, b.stepStub()) }

// Translate implements jit.Backend.
func (b *Backend) Translate(u *jit.Unit, in *ir.Instr) {
	b.unit, b.step = u, 0
	if in.Floats && u.Mode.Floats == jit.SlowFloats {
		b.giveUp(always)
		return
	}
	type skip struct {
		site  jit.Code
		after int
	}
	skips := make([]skip, 0, 2)
	for i := range in.Ops {
		switch op := &in.Ops[i]; op.Kind {
		case ir.Compute:
			b.compute(op)
		case ir.Address:
			b.constant(b.place(op.Dst), b.asRegister(u.PC+uint64(op.Imm)))
		case ir.Load:
			b.load(op)
		case ir.Store:
			b.store(op)
		case ir.Claim:
			b.claim(op)
		case ir.Branch:
			b.branch(op)
		case ir.Jump, ir.JumpTo:
			b.transfer(op, u.PC+uint64(in.Length))
		case ir.Skip:
			b.aluImm(8, cmp, b.place(op.A), 0)
			skips = append(skips, skip{b.jump(equal, b.here()), i + int(op.Imm)})
		case ir.Float:
			b.float(op)
		case ir.Unbox:
			b.needBoxed(op.A)
			b.op(4, load, ax, b.place(op.A))
			b.set(op.Dst, ax)
		}
		for _, s := range skips {
			if s.after == i {
				b.land(s.site)
			}
		}
	}
}

// asRegister returns an address as a guest register holds it.
func (b *Backend) asRegister(address uint64) int64 {
	if b.XLEN == 32 {
		return int64(int32(address))
	}
	return int64(address)
}

// target returns the host register in which to make the value of a guest one.
func (b *Backend) target(dst ir.Reg) uint8 { return max(b.pinned[dst], ax) }

// set gives a guest register the value of a host one.
func (b *Backend) set(dst ir.Reg, from uint8) {
	if to := b.place(dst); isReg(to) {
		b.move(to.Reg.Num, reg(from))
	} else {
		b.op(8, store, from, to)
	}
}

// inRegister returns a host register with the value of a guest one: its own, or else spare.
func (b *Backend) inRegister(r ir.Reg, spare uint8) uint8 {
	if host := b.pinned[r]; host != 0 {
		return host
	}
	b.move(spare, b.place(r))
	return spare
}

// Run implements jit.Backend.
func (b *Backend) Run(code jit.Code, budget int64, floats jit.Floats, frm softfloat.Rounding) (jit.Exit, int64, softfloat.Flags) {
	var control uint32
	if floats != jit.SlowFloats {
		control = controlFor(frm)
	}
	exit, budget, status := enter(b.entry, code, b.base(), budget, control)
	return exit, budget, flagsOf(status)
}
