package harness

import (
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// kernels adds, for each thread, the function that runs it for a batch.
func (c *compiler) kernels(l *layout) {
	labels := make([]map[string]asm.Label, len(c.threads))
	for id, thread := range c.threads {
		labels[id] = map[string]asm.Label{"": c.Label()}
		for _, step := range thread {
			if step.IsLabel() {
				labels[id][step.Label] = c.Label()
			}
		}
	}
	if c.labels == nil {
		c.labels = labels
	}
	for id := range c.threads {
		l.kernels = append(l.kernels, c.Label())
		c.Func(l.kernels[id], fmt.Sprintf("P%d, in layout %d", id, l.place), func() {
			c.Lend(c.traits.lent, c.traits.spare)
			n := kernel{compiler: c, layout: l, thread: id, labels: labels[id], run: c.Arg(0)}
			n.variables = c.Var(n.run)
			n.loop()
		})
	}
}

// A kernel is the loop around one thread of the test. It has two variables.
type kernel struct {
	*compiler
	layout *layout
	thread int
	labels map[string]asm.Label // the empty name is the thread's start
	// run points into the run list.
	run expr
	// variables is the address of the run's variables, and scratch outside the test.
	variables expr
}

// block points the scratch variable at the thread's block.
func (n *kernel) block() expr {
	n.Set(n.variables, n.run.And(k(-blockAlign)))
	return n.variables
}

func (n *kernel) loop() {
	sp, epilogue := port.Register(n.Machine.SP), n.Label()
	lendsStack := slices.Contains(n.traits.lent, n.Machine.SP)
	if lendsStack {
		n.storeInBlock(blockStack, sp)
	}
	if n.traits.returns || n.traits.codeAddresses {
		n.storeInBlock(blockEpilogue, port.AddressOf(epilogue))
	}

	top := n.Here()
	n.prologue()
	n.body()
	if n.traits.codeAddresses {
		n.Set(n.variables, n.block().At(blockEpilogue))
		n.GotoAddress(n.variables)
	}
	n.Mark(epilogue)
	n.saveRegisters()
	n.Inc(n.run, k(4))
	n.Set(n.variables, n.block().At(blockEnd))
	n.GotoIf(n.run.Ne(n.variables), top)

	if lendsStack {
		n.Set(n.variables, n.block().At(blockStack))
		n.Set(sp, n.variables)
	}
}

// storeInBlock stores a value before the loop, while the test's registers
// are free. One of them, or a spare one, carries it.
func (n *kernel) storeInBlock(f field, value expr) {
	n.Scope(func() {
		var carrier expr
		if i := slices.IndexFunc(n.traits.lent, func(r port.Reg) bool { return r != n.Machine.SP }); i >= 0 {
			carrier = port.Register(n.traits.lent[i])
			n.Set(carrier, value)
		} else {
			carrier = n.Var(value)
		}
		n.Set(n.block().At(f), carrier)
	})
}

// prologue sets the registers, as if nothing had run before.
func (n *kernel) prologue() {
	given, registers := n.Program.Registers[n.thread], n.traits.registers[n.thread]
	if n.traits.exclusives {
		n.Inc(n.block(), k(blockScratch.Offset()))
		n.DropReservation(n.variables)
	}
	// These two need the scratch variable, so they come first.
	link := n.Machine.ReturnRegister()
	_, linkIsGiven := given[link]
	links := n.traits.returns && !linkIsGiven
	if slices.Contains(registers, n.Machine.SP) {
		n.Set(n.variables, variablesOf(n.run))
		n.Set(n.variables, n.value(given[n.Machine.SP]))
		n.Set(port.Register(n.Machine.SP), n.variables)
	}
	if links {
		n.Inc(n.block(), k(blockEpilogue.Offset()))
		n.LinkTo(n.variables)
	}

	n.Set(n.variables, variablesOf(n.run))
	for _, reg := range registers {
		if reg != n.Machine.SP && !(links && reg == link) {
			n.Set(port.Register(reg), n.value(given[reg]))
		}
	}
	n.ClearFlags(n.run)
}

func (n *kernel) value(v litmus.Value) expr {
	switch v.Kind {
	case litmus.Address:
		return n.variables.Plus(n.offsetOf(n.layout, v))
	case litmus.CodeAddress:
		return port.AddressOf(n.compiler.labels[v.Thread][v.Name])
	}
	return k(v.Int)
}

// body adds the thread's own instructions, with nothing between them.
func (n *kernel) body() {
	var listing []string
	n.Comment("the test starts")
	n.Mark(n.labels[""])
	for _, step := range n.threads[n.thread] {
		if step.IsLabel() {
			n.Mark(n.labels[step.Label])
			listing = append(listing, step.Label+":")
			continue
		}
		in, target := step.Instr.Clone(), asm.Label(0)
		if to := in.Find(isa.Target); to != nil && to.Name != "" {
			target = n.labels[to.Name]
		}
		if address := in.Find(isa.Memory); address != nil && address.Name != "" {
			*address = isa.At(n.variables.Reg(), int64(n.offsetOf(n.layout, litmus.Value{Name: address.Name, Int: address.Value})))
		}
		start := n.Here()
		n.Add(in, target, step.Line)
		n.steps = append(n.steps, placedStep{step, start, n.Here()})
		if n.layout == n.layouts[0] {
			listing = append(listing, "\t"+n.Machine.Set.Format(in, isa.GNU))
		}
	}
	n.Comment("the test ends")
	if n.layout == n.layouts[0] {
		n.Listing = append(n.Listing, listing)
	}
}

// saveRegisters stores the observed registers in their columns.
func (n *kernel) saveRegisters() {
	for _, cell := range n.key.cells {
		if cell.Kind != litmus.Register || cell.Thread != n.thread || cell.column < 0 {
			continue
		}
		value := port.Register(cell.Reg)
		if cell.Reg == n.Machine.SP || cell.isWide() {
			n.Set(n.variables, value)
			value = n.variables
		}
		n.Set(n.run.U32(columnOffset(cell.column)), value)
		if cell.isWide() {
			n.Set(value, value.Sar(31).Sar(1))
			n.Set(n.run.U32(columnOffset(cell.column+1)), value)
		}
	}
}

// columnOffset returns the distance from a run in the run list to its place in a column.
func columnOffset(column int) int { return columns - runList + column*columnSize }
