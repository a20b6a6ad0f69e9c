package x86

import (
	"fmt"
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// A size holds the slots of the forms that work on one operand size.
type size struct {
	bytes        int
	wide         uint32 // the opcode's lowest bit: set for all but bytes
	reg, rm, imm *isa.Slot
}

var (
	sizes = [...]*size{1: newSize(1), 2: newSize(2), 4: newSize(4), 8: newSize(8)}

	mem    = &isa.Slot{Syntax: "mem", Accepts: isa.OfKind(isa.Memory)}
	target = &isa.Slot{Syntax: "label", Accepts: isa.OfKind(isa.Target)}
	simm8  = immediate(-1<<7, 1<<7-1)
	uimm8  = immediate(0, 1<<8-1)
	imm64  = &isa.Slot{Syntax: "$imm64", Accepts: isa.OfKind(isa.Immediate)}
	cl     = &isa.Slot{Syntax: "%cl", Accepts: func(o *isa.Operand) bool { return *o == isa.R(CX, 1) }}
)

func newSize(bytes int) *size {
	isRegister := func(o *isa.Operand) bool { return o.Kind == isa.Register && int(o.Reg.Size) == bytes }
	s := &size{
		bytes: bytes, wide: uint32(min(bytes-1, 1)),
		reg: &isa.Slot{Syntax: fmt.Sprint("%r", 8*bytes), Accepts: isRegister},
		rm: &isa.Slot{Syntax: fmt.Sprint("r/m", 8*bytes),
			Accepts: func(o *isa.Operand) bool { return isRegister(o) || o.Kind == isa.Memory }},
		imm: immediate(-1<<31, 1<<31-1),
	}
	if bytes < 8 {
		s.imm = immediate(-1<<(8*bytes-1), 1<<(8*bytes)-1)
	}
	return s
}

func immediate(low, high int64) *isa.Slot {
	return &isa.Slot{Syntax: fmt.Sprintf("$%d..%d", low, high), Accepts: isa.OfKind(isa.Immediate),
		Bits: func(o *isa.Operand) (uint32, bool) { return 0, o.Value >= low && o.Value <= high }}
}

// rows adds the forms of one operand size to a table.
type rows struct {
	*isa.Table
	*size
}

// add adds a form whose mnemonic takes the size's suffix.
func (r rows) add(operation string, e encoding, m meaning, slots ...*isa.Slot) *isa.Form {
	e.size = r.bytes
	return r.Add(Sized(operation, r.bytes), e, slots...).Access(r.bytes).Means(m.sized(r.bytes, e.mode()))
}

// mode returns what the prefix makes of the form's accesses.
func (e encoding) mode() sem.Mode {
	if e.prefix == lock {
		return sem.Atomic
	}
	return 0
}

// lockable adds a form whose last operand is r/m, and its twin with a lock prefix.
func (r rows) lockable(operation string, e encoding, m meaning, source *isa.Slot, implicit ...uint8) {
	plain, locked := []*isa.Slot{source, r.rm}, []*isa.Slot{source, mem}
	if source == nil {
		plain, locked = plain[1:], locked[1:]
	}
	r.add(operation, e, m, plain...).Uses(implicit...)
	e.prefix = lock
	r.add("lock "+operation, e, m, locked...).Uses(implicit...)
}

var table = sync.OnceValue(func() *isa.Table {
	t := new(isa.Table)
	for _, s := range sizes {
		if s == nil {
			continue
		}
		r := rows{t, s}
		r.addMoves()
		r.addArithmetic()
		r.addExchanges()
		if s.bytes > 1 {
			r.addWordForms()
		}
	}
	addControl(t)
	addOrdering(t)
	return t
})

func (r rows) addMoves() {
	r.add("mov", encoding{opcode: 0x88 | r.wide, layout: regRM}, move, r.reg, r.rm)
	r.add("mov", encoding{opcode: 0x8a | r.wide, layout: rmReg}, move, mem, r.reg)
	if r.bytes < 8 {
		r.add("mov", encoding{opcode: 0xb0 | r.wide<<3, layout: inOpcode, imm: r.bytes}, move, r.imm, r.reg)
	}
	r.add("mov", encoding{opcode: 0xc6 | r.wide, layout: digitRM, imm: min(r.bytes, 4)}, move, r.imm, r.rm)
	if r.bytes == 8 {
		r.add("mov", encoding{opcode: 0xb8, layout: inOpcode, imm: 8}, move, imm64, r.reg)
		r.add("movsl", encoding{opcode: 0x63, layout: rmReg}, extend(sem.M.Signed, 4), sizes[4].rm, r.reg).Access(4)
	}
	if r.bytes >= 4 {
		r.add("movnti", encoding{opcode: 0x0fc3, layout: regRM}, moveNonTemporal, r.reg, mem)
	}
	for from := 1; from < min(r.bytes, 4); from *= 2 {
		source := sizes[from]
		r.add(Sized("movz", from), encoding{opcode: 0x0fb6 | source.wide, layout: rmReg}, extend(sem.M.Low, from), source.rm, r.reg).Access(from)
		r.add(Sized("movs", from), encoding{opcode: 0x0fbe | source.wide, layout: rmReg}, extend(sem.M.Signed, from), source.rm, r.reg).Access(from)
	}
}

func (r rows) addArithmetic() {
	for i, row := range []struct {
		name    string
		meaning meaning
	}{
		{"add", into(plus)}, {"or", into(logic(sem.Or))}, {"adc", into(plusCarry)}, {"sbb", into(minusBorrow)},
		{"and", into(logic(sem.And))}, {"sub", into(minus)}, {"xor", into(logic(sem.Xor))}, {"cmp", flagsOf(minus)},
	} {
		digit := uint8(i)
		add := func(e encoding, source *isa.Slot) {
			if row.name == "cmp" {
				r.add(row.name, e, row.meaning, source, r.rm)
			} else {
				r.lockable(row.name, e, row.meaning, source)
			}
		}
		if r.bytes > 1 {
			add(encoding{opcode: 0x83, layout: digitRM, digit: digit, imm: 1}, simm8)
		}
		add(encoding{opcode: 0x80 | r.wide, layout: digitRM, digit: digit, imm: min(r.bytes, 4)}, r.imm)
		add(encoding{opcode: uint32(digit)<<3 | r.wide, layout: regRM}, r.reg)
		r.add(row.name, encoding{opcode: uint32(digit)<<3 | 2 | r.wide, layout: rmReg}, row.meaning, mem, r.reg)
	}
	test := flagsOf(logic(sem.And))
	r.add("test", encoding{opcode: 0xf6 | r.wide, layout: digitRM, imm: min(r.bytes, 4)}, test, r.imm, r.rm)
	r.add("test", encoding{opcode: 0x84 | r.wide, layout: regRM}, test, r.reg, r.rm)
	r.lockable("inc", encoding{opcode: 0xfe | r.wide, layout: digitRM, digit: 0}, into(keepingCarry(plus)), nil)
	r.lockable("dec", encoding{opcode: 0xfe | r.wide, layout: digitRM, digit: 1}, into(keepingCarry(minus)), nil)
	r.lockable("not", encoding{opcode: 0xf6 | r.wide, layout: digitRM, digit: 2}, into(inversion), nil)
	r.lockable("neg", encoding{opcode: 0xf6 | r.wide, layout: digitRM, digit: 3}, into(negation), nil)
	shifts := func(name string, digit uint8, op sem.Op) {
		r.add(name, encoding{opcode: 0xc0 | r.wide, layout: digitRM, digit: digit, imm: 1}, into(shift(op)), uimm8, r.rm)
		r.add(name, encoding{opcode: 0xd2 | r.wide, layout: digitRM, digit: digit}, into(shift(op)), cl, r.rm)
	}
	shifts("shl", 4, sem.ShiftLeft)
	shifts("shr", 5, sem.ShiftRight)
	shifts("sar", 7, sem.ShiftSigned)
}

func (r rows) addExchanges() {
	r.lockable("xchg", encoding{opcode: 0x86 | r.wide, layout: regRM}, exchange, r.reg)
	r.lockable("xadd", encoding{opcode: 0x0fc0 | r.wide, layout: regRM}, exchangeAndAdd, r.reg)
	r.lockable("cmpxchg", encoding{opcode: 0x0fb0 | r.wide, layout: regRM}, compareExchange(1), r.reg, AX)

	// Litmus files also put the memory operand first.
	for prefix, name := range []string{0: "", 1: "lock "} {
		prefix := uint8(prefix) * lock
		r.add(name+"xchg", encoding{prefix: prefix, opcode: 0x86 | r.wide, layout: rmReg}, exchange, mem, r.reg)
		r.add(name+"cmpxchg", encoding{prefix: prefix, opcode: 0x0fb0 | r.wide, layout: rmReg}, compareExchange(0), mem, r.reg).Uses(AX)
	}
}

// addWordForms adds the operations that bytes do not have.
func (r rows) addWordForms() {
	r.add("lea", encoding{opcode: 0x8d, layout: rmReg}, func(c core) { c.set(1, c.address) }, mem, r.reg).Access(0)
	r.add("imul", encoding{opcode: 0x0faf, layout: rmReg}, into(product), r.rm, r.reg)
	bit := func(name string, digit uint8, op sem.Op) {
		r.lockable(name, encoding{opcode: 0x0fba, layout: digitRM, digit: digit, imm: 1}, into(changeBit(op)), uimm8)
	}
	bit("bts", 5, sem.Or)
	bit("btr", 6, sem.AndNot)
	bit("btc", 7, sem.Xor)
	for code, name := range conditions {
		moveIf := func(c core) { c.set(1, c.Select(c.holds(code), c.get(0), c.get(1))) }
		r.add("cmov"+name, encoding{opcode: 0x0f40 | uint32(code), layout: rmReg}, moveIf, r.rm, r.reg)
	}
	if r.bytes < 8 {
		r.add("nop", encoding{opcode: 0x0f1f, layout: digitRM}, func(core) {}, r.rm).Access(0)
	}
}

// addControl adds jumps with no control dependency, which x86 has no use for.
func addControl(t *isa.Table) {
	quad := sizes[8]
	plain := func(m meaning) isa.Meaning { return m.sized(1, 0) }
	t.Add("jmp", encoding{opcode: 0xe9}, target).Means(plain(func(c core) { c.Goto(c.get(0)) }))
	for code, name := range conditions {
		t.Add("j"+name, encoding{opcode: 0x0f80 | uint32(code)}, target).
			Means(plain(func(c core) { c.Jump(c.holds(code), c.get(0)) }))
		t.Add("set"+name, encoding{opcode: 0x0f90 | uint32(code), layout: digitRM}, sizes[1].rm).Access(1).
			Means(plain(func(c core) { c.set(0, c.holds(code)) }))
	}
	// A test cannot hold a call, so this always ends the thread.
	t.Add("ret", encoding{opcode: 0xc3}).With(isa.Returns).Uses(SP).Means(plain(func(c core) { c.Return(c.Const(0)) }))
	t.Add("nop", encoding{opcode: 0x90}).Means(isa.Nothing)
	t.Add("pause", encoding{prefix: 0xf3, opcode: 0x90}).Means(isa.Nothing)
	t.Add("endbr64", encoding{prefix: 0xf3, opcode: 0x0f1efa}).Means(isa.Nothing)

	t.Add("jmpq", encoding{opcode: 0xff, layout: digitRM, digit: 4}, quad.reg).With(isa.System)
	t.Add("callq", encoding{opcode: 0xff, layout: digitRM, digit: 2}, quad.reg).With(isa.System)
	t.Add("call", encoding{opcode: 0xe8}, target).With(isa.System)
	t.Add("pushq", encoding{opcode: 0x50, layout: inOpcode}, quad.reg).With(isa.System)
	t.Add("popq", encoding{opcode: 0x58, layout: inOpcode}, quad.reg).With(isa.System)
	t.Add("leaq", encoding{opcode: 0x8d, layout: rmReg, size: 8}, target, quad.reg).With(isa.System)
	t.Add("divq", encoding{opcode: 0xf7, layout: digitRM, digit: 6, size: 8}, quad.reg).With(isa.System)
	t.Add("rdtsc", encoding{opcode: 0x0f31}).With(isa.System)
	t.Add("syscall", encoding{opcode: 0x0f05}).With(isa.System)
}

func addOrdering(t *isa.Table) {
	flushes := isa.Fences("CLFLUSH")
	t.Add("lfence", encoding{opcode: 0x0faee8}).Means(isa.Fences("LFENCE"))
	t.Add("mfence", encoding{opcode: 0x0faef0}).Means(isa.Fences("MFENCE"))
	t.Add("sfence", encoding{opcode: 0x0faef8}).Means(isa.Fences("SFENCE"))
	t.Add("clflush", encoding{opcode: 0x0fae, layout: digitRM, digit: 7}, mem).Means(flushes)
	t.Add("clflushopt", encoding{prefix: 0x66, opcode: 0x0fae, layout: digitRM, digit: 7}, mem).Need("CLFLUSHOPT").Means(flushes)
	t.Add("clwb", encoding{prefix: 0x66, opcode: 0x0fae, layout: digitRM, digit: 6}, mem).Need("CLWB").Means(flushes)
	t.Add("prefetcht0", encoding{opcode: 0x0f18, layout: digitRM, digit: 1}, mem).Means(isa.Nothing)
	t.Add("prefetchw", encoding{opcode: 0x0f0d, layout: digitRM, digit: 1}, mem).Means(isa.Nothing)
	for i, name := range []string{"", "lock "} {
		e, m := encoding{prefix: uint8(i) * lock, opcode: 0x0fc7, layout: digitRM, digit: 1}, meaning(compareExchangePair)
		t.Add(name+"cmpxchg8b", e, mem).Access(8).Uses(AX, BX, CX, DX).Means(m.sized(4, e.mode()))
		e.size = 8
		t.Add(name+"cmpxchg16b", e, mem).Access(16).Uses(AX, BX, CX, DX).Need("CMPXCHG16B").Means(m.sized(8, e.mode()))
	}
}
