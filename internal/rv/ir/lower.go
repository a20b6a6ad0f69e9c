package ir

import (
	"math/bits"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/sem"
)

// A lowering is the riscv.Core that records operations. It relies on meanings
// writing their destination last.
type lowering struct {
	sem.Machine // nil: the rest of it is for other architectures
	isa         riscv.ISA
	in          *Instr
	nodes       []node
	ops         []Op
	temps       Reg
	args        [5]isa.Operand
}

func (l *lowering) lower(word uint32) *Instr {
	l.in = &Instr{Word: word, Length: uint8(riscv.Length(word))}
	decoded, ok := l.isa.Decode(word, l.args[:]...)
	if !ok {
		l.in.Illegal, l.in.System = true, true
		return l.in
	}
	l.nodes, l.ops, l.temps = l.nodes[:0], l.ops[:0], 0
	decoded.Form.Meaning(sem.M{Machine: l}, decoded.Args)
	l.in.Ops = append(l.in.only[:0], l.ops...)
	l.in.Floats = decoded.Form.Needs == riscv.F || decoded.Form.Needs == riscv.D
	return l.in
}

func (l *lowering) emit(op Op) {
	l.in.System = l.in.System || op.Kind == CSR || op.Kind == Ask
	l.in.Jumps = l.in.Jumps || op.Kind == Jump || op.Kind == JumpTo
	l.ops = append(l.ops, op)
}

// result emits an operation and returns what it gives.
func (l *lowering) result(op Op) sem.Value {
	op.Dst = l.temp()
	l.emit(op)
	return l.add(node{form: held, reg: op.Dst})
}

// last returns the last operation, if it gives a value to a temporary.
func (l *lowering) last(gives sem.Value) *Op {
	if n := l.nodes[gives]; n.form == held && n.reg >= Temp && l.ops[len(l.ops)-1].Dst == n.reg {
		return &l.ops[len(l.ops)-1]
	}
	return nil
}

func (l *lowering) SetReg(r sem.Reg, v sem.Value) {
	if r == 0 {
		return
	}
	dst := Reg(r)
	l.in.Dest = dst
	if l.isa.XLEN == 32 && dst < riscv.F0 && !l.givesWord(v) {
		v = l.Apply(sem.SignExtend, v, l.Const(4))
	}
	v = l.extendLoad(v)
	switch op := l.last(v); {
	case op != nil:
		op.Dst = dst
	case l.in.Jumps:
		l.ops[len(l.ops)-1].Dst = dst
	default:
		l.into(dst, v)
	}
}

// givesWord reports whether a value is a result that RV32 need not extend.
func (l *lowering) givesWord(v sem.Value) bool {
	op := l.last(v)
	return op != nil && (op.Kind == CSR || op.Kind == Float || op.Kind == Load && op.LogSize < 2)
}

// extendLoad makes the load that was just emitted do a value's extension, if it can.
func (l *lowering) extendLoad(v sem.Value) sem.Value {
	n := l.nodes[v]
	if n.form != applied {
		return v
	}
	load := l.last(n.a)
	if load == nil || load.Kind != Load {
		return v
	}
	switch {
	case n.fn == sem.SignExtend && l.is(n.b, 1<<load.LogSize):
		load.Fill = Sign
	case n.fn == sem.Or && l.is(n.b, -1<<32):
		load.Fill = Ones
	case n.fn != sem.ZeroExtend:
		return v
	}
	return n.a
}

func (l *lowering) access(kind Kind, at sem.Access, use Use) Op {
	op := Op{Kind: kind, LogSize: uint8(bits.TrailingZeros(uint(at.Size))), Use: use}
	op.A, op.Imm = l.split(at.Address)
	return op
}

func (l *lowering) Load(from sem.Access) sem.Value {
	if from.Mode&sem.Exclusive != 0 {
		return l.result(l.access(Load, from, Reserving))
	}
	return l.result(l.access(Load, from, Plain))
}

func (l *lowering) Store(to sem.Access, v sem.Value) sem.Value {
	op := l.access(Store, to, Plain)
	op.B = l.held(v)
	l.emit(op)
	return l.Const(0)
}

// Update is an AMO, which always stores.
func (l *lowering) Update(at sem.Access, change func(old sem.Value) (next, cond sem.Value)) sem.Value {
	old := l.result(l.access(Load, at, Modifying))
	next, _ := change(old)
	l.Store(at, next)
	return old
}

// Reserve is left to the load.
func (l *lowering) Reserve(sem.Value, int) {}

func (l *lowering) Claim(address sem.Value, size int) sem.Value {
	return l.result(l.access(Claim, sem.Access{Address: address, Size: size}, Conditional))
}

// One hart keeps its own order, and sees changes to its code at once.
func (l *lowering) Fence(string)      {}
func (l *lowering) Control(sem.Value) {}

func (l *lowering) If(cond sem.Value, then, otherwise func()) {
	skips := func(unless Reg, arm func()) {
		at := len(l.ops)
		l.emit(Op{Kind: Skip, A: unless})
		arm()
		l.ops[at].Imm = int64(len(l.ops) - at - 1)
	}
	at := len(l.ops)
	skips(l.held(cond), then)
	l.ops[at].Imm++ // over the skip that ends the first arm
	skips(0, otherwise)
}

func (l *lowering) Jump(cond, target sem.Value) {
	switch to := l.nodes[target]; {
	case l.is(cond, 0):
	case to.form != nearPC:
		base, offset := l.split(target)
		l.emit(Op{Kind: JumpTo, Dst: Discard, A: base, Imm: offset})
	case l.is(cond, 1):
		l.emit(Op{Kind: Jump, Dst: Discard, Imm: to.n})
	default: // a comparison, itself compared with what the branch wants
		outer := l.nodes[cond]
		compare := l.nodes[outer.a]
		l.emit(Op{Kind: Branch, Fn: compare.fn, A: l.held(compare.a), B: l.held(compare.b), Want: l.is(outer.b, 1), Imm: to.n})
	}
}

func (l *lowering) Return(target sem.Value) { l.Jump(l.Const(1), target) }

func (l *lowering) Float(op riscv.FloatOp, a, b, c sem.Value) sem.Value {
	return l.result(Op{Kind: Float, Float: op, A: l.held(a), B: l.held(b), C: l.held(c)})
}

func (l *lowering) Unbox(v sem.Value) sem.Value {
	r := l.held(v)
	if n := len(l.ops); n > 0 && l.ops[n-1].Kind == Unbox && l.ops[n-1].A == r {
		return l.add(node{form: held, reg: l.ops[n-1].Dst})
	}
	return l.result(Op{Kind: Unbox, A: r})
}

func (l *lowering) CSR(use riscv.CSRUse, operand sem.Value) sem.Value {
	return l.result(Op{Kind: CSR, CSR: use, A: l.held(operand)})
}

func (l *lowering) Ask(r riscv.Request, address sem.Value) {
	l.emit(Op{Kind: Ask, Request: r, A: l.held(address)})
}
