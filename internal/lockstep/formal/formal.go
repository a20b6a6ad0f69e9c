// Package formal makes a core of RVFI records: from a file or a pipe, or from a bench that it starts.
package formal

import (
	"io"
	"math/bits"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rv/ir"
	"github.com/concord-verify/concord/internal/rvfi"
)

// A converter turns RVFI records into steps.
type converter struct {
	reader *rvfi.Reader
	shows  lockstep.Fields
	hart   *rv.Hart
	instrs *ir.Cache
	mask   uint64

	record      lockstep.Record
	ahead       *rvfi.Record
	end         error  // what comes after the last record
	interrupted bool   // a step has been made up for the interrupt that leads to ahead
	known       uint32 // the registers that have been written or read
	begun       bool   // the core has reached the image's entry
	halted      bool
}

func fieldsOf(signals rvfi.Signals) lockstep.Fields {
	fields := lockstep.Instruction | lockstep.Registers
	for group, more := range map[rvfi.Signals]lockstep.Fields{
		rvfi.NextPCs: lockstep.NextPC, rvfi.Traps: lockstep.Traps, rvfi.Modes: lockstep.Mode, rvfi.Accesses: lockstep.Loads | lockstep.Stores,
	} {
		if signals&group != 0 {
			fields |= more
		}
	}
	return fields
}

func traits(title string, shows lockstep.Fields) lockstep.Traits {
	// Without pc_wdata, the next record's pc is still compared.
	return lockstep.Traits{Title: title, Profile: "any", Shows: shows | lockstep.NextPC, Boots: true}
}

func (c *converter) start(reader *rvfi.Reader, signals rvfi.Signals, shadow *board.Board) {
	isa := shadow.Hart.Config().ISA
	if c.instrs == nil {
		c.instrs = ir.NewCache(isa)
	}
	*c = converter{reader: reader, shows: fieldsOf(signals), hart: shadow.Hart, instrs: c.instrs, mask: 1<<isa.XLEN - 1, known: 1}
}

// peek returns the next record, which stays the next until c.ahead is cleared.
func (c *converter) peek() (*rvfi.Record, error) {
	if c.ahead == nil && c.end == nil {
		c.ahead, c.end = c.reader.Next()
	}
	return c.ahead, c.end
}

// Next implements lockstep.Core.
func (c *converter) Next() (*lockstep.Record, error) {
	r := &c.record
	in, err := c.peek()
	if r.Reset(); err != nil {
		return nil, err
	}
	if in.Intr != 0 && c.begun && !c.interrupted && in.PC&c.mask != c.hart.PC {
		c.interrupted = true
		r.Shows, r.PC, r.Next, r.Trapped = lockstep.NextPC|lockstep.Traps, c.hart.PC, in.PC&c.mask, true
		return r, nil
	}
	if c.ahead, c.interrupted = nil, false; in.Halt != 0 {
		c.end, c.halted = io.EOF, true
	}

	r.Shows, r.PC, r.Next, r.Word, r.Priv = c.shows, in.PC&c.mask, in.Next&c.mask, in.Word, rv.Priv(in.Mode-1)
	if riscv.Length(in.Word) == 2 {
		r.Word &= 0xffff
	}
	c.begun = c.begun || r.PC == c.hart.PC
	if r.Trapped = in.Trap != 0; r.Trapped {
		// Cores differ in what they show of an instruction that traps, so pc_wdata counts only if the next record bears it out.
		if next, _ := c.peek(); next == nil || next.PC&c.mask != r.Next {
			r.Shows &^= lockstep.NextPC
		}
		return r, nil
	}
	instr := c.instrs.Get(r.Word)
	c.addSource(instr, in.RS1, in.RS1Value&c.mask, in.RD)
	c.addSource(instr, in.RS2, in.RS2Value&c.mask, in.RD)
	if in.RD != 0 {
		r.Regs, c.known = append(r.Regs, lockstep.Reg{Number: in.RD, Value: in.Result & c.mask}), c.known|1<<in.RD
	}
	if in.ReadMask|in.WriteMask != 0 {
		c.addAccesses(instr, in)
	}
	return r, nil
}

// addSource shows a register that the instruction reads. RTL starts with any
// values in its registers, so the first sight of one tells what it holds.
func (c *converter) addSource(instr *ir.Instr, n uint8, value uint64, dest uint8) {
	reads := false
	for i := range instr.Ops {
		reads = reads || instr.Ops[i].A == n || instr.Ops[i].B == n
	}
	switch r, reg := &c.record, (lockstep.Reg{Number: n, Value: value}); {
	case n == 0 || !reads:
	case c.known>>n&1 == 0 && c.begun:
		r.Found, c.known = append(r.Found, reg), c.known|1<<n
	case n != dest:
		r.Regs = append(r.Regs, reg)
	}
}

// addAccesses shows the bytes of the masks. A core may read more than an
// instruction asks for, and write those bytes back as they were.
func (c *converter) addAccesses(instr *ir.Instr, in *rvfi.Record) {
	var loads bool
	var address uint64
	var asked uint8 // the bytes of the instruction's access, as a mask
	for i := range instr.Ops {
		if op := &instr.Ops[i]; op.Kind == ir.Load || op.Kind == ir.Store {
			base := c.hart.Regs[op.A]
			if op.A == in.RS1 && op.A != 0 {
				base = in.RS1Value
			}
			loads, address = loads || op.Kind == ir.Load, (base+uint64(op.Imm))&c.mask
			asked = (1<<(1<<op.LogSize) - 1) << ((address - in.Address) & c.mask)
		}
	}
	r, written := &c.record, in.WriteMask
	if loads && in.ReadMask != 0 {
		if asked == 0 || asked&^in.ReadMask != 0 {
			address = (in.Address + uint64(bits.TrailingZeros8(in.ReadMask))) & c.mask
		}
		r.Load = lockstep.Access{Address: address, Size: 1}
	}
	for spare := written & in.ReadMask &^ asked; spare != 0; spare &= spare - 1 {
		if at := bits.TrailingZeros8(spare); uint8((in.Loaded^in.Stored)>>(8*at)) == 0 {
			written &^= 1 << at
		}
	}
	if written != 0 {
		first, size := bits.TrailingZeros8(written), bits.Len8(written)-bits.TrailingZeros8(written)
		r.Store = lockstep.Access{Address: (in.Address + uint64(first)) & c.mask, Value: in.Stored >> (8 * first) & arith.LowBytes(size), Size: uint8(size)}
		if bits.OnesCount8(written) != size { // a mask with a hole shows as a size that no store has
			r.Store.Size = 9
		}
	}
}
