package harness

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/litmus"
)

// MaxCells is the number of values that the state of a running test may have.
const MaxCells = 4096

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
	var widen func(*litmus.Check)
	widen = func(check *litmus.Check) {
		if check == nil {
			return
		}
		if check.Op == litmus.Same {
			c.key.cells[check.Cell].pieces, c.key.cells[check.Other].pieces = 2, 2
		}
		for _, arg := range check.Args {
			widen(arg)
		}
	}
	widen(c.Program.Cond)
	widen(c.Program.Filter)
}

func (c *compiler) planKey() error {
	if len(c.key.cells) > MaxCells {
		return fmt.Errorf("its states have more than the limit of %d values", MaxCells)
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
			return r.Kind == v.Kind && r.Thread == v.Thread && r.Name == v.Name
		})
		if !cell.isTagged || tag == 0 {
			return nil
		}
	}
	return []uint32{uint32(v.Int), uint32(v.Int >> 32), uint32(tag)}[:cell.pieces]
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
