package harness

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/litmus"
)

// Limits of a test that is to run.
const (
	maxCells       = 4096   // values in a state
	maxComparisons = 20_000 // in the condition and the filter
)

// A key is how the histogram stores a state: in pieces of four bytes. A cell
// has its value, extended from its type, in one or two. A cell that may hold
// an address has a third, which is 0 for a number and otherwise 1 plus the
// index of a referee; the value is then the offset from that.
type key struct {
	cells      []keyCell
	bytes      int
	shownBytes int
	columns    int // the most that a thread has
}

type keyCell struct {
	litmus.Cell
	offset   int // in the key
	pieces   int
	isTagged bool
	column   int // of a register; -1 for one that is always zero
}

func (c keyCell) isWide() bool   { return c.pieces > 1 }
func (c keyCell) tagOffset() int { return c.offset + 8 }

func (k key) hasAddresses() bool {
	return slices.ContainsFunc(k.cells, func(c keyCell) bool { return c.isTagged })
}

// A referee is something that an address can point at or near.
type referee struct {
	litmus.Value
	before, after int // how far the offset may go
}

// planCells decides which cells can hold addresses.
func (c *compiler) planCells(flow *addressFlow) {
	for _, cell := range c.Program.Cells {
		planned := keyCell{Cell: cell, pieces: max(cell.Type.Size/4, 1)}
		switch cell.Kind {
		case litmus.Register:
			planned.isTagged = flow.registers[cell.Thread][cell.Reg]
		case litmus.Memory:
			planned.isTagged = flow.memory
		default:
			planned.isTagged = flow.memory && cell.Type.Size >= c.addressSize
		}
		c.key.cells = append(c.key.cells, planned)
	}
}

// comparisons returns the atoms of some checks, which may be nil.
func comparisons(checks ...*litmus.Check) (atoms []*litmus.Check) {
	for _, check := range checks {
		switch {
		case check == nil:
		case check.Op >= litmus.Equals:
			atoms = append(atoms, check)
		default:
			atoms = append(atoms, comparisons(check.Args...)...)
		}
	}
	return atoms
}

func (c *compiler) planKey() error {
	if len(c.key.cells) > maxCells {
		return fmt.Errorf("its states have more than the limit of %d values", maxCells)
	}
	atoms := comparisons(c.Program.Cond, c.Program.Filter)
	if len(atoms) > maxComparisons {
		return fmt.Errorf("its condition has more than the limit of %d comparisons", maxComparisons)
	}
	for _, atom := range atoms {
		if atom.Op == litmus.Same { // their types may differ
			c.key.cells[atom.Cell].pieces, c.key.cells[atom.Other].pieces = 2, 2
		}
	}
	columns := make([]int, len(c.threads))
	for i := range c.key.cells {
		cell := &c.key.cells[i]
		if cell.isTagged {
			cell.pieces = 3
		}
		cell.offset, cell.column = c.key.bytes, -1
		if c.key.bytes += 4 * cell.pieces; i < c.Program.Shown {
			c.key.shownBytes = c.key.bytes
		}
		if cell.Kind == litmus.Register && cell.Reg != c.Program.Test.Arch.Set().Registers().Zero {
			cell.column = columns[cell.Thread]
			columns[cell.Thread] += min(cell.pieces, 2)
		}
		if cell.Type.Code && c.instructions == nil {
			c.listInstructions()
		}
	}
	c.key.columns = slices.Max(columns)
	if c.key.hasAddresses() {
		c.listReferees()
	}
	return nil
}

func (c *compiler) listReferees() {
	for _, variable := range c.Program.Memory {
		c.referees = append(c.referees, referee{litmus.Value{Kind: litmus.Address, Name: variable.Name}, gap / 2, variable.Size() + gap/2 - 1})
	}
	if !c.traits.codeAddresses {
		return
	}
	// Any other address in a thread is named by its distance from the start.
	var starts []referee
	for id, thread := range c.threads {
		for _, step := range thread {
			if step.IsLabel() {
				c.referees = append(c.referees, referee{Value: litmus.Value{Kind: litmus.CodeAddress, Thread: id, Name: step.Label}})
			}
		}
		starts = append(starts, referee{litmus.Value{Kind: litmus.CodeAddress, Thread: id}, 0, 4 * len(thread)})
	}
	c.referees = append(c.referees, starts...)
}

// listInstructions records how a load of each instruction is printed.
func (c *compiler) listInstructions() {
	c.instructions = map[uint32]string{}
	for _, thread := range c.threads {
		positions, count := map[string]int{}, 0
		for _, step := range thread {
			if positions[step.Label] = count; !step.IsLabel() {
				count++
			}
		}
		count = 0
		for step := range thread.Instructions() {
			in := step.Instr.Clone()
			if to := in.Find(isa.Target); to != nil && to.Name != "" {
				*to = isa.Ahead(4 * int64(positions[to.Name]-count))
			}
			if code, err := in.Append(nil); err == nil && len(code) == 4 {
				c.instructions[binary.LittleEndian.Uint32(code)] = c.Program.Test.Arch.Set().Format(in, isa.Litmus)
			}
			count++
		}
	}
}

// encode returns the pieces of a value in a cell, or nil if it cannot be there.
func (m *Module) encode(cell keyCell, v litmus.Value) []uint32 {
	tag := 0
	if v.Kind != litmus.Number {
		tag = 1 + slices.IndexFunc(m.referees, func(r referee) bool {
			return r.Kind == v.Kind && r.Thread == v.Thread && r.Name == v.Name && v.Int >= -int64(r.before) && v.Int <= int64(r.after)
		})
		if !cell.isTagged || tag == 0 {
			return nil
		}
	}
	return []uint32{uint32(v.Int), uint32(v.Int >> 32), uint32(tag)}[:cell.pieces]
}

// CanShow reports whether a run that ends in a state would be seen to. An
// address far from its variable is not recognised, and shows as a number.
func (m *Module) CanShow(state litmus.State) bool {
	for i, v := range state {
		if v.Kind != litmus.Number && v.Kind != litmus.Instruction && m.encode(m.key.cells[i], v) == nil {
			return false
		}
	}
	return true
}

// decode returns the shown part of the state that a key holds.
func (m *Module) decode(key []byte) litmus.State {
	state := make(litmus.State, m.Program.Shown)
	for i, cell := range m.key.cells[:len(state)] {
		low := binary.LittleEndian.Uint32(key[cell.offset:])
		number := int64(low)
		if cell.isWide() {
			number = int64(binary.LittleEndian.Uint64(key[cell.offset:]))
		}
		state[i].Int = cell.Type.Cut(number)
		if text, known := m.instructions[low]; known && cell.Type.Code {
			state[i] = litmus.Value{Kind: litmus.Instruction, Name: text}
		}
		if !cell.isTagged {
			continue
		}
		if tag := int(binary.LittleEndian.Uint32(key[cell.tagOffset():])); tag > 0 && tag <= len(m.referees) {
			state[i] = m.referees[tag-1].Value
			state[i].Int = number
		}
	}
	return state
}
