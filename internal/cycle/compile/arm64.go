package compile

import (
	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/arm64"
)

// armMachine writes AArch64 code.
type armMachine struct{ *emitter }

// armConstants bounds the constants that instructions hold.
const armConstants = 1 << 12

var armOperations = [...]string{cycle.Add: "ADD", cycle.Xor: "EOR", cycle.Set: "SET", cycle.Clear: "CLR"}

// An armAccess is an access whose instructions are being written.
type armAccess struct {
	armMachine
	*access
	on    *source
	zero  isa.Operand // the register that carries the dependency
	width int         // of the registers that hold its values
}

func (m armMachine) access(target *access, on *source) (value isa.Operand) {
	a := &armAccess{armMachine: m, access: target, on: on, width: 4}
	if m.size(target) == 8 {
		a.width = 8
	}
	if on != nil {
		a.zero = m.fresh(int(on.value.Reg.Size))
	}
	switch {
	case a.update() != nil:
		return a.atomic()
	case a.Style == cycle.Exclusive:
		return a.exclusive()
	case a.dir == cycle.Read:
		return a.read()
	}
	a.write()
	return value
}

func (a *armAccess) read() (value isa.Operand) {
	a.depend()
	if a.Part.Size == 0 && a.on == nil && a.watches == nil {
		a.base(a.access)
	}
	switch value = a.typed(); a.Load {
	case cycle.Relaxed:
		a.add("LDR"+a.suffix(), value, a.indexed())
	case cycle.Acquire:
		a.add("LDAR"+a.suffix(), value, a.pointer())
	default:
		a.add("LDAPR"+a.suffix(), value, a.pointer())
	}
	return value
}

func (a *armAccess) write() {
	a.depend()
	if data := a.data(a.access); a.Store == cycle.Relaxed {
		a.add("STR"+a.suffix(), data, a.indexed())
	} else {
		a.add("STLR"+a.suffix(), data, a.pointer())
	}
}

// exclusive writes a read or a write as an exclusive pair.
func (a *armAccess) exclusive() isa.Operand {
	a.depend()
	var data isa.Operand
	if a.dir == cycle.Write && a.on.flows(cycle.Data) {
		data = a.data(a.access)
	}
	if a.base(a.access); a.on.flows(cycle.Address) {
		a.scratchRegister(scratchAddress, 8)
	}
	if a.dir == cycle.Write && !a.on.flows(cycle.Data) {
		data = a.data(a.access)
	}
	value := a.fresh(a.width)
	if a.dir == cycle.Read {
		data = value
	}
	a.pair(a.Load, a.Store, value, data, a.pointer())
	return value
}

func (a *armAccess) pair(load, store cycle.Order, value, data, address isa.Operand) {
	a.reserve(4, func(status isa.Operand) {
		a.add("LD"+orderLetters(load, cycle.Relaxed)+"XR"+a.suffix(), value, address)
		a.add("ST"+orderLetters(cycle.Relaxed, store)+"XR"+a.suffix(), status, data, address)
	}, func(status, label isa.Operand) {
		a.branchIfSet(isa.R(status.Reg.Num, max(a.Vocabulary.Size, 4)), label)
	})
}

// atomic writes the update whose read is a.
func (a *armAccess) atomic() (value isa.Operand) {
	w, u := a.next, a.update()
	if a.IsAtomic() || w.IsAtomic() || a.Load|w.Store > cycle.Acquire|cycle.Release || a.Store != cycle.Relaxed || w.Load != cycle.Relaxed || u.Blind && a.Load != cycle.Relaxed {
		a.failf("no atomic instruction has the annotations of %s", a.out)
		return value
	}
	before := len(a.code)
	a.depend()
	a.base(a.access)
	address := a.pointer
	if a.on != nil {
		computed := a.pointer()
		address = func() isa.Operand { return computed }
	}
	if u.Operation == cycle.CompareAndSwap {
		value = a.typed()
		a.add("MOV", value, a.operandFor(a.expected()))
	} else if !u.Blind {
		value = a.fresh(a.width)
	}
	unloaded := len(a.code)
	data := a.data(w)

	switch ending := orderLetters(a.Load, w.Store) + a.suffix(); {
	case u.Operation == cycle.Reserve:
		if len(a.code) > unloaded {
			a.hoistLast(before)
		}
		a.pair(a.Load, w.Store, value, data, address())
	case u.Operation == cycle.CompareAndSwap:
		a.add("CAS"+ending, value, data, address())
	case u.Operation == cycle.Swap:
		a.add("SWP"+ending, data, value, address())
	case u.Blind:
		a.add("ST"+armOperations[u.Operation]+ending, data, address())
	default:
		a.add("LD"+armOperations[u.Operation]+ending, data, value, address())
	}
	return value
}

func orderLetters(load, store cycle.Order) string {
	return [...]string{"", "A", "L", "AL"}[load|store]
}

func (a *armAccess) suffix() string { return [9]string{1: "B", 2: "H"}[a.size(a.access)] }

// depend computes the zero that carries an address dependency, if there is one.
func (a *armAccess) depend() {
	if a.on.flows(cycle.Address) {
		a.cancel(a.zero, a.on)
		a.inserted(a.access)
	}
}

// cancel sets a register to zero, in a way that depends on a read.
func (m armMachine) cancel(zero isa.Operand, on *source) {
	none := isa.R(arm64.ZR, int(zero.Reg.Size))
	switch {
	case on.Select:
		m.add("CMP", on.value, on.value)
		m.add("CSEL", zero, none, none, isa.Word("EQ"))
	case m.RealDependencies:
		m.add("AND", zero, on.value, isa.Imm(maskBit))
	default:
		m.add("EOR", zero, on.value, on.value)
	}
}

// data returns a register with the operand of the write w.
func (a *armAccess) data(w *access) isa.Operand {
	if a.on.flows(cycle.Data) {
		addend, sum := isa.Imm(w.operand), isa.R(a.zero.Reg.Num, a.width)
		if w.Size != 0 {
			addend = a.load(w.operand)
		}
		a.cancel(a.zero, a.on)
		a.add("ADD", sum, sum, addend)
		return sum
	}
	return a.load(w.operand)
}

// load returns a register that holds a constant.
func (a *armAccess) load(value int64) isa.Operand {
	operand := a.operandFor(value)
	if operand.Kind == isa.Register {
		return operand
	}
	reg := a.typed()
	a.add("MOV", reg, operand)
	return reg
}

// operandFor returns a constant, or a register that starts with it.
func (a *armAccess) operandFor(value int64) isa.Operand {
	if a.startsInRegister(value, armConstants) {
		return a.declareType(a.constant(value, a.width))
	}
	return isa.Imm(value)
}

// typed returns a fresh register for a value of the access.
func (a *armAccess) typed() isa.Operand { return a.declareType(a.fresh(a.width)) }

// declareType gives a register its type, if a is of a part or is a local observer.
func (a *armAccess) declareType(reg isa.Operand) isa.Operand {
	if a.Part.Size != 0 || a.watches != nil && a.Observers == Local {
		a.declare(a.register(reg)).Type.Name = [...]string{4: "uint32_t", 8: "uint64_t"}[a.width]
	}
	return reg
}

// indexed returns the address of the access for an instruction that takes an
// offset or an index.
func (a *armAccess) indexed() isa.Operand {
	if !a.on.flows(cycle.Address) {
		return at(a.base(a.access), a.Offset)
	}
	address, index := at(a.base(a.access), 0), a.index()
	address.Index, address.Mod = index.Reg, index.Mod
	return address
}

// index returns the dependent register, moved to the offset of the access.
func (a *armAccess) index() isa.Operand {
	if a.Offset != 0 {
		a.add("ADD", a.zero, a.zero, isa.Imm(int64(a.Offset)))
	}
	index := a.zero
	if index.Reg.Size == 4 {
		index.Mod = isa.SXTW
	}
	return index
}

// pointer returns the address of the access for an instruction that takes
// only a base.
func (a *armAccess) pointer() isa.Operand {
	base, addend := a.base(a.access), isa.Imm(int64(a.Offset))
	if a.on.flows(cycle.Address) {
		addend = a.index()
	} else if a.Offset == 0 {
		return at(base, 0)
	}
	sum := a.scratchRegister(scratchAddress, 8)
	a.add("ADD", sum, base, addend)
	return at(sum, 0)
}

func (m armMachine) branch(on *source) {
	reg := on.value
	if on.Select {
		reg = m.fresh(int(reg.Reg.Size))
		m.cancel(reg, on)
	}
	label := m.newLabel("LC")
	m.branchIfSet(reg, label)
	m.place(label)
}

func (m armMachine) branchIfSet(reg, label isa.Operand) { m.add("CBNZ", reg, label) }
