package compile

import (
	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
)

// riscvMachine writes RISCV code.
type riscvMachine struct{ *emitter }

// riscvConstants bounds the constants that ori holds.
const riscvConstants = 1 << 11

var (
	riscvSizes  = [...]string{1: "b", 2: "h", 4: "w", 8: "d"}
	riscvOrders = [...]string{cycle.Acquire: ".aq", cycle.Release: ".rl", cycle.Acquire | cycle.Release: ".aqrl"}
)

func (m riscvMachine) access(a *access, on *source) (value isa.Operand) {
	if a.Size != 0 && (on != nil || a.update() != nil) {
		m.failf("%s: a dependent or atomic access to part of a location is not supported on %s", a.in, m.Arch)
		return value
	}
	var zero isa.Operand // or the data, for a data dependency
	if on != nil {
		if zero = m.fresh(8); m.RealDependencies {
			m.add("andi", zero, on.value, isa.Imm(maskBit))
		} else {
			m.add("xor", zero, on.value, on.value)
		}
	}
	data := func() isa.Operand {
		if on.flows(cycle.Data) {
			m.add("ori", zero, zero, isa.Imm(a.operand))
			return zero
		}
		return m.load(a.operand)
	}
	// address reserves a register, and returns how to compute the address.
	address := func() func() isa.Operand {
		base, sum := m.base(a), isa.Operand{}
		if !on.flows(cycle.Address) {
			return func() isa.Operand { return at(base, a.Offset) }
		}
		sum = m.fresh(8)
		return func() isa.Operand { m.add("add", sum, base, zero); return at(sum, 0) }
	}

	size, order, none := riscvSizes[m.size(a)], riscvOrders[a.Load|a.Store], riscv.X(riscv.Zero)
	switch {
	case a.update() != nil:
		return m.swap(a, on, zero)
	case a.Style == cycle.Exclusive && a.dir == cycle.Read:
		compute := address()
		value = m.fresh(8)
		m.pair(a, value, value, compute())
	case a.Style == cycle.Exclusive:
		compute, stored := address(), data()
		value = m.fresh(8)
		m.pair(a, value, stored, compute())
	case a.dir == cycle.Read && order != "" && m.OrderByAtomics:
		value = m.fresh(8)
		m.add("amoor."+size+order, value, none, address()())
	case a.dir == cycle.Read:
		value = m.fresh(8)
		m.add("l"+size+order, value, address()())
	case order != "" && m.OrderByAtomics:
		m.add("amoswap."+size+order, none, data(), address()())
	default:
		m.add("s"+size+order, data(), address()())
	}
	return value
}

// load returns a register that holds a constant.
func (m riscvMachine) load(value int64) isa.Operand {
	if m.startsInRegister(value, riscvConstants) {
		return m.constant(value, 8)
	}
	reg := m.fresh(8)
	m.add("ori", reg, riscv.X(riscv.Zero), isa.Imm(value))
	return reg
}

func (m riscvMachine) pair(a *access, value, data, address isa.Operand) {
	size := riscvSizes[m.size(a)]
	m.reserve(8, func(status isa.Operand) {
		m.add("lr."+size+riscvOrders[a.Load], value, address)
		m.add("sc."+size+riscvOrders[a.Store], status, data, address)
	}, m.branchIfSet)
}

// swap writes the update that begins with r. For an address dependency,
// zero is the register that carries it.
func (m riscvMachine) swap(r *access, on *source, zero isa.Operand) (value isa.Operand) {
	w := r.next
	first, second := r.Load|r.Store, w.Load|w.Store
	const both = cycle.Acquire | cycle.Release
	backwards := first != cycle.Relaxed && second != cycle.Relaxed && first != both && second != both && (first == cycle.Release || second == cycle.Acquire)
	if backwards || r.IsAtomic() || w.IsAtomic() {
		m.failf("no atomic instruction has the annotations of %s", r.out)
	}
	var data isa.Operand
	address := m.base(r)
	if on == nil {
		value, data = m.fresh(8), m.load(w.operand)
	} else {
		before, base := len(m.code), address
		data, value, address = m.load(w.operand), m.fresh(8), m.fresh(8)
		m.add("add", address, base, zero)
		m.hoistLast(before)
	}
	m.add("amoswap."+riscvSizes[m.size(r)]+riscvOrders[first|second], value, data, at(address, 0))
	return value
}

func (m riscvMachine) branch(on *source) {
	label := m.newLabel("LC")
	m.branchIfSet(on.value, label)
	m.place(label)
}

func (m riscvMachine) branchIfSet(reg, label isa.Operand) {
	m.add("bne", reg, riscv.X(riscv.Zero), label)
}
