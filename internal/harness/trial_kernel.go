package harness

import (
	"errors"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// logReach is how far a store can reach from its base on every machine.
const logReach = 2040

// A scriptWriter writes the function that runs one thread of a script once,
// given the thread's block. It logs a value only when its register is about to
// be written, so a short thread has nothing between its instructions.
type scriptWriter struct {
	*scriptCompiler
	thread int
	steps  litmus.Thread
	// The thread's operations and slots that are still to come start at these.
	op, slot int

	log, base expr
	offset    int // from log, of the next value
	// held lists the values that are not yet logged, oldest first.
	held []heldValue
	// exclusiveUntil is the step of the store-exclusive that is awaited.
	exclusiveUntil int
}

// A heldValue is the value of a slot, which a register holds until a step.
type heldValue struct {
	slot, until int
	reg         port.Reg
}

func (w *scriptWriter) write(c *scriptCompiler, thread int, at asm.Label) (err error) {
	if thread == 0 {
		w.op, w.slot = 0, 0
	}
	w.scriptCompiler, w.thread, w.steps, w.held, w.exclusiveUntil = c, thread, c.Program.Threads[thread], w.held[:0], -1
	lent, unset, err := w.survey()
	if err != nil {
		return err
	}
	spare, enough := w.Machine.Spare(lent)
	if !enough || slices.Contains(lent, w.Machine.SP) {
		return errors.New("a thread that is recorded must leave the stack pointer and three more registers alone")
	}
	w.Func(at, "", func() {
		w.Lend(lent, spare)
		w.prologue(lent, unset)
		err = w.body()
		w.logUpTo(len(w.steps))
	})
	return err
}

// survey returns the thread's registers, and the set of those that need no
// first value because a load is the first to name them.
func (w *scriptWriter) survey() (lent []port.Reg, unset uint64, err error) {
	var named uint64
	slots := w.Slots[w.slot:]
	for i := range w.steps {
		in := &w.steps[i].Instr
		if in.Form == nil {
			continue
		}
		var once, twice uint64
		name := func(r port.Reg) { once, twice = once|1<<r, twice|once&(1<<r) }
		for r := range in.Regs() {
			name(r.Num)
		}
		for _, r := range in.Form.Implicit {
			name(r)
		}
		if len(slots) > 0 && w.isAt(slots[0].Op, i) {
			if w.Trace.Ops[slots[0].Op].Kind == trace.Load {
				unset |= 1 << slots[0].Reg &^ (named | twice)
			}
			slots = slots[1:]
		}
		named |= once
	}
	file := w.Program.Test.Arch.Set().Registers()
	for r := range port.Reg(64) {
		if named>>r&1 != 0 && r != file.Zero {
			lent = append(lent, r)
		}
	}
	return lent, unset, checkRegisters(w.Machine, w.Program, w.thread, lent)
}

// isAt reports whether an operation is made by a step of this thread.
func (w *scriptWriter) isAt(op, step int) bool {
	return op < len(w.Steps) && w.Steps[op] == step && int(w.Trace.Ops[op].Thread) == w.thread
}

func (w *scriptWriter) prologue(lent []port.Reg, unset uint64) {
	w.log = w.Arg(0)
	w.base = w.Var(w.log.At(blockCopy))
	w.Set(w.log, w.log.At(blockLog))
	w.offset = 4 * (w.finals + w.parts[w.thread].stamps)
	given := w.Program.Registers[w.thread]
	for _, reg := range lent {
		if v := given[reg]; v.Kind == litmus.Address {
			w.Set(port.Register(reg), w.base.Plus(w.offsetOf(v.Name)+int(v.Int)))
		} else if unset>>reg&1 == 0 {
			w.Set(port.Register(reg), k(v.Int))
		}
	}
	w.ClearFlags(w.log)
}

func (w *scriptWriter) offsetOf(variable string) int {
	return int(w.variables[w.Program.Variable(variable)])
}

func (w *scriptWriter) body() error {
	for i := range w.steps {
		step := &w.steps[i]
		if step.IsLabel() || step.Instr.Is(isa.Returns) { // only the last step can return
			continue
		}
		isOp := w.isAt(w.op, i)
		if isOp && step.Instr.Is(isa.Exclusive) && w.Trace.Ops[w.op].Kind == trace.Load {
			w.exclusiveUntil = w.pairOf(w.op)
			w.logUpTo(max(i, w.exclusiveUntil))
		} else if i > w.exclusiveUntil {
			w.logUpTo(i)
		} else if err := w.setAside(i); err != nil {
			return err
		}
		if err := w.add(step); err != nil {
			return err
		}
		if isOp && w.slot < len(w.Slots) && w.Slots[w.slot].Op == w.op {
			w.held = append(w.held, heldValue{w.slot, int(w.Slots[w.slot].Until), w.Slots[w.slot].Reg})
			w.slot++
		}
		if isOp {
			w.op++
		}
	}
	return nil
}

// add adds an instruction of the test, which can branch only to the next.
func (w *scriptWriter) add(step *litmus.Step) error {
	in, err := adapt(w.Machine, step)
	if err != nil {
		return err
	}
	if address := in.Find(isa.Memory); address != nil && address.Name != "" {
		in = w.Copy(in)
		*in.Find(isa.Memory) = isa.At(w.base.Reg(), int64(w.offsetOf(address.Name))+address.Value)
	}
	if in.Find(isa.Target) == nil {
		w.Add(in, 0, step.Line)
		return nil
	}
	next := w.Label()
	w.Add(w.Copy(in), next, step.Line)
	w.Mark(next)
	return nil
}

// pairOf returns the step of the store that pairs with a load-exclusive, or -1.
func (w *scriptWriter) pairOf(load int) int {
	for op := load + 1; op < len(w.Steps) && int(w.Trace.Ops[op].Thread) == w.thread; op++ {
		if o := &w.Trace.Ops[op]; o.Flags&trace.Exclusive != 0 && o.Kind == trace.Store {
			return w.Steps[op]
		} else if o.Flags&trace.Exclusive != 0 {
			break
		}
	}
	return -1
}

// setAside moves a value that a step would lose to the base, which machines
// with exclusives no longer need. A store could make a store-exclusive fail.
func (w *scriptWriter) setAside(step int) error {
	for i, v := range w.held {
		if v.until != step {
			continue
		}
		if slices.ContainsFunc(w.held, func(v heldValue) bool { return v.reg == w.base.Reg() }) {
			return errors.New("only one loaded value may be overwritten between a load-exclusive and its store")
		}
		w.Set(w.base, port.Register(v.reg))
		w.held[i].reg = w.base.Reg()
	}
	return nil
}

// logUpTo logs the values that steps up to one will overwrite.
func (w *scriptWriter) logUpTo(step int) {
	kept, part := w.held[:0], &w.parts[w.thread]
	for _, v := range w.held {
		if v.until > step {
			kept = append(kept, v)
			continue
		}
		if w.offset > logReach {
			w.Inc(w.log, k(w.offset))
			w.offset = 0
		}
		w.Set(w.log.U32(w.offset), port.Register(v.reg))
		w.offset, part.slots = w.offset+4, append(part.slots, int32(v.slot))
	}
	w.held = kept
}
