package uarch

import (
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
	"github.com/concord-verify/concord/litmus"
)

// A variable is where one of the test's lies in memory.
type variable struct {
	lines  []*line
	offset int // in the first
}

// Load readies a test to run. Addresses holds the physical address of each
// variable: they must not overlap, and each must be a multiple of the size of
// a cell. Cores holds a different core for each thread.
func (m *Machine) Load(program *uop.Program, addresses []uint64, cores []int) {
	m.program, m.threads = program, m.threads[:0]
	for _, core := range cores[:len(program.Code)] {
		m.threads = append(m.threads, &m.cores[core])
	}
	for len(m.variables) < len(addresses) {
		m.variables = append(m.variables, variable{})
	}
	for i, address := range addresses {
		v := &m.variables[i]
		v.lines, v.offset = v.lines[:0], int(address%LineSize)
		for at := 0; at < v.offset+program.Sizes[i]; at += LineSize {
			l := m.line(address + uint64(at))
			v.lines = append(v.lines, l)
			m.markWritten(l)
		}
		for index, value := range program.Memory[i].Init {
			l, offset, size := m.cell(i, index)
			l.initial.write(offset, size, uint64(program.Bits(value)))
		}
	}
}

// cell returns the place of one cell of a variable.
func (m *Machine) cell(variable, index int) (l *line, offset, size uint8) {
	v, bytes := &m.variables[variable], m.program.Sizes[variable]/len(m.program.Memory[variable].Init)
	at := v.offset + index*bytes
	return v.lines[at/LineSize], uint8(at % LineSize), uint8(bytes)
}

func (m *Machine) markWritten(l *line) {
	if !l.written {
		l.written, m.written = true, append(m.written, l)
	}
}

// restore puts the initial values in memory and in every cached copy. It
// takes no time, and changes no state.
func (m *Machine) restore() {
	for _, l := range m.written {
		l.written, l.memory = false, l.initial
		for i := range l.entries {
			if e := &l.entries[i]; e.is(protocol.Resident) {
				e.bytes, e.version = l.initial.bytes, Initial
			}
		}
	}
	m.written = m.written[:0]
}

// Memory returns a cell of a variable after a run, from the owner of its line.
func (m *Machine) Memory(variable, index int) uint64 {
	switch l, offset, size := m.cell(variable, index); {
	case l.writer != nil:
		return l.writer.read(offset, size)
	case l.l2.is(protocol.Resident):
		return l.l2.read(offset, size)
	default:
		return l.memory.read(offset, size)
	}
}

// AppendState adds the bits of each cell of the test's final state.
func (m *Machine) AppendState(state []int64) []int64 {
	for i := range m.program.Cells {
		if cell := &m.program.Cells[i]; cell.Kind == litmus.Register {
			state = append(state, m.threads[cell.Thread].registers[cell.Reg])
		} else {
			state = append(state, int64(m.Memory(m.program.Variable(cell.Name), cell.Index)))
		}
	}
	return state
}

// A Touch is a way to set the scene for a run.
type Touch uint8

// The touches. All but the last are done by a core.
const (
	Fetch Touch = iota
	FetchToWrite
	Flush
	Evict // from the L2, and so from any L1 that it knows of
)

// Touch takes the first line of a variable through the protocol, between two
// runs. An error is a [*Failure].
func (m *Machine) Touch(how Touch, core, variable int) error {
	l := m.variables[variable].lines[0]
	if how != Evict {
		m.fire(&l.entries[core], [...]protocol.Event{Fetch: protocol.Load, FetchToWrite: protocol.Store, Flush: protocol.Flush}[how])
	} else if l.l2.is(protocol.Resident) {
		m.replace(l.l2)
	}
	return m.settle()
}

// FlushAll makes all cores at once flush the test's lines that they hold,
// between two runs. An error is a [*Failure].
func (m *Machine) FlushAll() error {
	for _, v := range m.variables[:len(m.program.Memory)] {
		for _, l := range v.lines {
			for core := range m.cores {
				if e := &l.entries[core]; e.is(protocol.Resident) {
					m.fire(e, protocol.Flush)
				}
			}
		}
	}
	return m.settle()
}
