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

// A scriptWriter writes the function that runs one thread of a script once,
// given the thread's block. It logs a value only when its register is about to
// be written, so a short thread has nothing between its instructions.
type scriptWriter struct {
	*ScriptCompiler
	thread int
	steps  litmus.Thread
	// The thread's operations and slots that are still to come start at these.
	op, slot int

	*frame
	offset   int // from log, of the next value
	operands []isa.Operand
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

func (w *scriptWriter) write(c *ScriptCompiler, thread int) (err error) {
	if thread == 0 {
		w.op, w.slot = 0, 0
	}
	w.ScriptCompiler, w.thread, w.steps, w.held, w.exclusiveUntil = c, thread, c.Program.Threads[thread], w.held[:0], -1
	lent, unset := w.survey()
	if w.frame, err = w.snippets.frame(lent); err != nil {
		return err
	}
	if err := checkRegisters(w.machine, w.Program, thread, w.lent); err != nil {
		return err
	}
	w.text = append(w.text, w.entry...)
	w.prologue(unset)
	err = w.body()
	w.logUpTo(len(w.steps))
	w.text = append(w.text, w.exit...)
	return err
}

func (w *scriptWriter) put(kind snippetKind, reg, other port.Reg, value int) {
	w.text = append(w.text, w.snippets.code(snippet{int64(value), kind, reg, other})...)
}

// survey returns the thread's registers, and those that need no first value
// because a load is the first to name them.
func (w *scriptWriter) survey() (named, unset registerSet) {
	slots := w.Slots[w.slot:]
	for i := range w.steps {
		in := &w.steps[i].Instr
		if in.Form == nil {
			continue
		}
		var once, twice registerSet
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
	count := len(w.Slots) - w.slot - len(slots)
	w.parts[w.thread].slots = make([]int32, 0, count)
	return named &^ (1 << w.Program.Test.Arch.Set().Registers().Zero), unset
}

// isAt reports whether an operation is made by a step of this thread.
func (w *scriptWriter) isAt(op, step int) bool {
	return op < len(w.Steps) && w.Steps[op] == step && int(w.Trace.Ops[op].Thread) == w.thread
}

func (w *scriptWriter) prologue(unset registerSet) {
	w.offset = 4 * (w.finals + w.parts[w.thread].stamps)
	for _, reg := range w.lent {
		if unset>>reg&1 != 0 {
			continue
		}
		if v := w.Program.Registers[w.thread][reg]; v.Kind == litmus.Address {
			w.put(setSum, reg, w.base, int(w.variables[w.Program.Variable(v.Name)])+int(v.Int))
		} else {
			w.put(setConstant, reg, 0, int(v.Int))
		}
	}
	w.put(clearFlags, w.log, 0, 0)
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
		if err := w.add(step, isOp); err != nil {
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
func (w *scriptWriter) add(step *litmus.Step, isOp bool) error {
	in, err := adapt(w.machine, step)
	if err != nil {
		return err
	}
	start := len(w.text)
	for i := range in.Args {
		o := &in.Args[i]
		if o.Kind != isa.Target && (o.Kind != isa.Memory || o.Name == "") {
			continue
		}
		w.operands = append(w.operands[:0], in.Args...)
		if in.Args = w.operands; o.Kind == isa.Memory {
			in.Args[i] = isa.At(w.base, int64(w.variables[w.variable(o.Name, isOp)])+o.Value)
		} else {
			in.Args[i] = isa.Ahead(0)
			trial, _ := in.Append(w.text)
			in.Args[i].Value = int64(len(trial) - start)
		}
		break
	}
	if w.text, err = in.Append(w.text); err != nil {
		return &litmus.Error{Line: step.Line, Err: &asm.Error{Text: w.machine.Set.Format(in, isa.Litmus), Err: err}}
	}
	return nil
}

// variable finds one by its name, which is mostly that of the operation's cell.
func (w *scriptWriter) variable(name string, isOp bool) int {
	if isOp {
		if v := w.Cells[w.Trace.Ops[w.op].Addr].Variable; w.Program.Memory[v].Name == name {
			return v
		}
	}
	return w.Program.Variable(name)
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
		if slices.ContainsFunc(w.held, func(v heldValue) bool { return v.reg == w.base }) {
			return errors.New("only one loaded value may be overwritten between a load-exclusive and its store")
		}
		w.put(setSum, w.base, v.reg, 0)
		w.held[i].reg = w.base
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
		for ; w.offset >= immediateLimit; w.offset -= immediateLimit - 4 {
			w.put(setSum, w.log, w.log, immediateLimit-4)
		}
		w.put(storeWord, v.reg, w.log, w.offset)
		w.offset, part.slots = w.offset+4, append(part.slots, int32(v.slot))
	}
	w.held = kept
}
