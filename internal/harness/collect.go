package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// inlineKeyBytes is the size of the largest key that the collector looks up by itself.
const inlineKeyBytes = 64

// collector adds the function collect(run), which counts the final states of
// the runs from there up to blockEnd, and leaves their scores by the flag.
func (c *compiler) collector(at asm.Label) {
	locate, classify := c.Label(), c.Label()
	c.Func(at, "collect", func() {
		self, run := c.Self, c.Arg(0)
		flag, table := self.At(blockTeamBarrier+barrierMine), self.Plus(blockTable.Offset())
		// The columns of all threads are at fixed distances from this.
		inFirstBlock := c.Var(run.Sub(self.At(blockRole).Mul(k(c.region.blockSize))))
		hits, factor := c.Var(k(0)), c.Var(k(hashFactor))
		c.Set(self.At(blockScratch), k(0))
		c.While(run.Lt(self.At(blockEnd)), func() {
			c.Scope(func() {
				variables := c.Var(variablesOf(run))
				for _, cell := range c.key.cells {
					c.gather(cell, inFirstBlock, variables, locate)
				}
			})
			entry, found := c.Var(k(0)), c.Label()
			if c.key.bytes <= inlineKeyBytes {
				c.lookUp(entry, factor, found)
			}
			c.Set(entry, c.CallAddress(self.At(theRoot).At(rootFind), table, self.Plus(c.region.key)))
			c.LeaveIf(entry.Zero())
			c.If(entry.At(entryCount).Zero(), func() { c.Call(classify, entry) })

			c.Mark(found)
			count := c.Var(entry.At(entryCount).Plus(1))
			c.Set(entry.At(entryCount), count)
			c.Inc(hits, entry.At(entryHit))
			c.If(count.Lt(self.At(blockRare)), func() { c.Inc(self.At(blockScratch), k(1)) })
			c.Inc(run, k(4))
			c.Inc(inFirstBlock, k(4))
		})
		c.Set(flag.At(flagHits), hits)
		c.Set(flag.At(flagRare), self.At(blockScratch))
	})
	c.classifier(classify)
	if c.key.hasAddresses() {
		c.locator(locate)
	}
}

// piece returns the piece at an offset in the key that is being built.
func (c *compiler) piece(offset int) expr { return c.Self.U32(c.region.key + offset) }

// lookUp jumps to found if the key is the first of its bucket, as nearly all are.
func (c *compiler) lookUp(entry, factor expr, found asm.Label) {
	for offset := 0; offset < c.key.bytes; offset += 4 {
		c.Set(entry, mix(entry, c.piece(offset), factor))
	}
	c.Set(entry, c.sizes.bucketOf(entry).Add(c.Self).Load(c.region.table, 0, false))
	missed := c.Label()
	c.GotoIf(entry.Zero(), missed)
	for offset := 0; offset < c.key.bytes; offset += 4 {
		c.GotoIf(c.piece(offset).Ne(entry.U32(entryKey.Offset()+offset)), missed)
	}
	c.Goto(found)
	c.Mark(missed)
}

// gather puts the final value of a cell into the key.
func (c *compiler) gather(cell keyCell, inFirstBlock, variables expr, locate asm.Label) {
	c.Scope(func() {
		base, low := inFirstBlock, cell.Thread*c.region.blockSize+columnOffset(cell.column)
		high := low + columnSize
		switch {
		case cell.Kind != litmus.Register:
			offsets := layoutOffsets + field(c.Program.Variable(cell.Name))
			base, low = c.Var(c.Self.At(blockLayout).At(offsets).Add(variables)), cell.Index*cell.Type.Size
			high = low + 4
		case cell.column < 0:
			for i := range cell.pieces {
				c.Set(c.piece(cell.offset+4*i), k(0))
			}
			return
		}

		value := c.Var(base.Load(low, min(cell.Type.Size, 4), cell.Type.Signed))
		c.Set(c.piece(cell.offset), value)
		switch {
		case cell.Type.Size == 8:
			c.Set(c.piece(cell.offset+4), base.U32(high))
		case cell.isWide() && cell.Type.Signed:
			c.Set(c.piece(cell.offset+4), value.Sar(31))
		case cell.isWide():
			c.Set(c.piece(cell.offset+4), k(0))
		}
		if cell.isTagged {
			if c.Set(value, base.U32(low)); c.addressSize == 8 {
				c.Set(value, base.U32(high).Shl(32).Or(value))
			}
			c.Call(locate, value, variables, c.Self.Plus(c.region.key+cell.offset))
		}
	})
}

// locator adds the function locate(value, variables, cell), which sets the
// tag of a cell in the key, and its offset if the value is an address.
func (c *compiler) locator(at asm.Label) {
	c.Func(at, "locate", func() {
		value, variables, cell := c.Arg(0), c.Arg(1), c.Arg(2)
		offset, tag, found := c.Var(k(0)), c.Var(k(0)), c.Label()
		for i, r := range c.referees {
			address := port.AddressOf(c.labels[r.Thread][r.Name])
			if r.Kind == litmus.Address {
				address = variables.Plus(c.offsetOf(c.layouts[0], r.Value))
			}
			c.Set(tag, k(i+1))
			c.Set(offset, value.Sub(address))
			c.GotoIf(offset.Plus(r.before).Lt(k(r.before+r.after+1)), found)
		}
		c.Set(cell.U32(8), k(0))
		c.Leave()

		c.Mark(found)
		c.Set(cell.U32(0), offset)
		c.Set(cell.U32(4), offset.Sar(31))
		c.Set(cell.U32(8), tag)
	})
}

// classifier adds the function classify(entry), which applies the filter and
// the condition to a new entry.
func (c *compiler) classifier(at asm.Label) {
	c.Func(at, "classify", func() {
		entry := c.Arg(0)
		key, kept, missed := c.Var(entry.Plus(entryKey.Offset())), c.Label(), c.Label()
		if c.Program.Filter != nil {
			c.gotoIfCheck(c.Program.Filter, true, key, kept)
			c.Set(entry.At(entryDropped), k(1))
			c.Leave()
		}
		c.Mark(kept)
		c.gotoIfCheck(c.Program.Cond, c.Program.Test.Quantifier == litmus.Forall, key, missed)
		c.Set(entry.At(entryHit), k(1))
		c.Mark(missed)
	})
}

// gotoIfCheck jumps to a label if the truth of a check on a key is as wanted.
func (c *compiler) gotoIfCheck(check *litmus.Check, wanted bool, key expr, to asm.Label) {
	// all jumps if the truth of a conjunction is as wanted. Each of its parts
	// jumps to the label that it is given if it is false.
	all := func(wanted bool, parts func(fails asm.Label)) {
		if !wanted {
			parts(to)
			return
		}
		fails := c.Label()
		parts(fails)
		c.Goto(to)
		c.Mark(fails)
	}
	switch check.Op {
	case litmus.Not:
		c.gotoIfCheck(check.Args[0], !wanted, key, to)
	case litmus.And, litmus.Or:
		isOr := check.Op == litmus.Or // which is false if all its parts are
		all(wanted != isOr, func(fails asm.Label) {
			for _, arg := range check.Args {
				c.gotoIfCheck(arg, isOr, key, fails)
			}
		})
	case litmus.Implies:
		all(!wanted, func(fails asm.Label) {
			c.gotoIfCheck(check.Args[0], false, key, fails)
			c.gotoIfCheck(check.Args[1], true, key, fails)
		})
	default:
		all(wanted, func(fails asm.Label) { c.gotoIfAtomFails(check, key, fails) })
	}
}

func (c *compiler) gotoIfAtomFails(atom *litmus.Check, key expr, fails asm.Label) {
	piece := func(cell keyCell, i int) expr {
		if i >= cell.pieces {
			return k(0)
		}
		return key.S32(cell.offset + 4*i)
	}
	cell := c.key.cells[atom.Cell]
	if atom.Op == litmus.Same {
		for i := range 3 {
			c.GotoIf(piece(cell, i).Ne(piece(c.key.cells[atom.Other], i)), fails)
		}
		return
	}
	pieces := c.encode(cell, atom.Value)
	if pieces == nil {
		c.Goto(fails)
	}
	for i, want := range pieces {
		c.GotoIf(piece(cell, i).Ne(k(int(int32(want)))), fails)
	}
}
