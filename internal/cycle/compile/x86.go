package compile

import (
	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
)

// x86Machine writes X86 and X86_64 code.
type x86Machine struct{ *emitter }

// x86Constants bounds the constants that instructions hold.
const x86Constants = 1 << 12

func (m x86Machine) access(a *access, _ *source) (value isa.Operand) {
	size := m.size(a)
	move := x86.Sized("mov", size)
	switch {
	case a.update() != nil:
		return m.exchange(a.next)
	case a.Style == cycle.Exchanged:
		return m.exchange(a)
	case a.Style == cycle.NonTemporal && a.dir == cycle.Read:
		m.failf("%w", &isa.UnsupportedError{Feature: isa.Vectors, What: "the non-temporal read at the end of " + a.in.String()})
	case a.Style == cycle.NonTemporal:
		address := at(m.base(a), a.Offset)
		data := m.operand(a)
		if data.Kind == isa.Immediate {
			data = m.fresh(size)
			m.add(move, isa.Imm(a.operand), data)
		}
		m.add(x86.Sized("movnti", size), data, address)
	case a.dir == cycle.Read:
		value = m.fresh(size)
		m.add(move, m.address(a), value)
	default:
		address := m.address(a)
		m.add(move, m.operand(a), address)
	}
	return value
}

func (m x86Machine) exchange(w *access) isa.Operand {
	size, data := m.size(w), m.operand(w)
	value := m.fresh(size)
	m.add(x86.Sized("mov", size), data, value)
	m.add(x86.Sized("xchg", size), value, m.address(w))
	return value
}

func (m x86Machine) operand(w *access) isa.Operand {
	if m.startsInRegister(w.operand, x86Constants) {
		return m.constant(w.operand, m.size(w))
	}
	return isa.Imm(w.operand)
}

func (m x86Machine) address(a *access) isa.Operand {
	if a.Offset == 0 {
		return named(a.location.name)
	}
	return at(m.base(a), a.Offset)
}

// branch is never called: x86 has no dependency edges.
func (x86Machine) branch(*source) {}
