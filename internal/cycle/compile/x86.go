package compile

import (
	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/litmus"
)

// x86Machine writes X86 and X86_64 code.
type x86Machine struct{ *emitter }

// x86Constants bounds the constants that instructions hold.
const x86Constants = 1 << 12

func (m x86Machine) access(a *access, _ *source) (value isa.Operand) {
	size := m.size(a)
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
			m.sized("mov", size, isa.Imm(a.operand), data)
		}
		m.sized("movnti", size, data, address)
	case a.dir == cycle.Read:
		value = m.fresh(size)
		m.sized("mov", size, m.address(a), value)
	default:
		address := m.address(a)
		m.sized("mov", size, m.operand(a), address)
	}
	return value
}

func (m x86Machine) exchange(w *access) isa.Operand {
	size, data := m.size(w), isa.Imm(w.operand)
	if w.Size != 0 {
		data = m.operand(w)
	}
	value := m.fresh(size)
	m.sized("mov", size, data, value)
	// Either syntax names memory first.
	if m.Arch == litmus.X86 {
		m.sized("xchg", size, value, m.address(w))
	} else {
		m.sized("xchg", size, m.address(w), value)
	}
	return value
}

// sized writes an operation on size bytes. X86 tests leave the size unsaid.
func (m x86Machine) sized(operation string, size int, args ...isa.Operand) {
	if m.add(x86.Sized(operation, size), args...); m.Arch == litmus.X86 {
		m.code[len(m.code)-1].Instr.Spelling = operation
	}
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
