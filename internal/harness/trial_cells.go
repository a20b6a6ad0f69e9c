package harness

import (
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/trace"
)

// copies is how many of the cells there are, if there is room.
const copies = 3

// regionSize is the unit by which each is shifted from the last. That
// keeps each cell's place in its line, and which cells share a set or a bank.
const regionSize = 2048

// placeVariables gives each variable its offset, and finds room for the copies.
func (c *ScriptCompiler) placeVariables() error {
	memory, span := c.Program.Memory, c.span
	c.variables, c.regions = c.variables[:0], c.regions[:0]
	free := 0
	if len(c.Addresses) < len(memory) {
		for v, address := range c.Addresses {
			free = max(free, int(address)+memory[v].Size())
		}
	}
	for v := range memory {
		fixed, isFixed := c.Addresses[v]
		start := int(fixed)
		if !isFixed {
			start = arith.AlignUp(free, lineSize)
			free = start + memory[v].Size()
		}
		end := start + memory[v].Size()
		if c.arena = max(c.arena, end); end > int(span) {
			return fmt.Errorf("%s lies beyond the %d KiB that this target has for variables", memory[v].Name, span>>10)
		}
		c.variables = append(c.variables, uint32(start))
		for region := uint32(start &^ (regionSize - 1)); int(region) < end; region += regionSize {
			if n := len(c.regions); n == 0 || c.regions[n-1] != region {
				c.regions = append(c.regions, region)
			}
		}
	}
	slices.Sort(c.regions)

	const tries = 64
	for try := 1; try <= tries; try++ {
		shift := try * regionSize
		if try == tries {
			shift = arith.AlignUp(c.arena, regionSize)
		}
		overlaps := func(region uint32) bool {
			_, second := slices.BinarySearch(c.regions, region+uint32(shift))
			_, third := slices.BinarySearch(c.regions, region+uint32(2*shift))
			return second || third
		}
		if end := c.arena + (copies-1)*shift; end <= int(span) && !slices.ContainsFunc(c.regions, overlaps) {
			c.shift, c.arena = uint32(shift), end
			break
		}
	}
	return nil
}

// A share holds the lists of a thread's part.
type share struct {
	written, unwritten, lines []uint32
	finals                    []int32
}

// A use is what the threads do with a cell.
type use struct {
	offset uint32
	final  int32 // its index in Slots, or -1 if nothing writes it
	// writer is the thread whose store comes after the most of its operations.
	writer, after int32
	threads       uint64 // those that use it, modulo 64
}

// shareCells gives each line to a thread that will reset it: if it is not
// overburdened, the one that is most likely to hold it after a run.
func (c *ScriptCompiler) shareCells() {
	const cacheLine = 64
	c.cells, c.uses = make([]uint32, len(c.Cells)), c.uses[:0]
	for i, cell := range c.Cells {
		c.cells[i] = c.variables[cell.Variable] + 4*uint32(cell.Index)
		c.uses = append(c.uses, use{offset: c.cells[i], final: -1})
	}
	ops, position, written := c.Trace.Ops, int32(0), 0
	for i := range c.Steps {
		op := &ops[i]
		if position++; i > 0 && op.Thread != ops[i-1].Thread {
			position = 1
		}
		if op.Kind <= trace.Atomic {
			u := &c.uses[op.Addr]
			if u.threads |= 1 << (op.Thread % 64); op.Kind != trace.Load && position > u.after {
				u.writer, u.after = int32(op.Thread), position
			}
		}
	}
	for i := len(c.Slots) - 1; i >= 0 && ops[c.Slots[i].Op].Kind == trace.Final; i-- {
		c.uses[ops[c.Slots[i].Op].Addr].final = int32(i)
		written++
	}
	slices.SortFunc(c.uses, func(a, b use) int { return int(a.offset) - int(b.offset) })

	threads := len(c.parts)
	c.shares = slices.Grow(c.shares[:0], threads)[:threads]
	for id, s := range c.shares {
		c.shares[id] = share{s.written[:0], s.unwritten[:0], s.lines[:0], s.finals[:0]}
	}
	fair, next := (written+threads-1)/threads, 0
	for rest := c.uses; len(rest) > 0; {
		n, last := 1, rest[0]
		for ; n < len(rest) && rest[n].offset/cacheLine == last.offset/cacheLine; n++ {
			if last.threads |= rest[n].threads; rest[n].after > last.after {
				last.writer, last.after = rest[n].writer, rest[n].after
			}
		}
		owner := int(last.writer)
		if last.after == 0 {
			owner, next = next, (next+1)%threads
		}
		for last.after > 0 && len(c.shares[owner].written) >= fair {
			owner = (owner + 1) % threads
		}
		for _, u := range rest[:n] {
			if s := &c.shares[owner]; u.final < 0 {
				s.unwritten = append(s.unwritten, u.offset)
			} else {
				s.written, s.finals = append(s.written, u.offset), append(s.finals, u.final)
			}
		}
		for id := range c.shares {
			if last.threads>>(id%64)&1 != 0 {
				c.shares[id].lines = append(c.shares[id].lines, last.offset)
			}
		}
		rest = rest[n:]
	}
}
