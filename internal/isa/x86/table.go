package x86

import (
	"fmt"
	"sync"

	"github.com/concord-verify/concord/internal/isa"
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
func (r rows) add(operation string, e encoding, slots ...*isa.Slot) *isa.Form {
	e.size = r.bytes
	return r.Add(Sized(operation, r.bytes), e, slots...).Access(r.bytes)
}

// lockable adds a form whose last operand is r/m, and its twin with a lock prefix.
func (r rows) lockable(operation string, e encoding, source *isa.Slot, implicit ...uint8) {
	plain, locked := []*isa.Slot{source, r.rm}, []*isa.Slot{source, mem}
	if source == nil {
		plain, locked = plain[1:], locked[1:]
	}
	r.add(operation, e, plain...).Uses(implicit...)
	e.prefix = lock
	r.add("lock "+operation, e, locked...).Uses(implicit...)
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
	r.add("mov", encoding{opcode: 0x88 | r.wide, layout: regRM}, r.reg, r.rm)
	r.add("mov", encoding{opcode: 0x8a | r.wide, layout: rmReg}, mem, r.reg)
	if r.bytes < 8 {
		r.add("mov", encoding{opcode: 0xb0 | r.wide<<3, layout: inOpcode, imm: r.bytes}, r.imm, r.reg)
	}
	r.add("mov", encoding{opcode: 0xc6 | r.wide, layout: digitRM, imm: min(r.bytes, 4)}, r.imm, r.rm)
	if r.bytes == 8 {
		r.add("mov", encoding{opcode: 0xb8, layout: inOpcode, imm: 8}, imm64, r.reg)
		r.add("movsl", encoding{opcode: 0x63, layout: rmReg}, sizes[4].rm, r.reg).Access(4)
	}
	if r.bytes >= 4 {
		r.add("movnti", encoding{opcode: 0x0fc3, layout: regRM}, r.reg, mem)
	}
	for from := 1; from < min(r.bytes, 4); from *= 2 {
		source := sizes[from]
		r.add(Sized("movz", from), encoding{opcode: 0x0fb6 | source.wide, layout: rmReg}, source.rm, r.reg).Access(from)
		r.add(Sized("movs", from), encoding{opcode: 0x0fbe | source.wide, layout: rmReg}, source.rm, r.reg).Access(from)
	}
}

func (r rows) addArithmetic() {
	for i, name := range []string{"add", "or", "adc", "sbb", "and", "sub", "xor", "cmp"} {
		digit := uint8(i)
		add := func(e encoding, source *isa.Slot) {
			if name == "cmp" {
				r.add(name, e, source, r.rm)
			} else {
				r.lockable(name, e, source)
			}
		}
		if r.bytes > 1 {
			add(encoding{opcode: 0x83, layout: digitRM, digit: digit, imm: 1}, simm8)
		}
		add(encoding{opcode: 0x80 | r.wide, layout: digitRM, digit: digit, imm: min(r.bytes, 4)}, r.imm)
		add(encoding{opcode: uint32(digit)<<3 | r.wide, layout: regRM}, r.reg)
		r.add(name, encoding{opcode: uint32(digit)<<3 | 2 | r.wide, layout: rmReg}, mem, r.reg)
	}
	r.add("test", encoding{opcode: 0xf6 | r.wide, layout: digitRM, imm: min(r.bytes, 4)}, r.imm, r.rm)
	r.add("test", encoding{opcode: 0x84 | r.wide, layout: regRM}, r.reg, r.rm)
	r.lockable("inc", encoding{opcode: 0xfe | r.wide, layout: digitRM, digit: 0}, nil)
	r.lockable("dec", encoding{opcode: 0xfe | r.wide, layout: digitRM, digit: 1}, nil)
	r.lockable("not", encoding{opcode: 0xf6 | r.wide, layout: digitRM, digit: 2}, nil)
	r.lockable("neg", encoding{opcode: 0xf6 | r.wide, layout: digitRM, digit: 3}, nil)
	for digit, name := range []string{4: "shl", 5: "shr", 7: "sar"} {
		if name != "" {
			r.add(name, encoding{opcode: 0xc0 | r.wide, layout: digitRM, digit: uint8(digit), imm: 1}, uimm8, r.rm)
			r.add(name, encoding{opcode: 0xd2 | r.wide, layout: digitRM, digit: uint8(digit)}, cl, r.rm)
		}
	}
}

func (r rows) addExchanges() {
	r.lockable("xchg", encoding{opcode: 0x86 | r.wide, layout: regRM}, r.reg)
	r.lockable("xadd", encoding{opcode: 0x0fc0 | r.wide, layout: regRM}, r.reg)
	r.lockable("cmpxchg", encoding{opcode: 0x0fb0 | r.wide, layout: regRM}, r.reg, AX)

	// Litmus files also put the memory operand first.
	for prefix, name := range []string{0: "", 1: "lock "} {
		prefix := uint8(prefix) * lock
		r.add(name+"xchg", encoding{prefix: prefix, opcode: 0x86 | r.wide, layout: rmReg}, mem, r.reg)
		r.add(name+"cmpxchg", encoding{prefix: prefix, opcode: 0x0fb0 | r.wide, layout: rmReg}, mem, r.reg).Uses(AX)
	}
}

// addWordForms adds the operations that bytes do not have.
func (r rows) addWordForms() {
	r.add("lea", encoding{opcode: 0x8d, layout: rmReg}, mem, r.reg).Access(0)
	r.add("imul", encoding{opcode: 0x0faf, layout: rmReg}, r.rm, r.reg)
	for i, name := range []string{"bts", "btr", "btc"} {
		r.lockable(name, encoding{opcode: 0x0fba, layout: digitRM, digit: uint8(5 + i), imm: 1}, uimm8)
	}
	for code, name := range conditions {
		r.add("cmov"+name, encoding{opcode: 0x0f40 | uint32(code), layout: rmReg}, r.rm, r.reg)
	}
	if r.bytes < 8 {
		r.add("nop", encoding{opcode: 0x0f1f, layout: digitRM}, r.rm).Access(0)
	}
}

func addControl(t *isa.Table) {
	quad := sizes[8]
	t.Add("jmp", encoding{opcode: 0xe9}, target)
	for code, name := range conditions {
		t.Add("j"+name, encoding{opcode: 0x0f80 | uint32(code)}, target)
		t.Add("set"+name, encoding{opcode: 0x0f90 | uint32(code), layout: digitRM}, sizes[1].rm).Access(1)
	}
	t.Add("ret", encoding{opcode: 0xc3}).With(isa.Returns).Uses(SP)
	t.Add("nop", encoding{opcode: 0x90})
	t.Add("pause", encoding{prefix: 0xf3, opcode: 0x90})
	t.Add("endbr64", encoding{prefix: 0xf3, opcode: 0x0f1efa})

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
	t.Add("lfence", encoding{opcode: 0x0faee8})
	t.Add("mfence", encoding{opcode: 0x0faef0})
	t.Add("sfence", encoding{opcode: 0x0faef8})
	t.Add("clflush", encoding{opcode: 0x0fae, layout: digitRM, digit: 7}, mem)
	t.Add("clflushopt", encoding{prefix: 0x66, opcode: 0x0fae, layout: digitRM, digit: 7}, mem).Need("CLFLUSHOPT")
	t.Add("clwb", encoding{prefix: 0x66, opcode: 0x0fae, layout: digitRM, digit: 6}, mem).Need("CLWB")
	t.Add("prefetcht0", encoding{opcode: 0x0f18, layout: digitRM, digit: 1}, mem)
	t.Add("prefetchw", encoding{opcode: 0x0f0d, layout: digitRM, digit: 1}, mem)
	for i, name := range []string{"", "lock "} {
		e := encoding{prefix: uint8(i) * lock, opcode: 0x0fc7, layout: digitRM, digit: 1}
		t.Add(name+"cmpxchg8b", e, mem).Access(8).Uses(AX, BX, CX, DX)
		e.size = 8
		t.Add(name+"cmpxchg16b", e, mem).Access(16).Uses(AX, BX, CX, DX).Need("CMPXCHG16B")
	}
}
