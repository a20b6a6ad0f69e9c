package ir

import "github.com/concord-verify/concord/internal/sem"

// A node is a value that no operation need hold yet. Waiting lets it become
// part of the operation that uses it: an offset, a comparison, an extension.
type node struct {
	form form
	reg  Reg
	fn   sem.Op
	word bool
	a, b sem.Value
	n    int64
}

type form uint8

const (
	constant form = iota // n
	held                 // in reg
	nearPC               // pc + n
	applied              // fn(a, b)
)

func (l *lowering) add(n node) sem.Value {
	l.nodes = append(l.nodes, n)
	return sem.Value(len(l.nodes) - 1)
}

func (l *lowering) Const(n int64) sem.Value { return l.add(node{n: n}) }

func (l *lowering) Code(_ string, offset int64) sem.Value {
	return l.add(node{form: nearPC, n: offset})
}

func (l *lowering) Reg(r sem.Reg) sem.Value {
	if r == 0 {
		return l.Const(0)
	}
	return l.add(node{form: held, reg: Reg(r)})
}

func (l *lowering) is(v sem.Value, n int64) bool {
	return l.nodes[v].form == constant && l.nodes[v].n == n
}

func (l *lowering) Apply(fn sem.Op, a, b sem.Value) sem.Value {
	x, y := l.nodes[a], l.nodes[b]
	switch {
	case fn == sem.First, fn == sem.SignExtend && y.n == 4 && l.isWord(a):
		return a
	case fn == sem.Second, fn == sem.Add && l.is(a, 0):
		return b
	case x.form == constant && y.form == constant:
		return l.Const(fn.Eval(x.n, y.n))
	case l.is(b, 0) && (fn == sem.Add || fn == sem.Or || fn == sem.Xor || fn == sem.ShiftLeft || fn == sem.ShiftSigned):
		return a
	case fn == sem.And && l.is(a, 0), fn == sem.Xor && x == y:
		return l.Const(0)
	}
	return l.add(node{form: applied, fn: fn, a: a, b: b})
}

// ApplyWord implements sem.WordMachine.
func (l *lowering) ApplyWord(fn sem.Op, a, b sem.Value) sem.Value {
	if x, y := l.nodes[a], l.nodes[b]; x.form == constant && y.form == constant {
		return l.Const(fn.EvalWord(x.n, y.n))
	}
	return l.add(node{form: applied, fn: fn, word: true, a: a, b: b})
}

// isWord reports whether a value is known to be four bytes extended with their sign.
func (l *lowering) isWord(v sem.Value) bool {
	switch n := l.nodes[v]; n.form {
	case constant:
		return n.n == int64(int32(n.n))
	case held:
		return l.isa.XLEN == 32 && n.reg < 32
	case applied:
		return n.word || n.fn == sem.SignExtend && l.nodes[n.b].n <= 4 || n.fn == sem.ZeroExtend && l.nodes[n.b].n < 4
	}
	return l.isa.XLEN == 32 // engines extend addresses themselves
}

// into emits what puts a value in a register.
func (l *lowering) into(dst Reg, v sem.Value) {
	switch n := l.nodes[v]; n.form {
	case constant:
		l.emit(Op{Kind: Compute, Fn: sem.Add, Dst: dst, Imm: n.n})
	case nearPC:
		l.emit(Op{Kind: Address, Dst: dst, Imm: n.n})
	case held:
		l.emit(Op{Kind: Compute, Fn: sem.Add, Dst: dst, A: n.reg})
	case applied:
		op := Op{Kind: Compute, Fn: n.fn, Word: n.word, Dst: dst, A: l.held(n.a)}
		if b := l.nodes[n.b]; b.form == constant {
			op.Imm = b.n
		} else {
			op.B = l.held(n.b)
		}
		l.emit(op)
	}
}

// held returns a register that holds a value.
func (l *lowering) held(v sem.Value) Reg {
	if l.is(v, 0) {
		return 0
	}
	if l.nodes[v].form != held {
		temp := l.temp()
		l.into(temp, v)
		l.nodes[v] = node{form: held, reg: temp}
	}
	return l.nodes[v].reg
}

// split returns a value as a register plus an offset.
func (l *lowering) split(v sem.Value) (Reg, int64) {
	n := l.nodes[v]
	switch {
	case n.form == constant:
		return 0, n.n
	case n.form == applied && n.fn == sem.Add && !n.word && l.nodes[n.b].form == constant:
		return l.held(n.a), l.nodes[n.b].n
	}
	return l.held(v), 0
}

func (l *lowering) temp() Reg {
	l.temps++
	return Temp + l.temps - 1
}
