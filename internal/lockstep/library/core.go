package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/difftest/loader"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A core is a library. A round trip for each step would be slow, so it takes a
// batch of steps at once, as many as its scout finds that can be taken back.
type core struct {
	ctx    context.Context
	spec   lockstep.Spec
	name   string
	layout *difftest.Layout
	// showsMemory is set if difftest_memcpy can read.
	showsMemory bool
	lacks       []isa.Extension

	library *loader.Library
	functions
	shadow *board.Board
	scout  scout

	block       []byte // after the last step that Next gave
	used, taken int    // steps of the batch
	window      int    // the most steps in the next batch
	failure     error  // of the step after those
	free        int    // where the buffer has room for the data of calls that wait
	record      lockstep.Record
}

// The buffer holds a block for each step of a batch, and then data.
const (
	longestBatch = 1024
	dataAt       = longestBatch * difftest.MaxBlock
)

func (c *core) Close() {
	if c.library != nil {
		c.library.Close()
	}
	c.library, c.free = nil, 0
}

func (c *core) Start(shadow *board.Board) error {
	c.Close()
	c.shadow, c.used, c.taken, c.window, c.failure = shadow, 0, 0, longestBatch, nil
	if err := c.load(); err != nil {
		return err
	}
	if err := cmp.Or(c.scout.start(shadow), c.prepare()); err != nil {
		return err
	}
	flash, _ := shadow.Map.Find(board.Flash)
	for address, data := range lockstep.Contents(shadow) {
		var err error
		if shadow.Map.RAM.Contains(address, uint64(len(data))) {
			err = c.write(address, data)
		} else if address == flash.Base && c.loadFlash != 0 && len(data) <= loader.BufferSize-dataAt && flash.Contains(shadow.Hart.PC, 1) {
			err = c.send(data, func(at uint64) { c.library.Call(c.loadFlash, at, uint64(len(data))) })
		} else if shadow.Hart.PC-address < uint64(len(data)) {
			err = fmt.Errorf("%s cannot be given the code at %#x, which lies outside the RAM", c.name, address)
		}
		if err != nil {
			return err
		}
	}
	// What the layout does not know stays as the library has it at reset.
	c.library.Call(c.regcpy, c.library.Address(0), difftest.FromLibrary)
	if err := c.run(); err != nil {
		return err
	}
	c.block = slices.Clone(c.library.Buffer()[:c.layout.Size])
	c.layout.Encode(c.block, shadow.Hart, 0)
	return c.sendBlock()
}

// prepare sets the CSRs that are not in the block, by running instructions.
func (c *core) prepare() error {
	var code []byte
	if c.layout.Unknown != "" { // as XiangShan's boot code does, without which its first trap is fatal
		code = append(code, "\x73\x60\x44\x74"...) // csrsi mnstatus, 8
	}
	if c.spec.NoPMP && c.layout.Mode != 0 {
		code = append(code, "\x93\x02\xf0\xff\x73\x90\x02\x3b\x73\xd0\x0f\x3a"...) // li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f
	}
	// NEMU keeps what it has decoded at an address, so these run where no program does.
	start := c.spec.Map.RAM.Base + c.spec.Map.RAM.Size - 64
	for at := 0; at < len(code); at += 4 {
		if _, err := c.try(start+uint64(at), string(code[at:at+4])); err != nil {
			return err
		}
	}
	return c.write(start, make([]byte, len(code)))
}

// run makes the calls that wait.
func (c *core) run() error {
	_, err := c.library.Run()
	c.free = 0
	return err
}

// send adds a call that takes the address of some data.
func (c *core) send(data []byte, call func(address uint64)) error {
	if len(data) > loader.BufferSize-dataAt-c.free || c.library.Pending() > longestBatch {
		if err := c.run(); err != nil {
			return err
		}
	}
	at := dataAt + c.free
	c.free += (copy(c.library.Buffer()[at:], data) + 7) &^ 7
	call(c.library.Address(at))
	return nil
}

func (c *core) sendBlock() error {
	return c.send(c.block, func(at uint64) { c.library.Call(c.regcpy, at, difftest.ToLibrary) })
}

func (c *core) write(address uint64, data []byte) error {
	for part := range slices.Chunk(data, loader.BufferSize-dataAt) {
		if err := c.send(part, func(at uint64) { c.library.Call(c.memcpy, address, at, uint64(len(part)), difftest.ToLibrary) }); err != nil {
			return err
		}
		address += uint64(len(part))
	}
	return nil
}

func (c *core) Next() (*lockstep.Record, error) {
	if c.used == c.taken && c.failure == nil {
		c.window = min(2*c.window, longestBatch)
		c.take(c.scout.plan(c.window), c.exec, 1)
	}
	if c.used == c.taken {
		return nil, fmt.Errorf("at pc = %#x, %w", c.layout.Get(c.block, c.layout.PC), c.failure)
	}
	c.used++
	return c.describe(c.blockAfter(c.used - 1)), nil
}

// take calls a function for each of some steps, and collects the blocks after them.
func (c *core) take(steps int, f loader.Function, argument uint64) {
	waiting := c.library.Pending()
	for i := range steps {
		c.library.Call(f, argument)
		c.library.Call(c.regcpy, c.library.Address(i*c.stride()), difftest.FromLibrary)
	}
	made, err := c.library.Run()
	c.used, c.taken, c.failure, c.free = 0, max(0, made-waiting)/2, err, 0
}

func (c *core) stride() int { return (c.layout.Size + 63) &^ 63 }

func (c *core) blockAfter(step int) []byte {
	return c.library.Buffer()[step*c.stride():][:c.layout.Size]
}

// describe returns the step that leads to a block, and keeps the block.
func (c *core) describe(after []byte) *lockstep.Record {
	l, r, before := c.layout, &c.record, c.block
	r.Reset()
	r.Shows, r.PC, r.Next = c.shows(), l.Get(before, l.PC), l.Get(after, l.PC)
	if l.Put(before, l.PC, r.Next); l.Mode != 0 {
		r.NextPriv = rv.Priv(min(l.Get(after, l.Mode), 255))
	}
	end, width := l.Register(l.Registers()), l.XLEN/8
	for line := 0; line < end; line += 64 {
		if [64]byte(before[line:]) == [64]byte(after[line:]) {
			continue
		}
		for at := line; at < line+64; at += width {
			if value := l.Get(after, at); value != l.Get(before, at) {
				l.Put(before, at, value)
				r.Regs = append(r.Regs, lockstep.Reg{Number: uint8(at / width), Value: value})
			}
		}
	}
	if string(before[end:]) != string(after[end:]) {
		for _, slot := range l.CSRs {
			r.CSRs = append(r.CSRs, lockstep.CSR{Number: slot.CSR, Value: l.Get(after, slot.Offset)})
		}
		copy(before[end:], after[end:])
	}
	return r
}

// rest takes back the steps that Next has not given. The shadow has not taken them, so it has what they overwrote.
func (c *core) rest() error {
	if c.failure != nil || c.used == c.taken {
		return c.failure
	}
	for i, step := range c.scout.steps[c.used:c.taken] {
		if c.layout.Get(c.blockAfter(c.used+i), c.layout.PC) != step.next {
			return errors.New(c.name + " has run ahead on a path that cannot be taken back")
		} else if step.size == 0 {
			continue
		}
		if err := c.write(step.stored, c.shadow.Hart.Memory().Bytes(step.stored, step.size)); err != nil {
			return err
		}
	}
	c.window, c.taken = max(1, c.used/2), c.used
	return c.sendBlock()
}

// Adopt implements lockstep.Follower.
func (c *core) Adopt(step *lockstep.Record) (*lockstep.Record, error) {
	if err := c.rest(); err != nil {
		return nil, err
	}
	l := c.layout
	// Without CSRs in its block, a library can only enter a trap by itself.
	if step.Trapped && (step.Cause.IsInterrupt() || l.Mode == 0) {
		if c.delegate != 0 { // with AIA, NEMU must be told the mode that takes it
			toSupervisor := map[rv.Priv]byte{rv.Supervisor: 1}[step.NextPriv]
			_ = c.send([]byte{toSupervisor, 0}, func(at uint64) { c.library.Call(c.delegate, at) }) // take reports a failure
		}
		if c.take(1, c.interrupt, step.Cause.Encode(l.XLEN)); c.failure != nil {
			return nil, c.failure
		}
		c.used++
		return c.describe(c.blockAfter(0)), nil
	}
	if l.Put(c.block, l.PC, step.Next); l.Mode != 0 {
		l.Put(c.block, l.Mode, uint64(step.NextPriv))
	}
	for _, reg := range step.Regs {
		if int(reg.Number) < l.Registers() {
			l.Put(c.block, l.Register(int(reg.Number)), reg.Value)
		}
	}
	for _, csr := range step.CSRs {
		if at, ok := l.Offset(csr.Number); ok && csr.Number != riscv.Mip { // a library has no devices to drive that
			l.Put(c.block, at, csr.Value)
		}
	}
	return nil, c.sendBlock()
}

// WriteMemory implements lockstep.Follower.
func (c *core) WriteMemory(address uint64, data []byte) error {
	if err := c.rest(); err != nil {
		return err
	}
	return c.write(address, data)
}

// ReadMemory implements lockstep.Inspector.
func (c *core) ReadMemory(address uint64, data []byte) error {
	if err := c.rest(); err != nil {
		return err
	}
	for part := range slices.Chunk(data, dataAt) {
		c.library.Call(c.memcpy, address, c.library.Address(0), uint64(len(part)), difftest.FromLibrary)
		if err := c.run(); err != nil {
			return err
		}
		address += uint64(copy(part, c.library.Buffer()))
	}
	return nil
}

func (c *core) Inspect() (*lockstep.Record, error) { return nil, nil }
func (c *core) Written() []uint64                  { return nil }
