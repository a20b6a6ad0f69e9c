package racy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A machine writes the code of one instruction set.
type machine struct {
	// registers lists those that a test may use. The harness has the rest.
	registers []uint8
	// named is set if instructions can name variables.
	named  bool
	fences [trace.Full + 1]isa.Instr
	nop    isa.Instr
	// access writes an operation that has an address.
	access func(*writer, Op)
}

// newMachine returns a machine that knows its no-op and its fences.
func newMachine(arch litmus.Arch, nop string, fences fenceList) *machine {
	m := &machine{nop: parse(arch, nop)}
	for _, f := range slices.Backward(fences) {
		in := parse(arch, f.text)
		for orders := range m.fences {
			if trace.Orders(orders)&^f.orders == 0 {
				m.fences[orders] = in
			}
		}
	}
	return m
}

func parse(arch litmus.Arch, text string) isa.Instr {
	in, err := arch.Set().Parse(text)
	if err != nil {
		panic(fmt.Sprintf("racy: %s: %v", text, err))
	}
	return in
}

func machineFor(arch litmus.Arch) (*machine, error) {
	switch arch {
	case litmus.X86_64:
		return x86Machine(), nil
	case litmus.AArch64:
		return armMachine(), nil
	case litmus.RISCV:
		return riscvMachine(), nil
	}
	return nil, errors.New("unsupported: racy tests are for X86_64, AArch64 and RISCV")
}

// Program returns the test in real instructions, with its addresses and its
// scene as metadata. Its name is racy and its condition is true, until
// [script.Script.Exists] gives it another.
func (t *Test) Program() (*litmus.Program, error) {
	m, err := machineFor(t.Arch)
	if err != nil {
		return nil, err
	}
	test := &litmus.Test{Arch: t.Arch, Name: "racy", Threads: make([]litmus.Thread, len(t.Threads)), Cond: &litmus.Prop{Op: litmus.And}}
	w := writer{machine: m, layout: newLayout(), test: test, baseline: t.Baseline}
	defer w.release()
	if err := w.layOut(t); err != nil {
		return nil, err
	}
	test.Meta = t.Scene.AppendMeta(script.AppendAddresses(nil, w.memory, w.addresses))
	p := &litmus.Program{Test: test, Threads: test.Threads, Memory: w.memory, Cond: &litmus.Check{Op: litmus.And}}
	for id, ops := range t.Threads {
		if err := w.thread(id, ops); err != nil {
			return nil, err
		}
		registers := make(map[uint8]litmus.Value, len(w.bases))
		for _, b := range w.bases {
			address := litmus.Value{Kind: litmus.Address, Name: w.memory[b.variable].Name}
			registers[b.reg] = address
			test.Init = append(test.Init, litmus.Init{
				Ref: litmus.Ref{Location: litmus.Location{Kind: litmus.Register, Thread: id, Reg: b.reg}}, Values: []litmus.Literal{{Value: address}},
			})
		}
		test.Threads[id], p.Registers = w.code, append(p.Registers, registers)
	}
	return p, nil
}

// Script returns the accesses that the test's instructions make.
func (t *Test) Script() (*script.Script, error) {
	program, err := t.Program()
	if err != nil {
		return nil, err
	}
	return script.Of(program)
}

// A writer lowers one test, thread by thread.
type writer struct {
	*machine
	*layout
	test     *litmus.Test
	baseline bool
	operands []isa.Operand // the spare capacity is for those to come
	stored   int64         // the last value
	labels   int
	left     int // how many of the thread's operations are still to be written

	code    litmus.Thread
	bases   []base
	results []uint8 // the registers that take turns to hold what is read
	turn    int
	// Two spare registers: for the value of a store, and for an address.
	data, index uint8
	last        uint8 // holds what was last read, or is isa.NoReg
	// isZero is set if that was never written and a load comes next, whose address
	// can then add it as it is. A store would stray if a device got the value wrong.
	isZero bool
}

// A base is a register that starts as the address of a variable.
type base struct {
	variable int
	reg      uint8
}

// layOut checks the test's size, and declares its variables.
func (w *writer) layOut(t *Test) error {
	count := 0
	for _, ops := range t.Threads {
		count += len(ops)
		for _, op := range ops {
			if op.Kind > Delay || op.Orders > trace.Full {
				return errors.New("a racy test has an unknown kind of operation")
			} else if !w.isLowered(op) {
				continue
			}
			if err := w.add(op.Address, op.Writes()); err != nil {
				return err
			}
		}
	}
	if count > MaxOps || len(t.Threads) == 0 || len(t.Threads) > litmus.MaxThreads {
		return fmt.Errorf("a racy test has 1 to %d threads and at most %d operations", litmus.MaxThreads, MaxOps)
	}
	cells := w.number()
	w.arrays = !w.named && cells > MaxRegions && slices.ContainsFunc(t.Threads, func(ops []Op) bool { return !w.findBases(ops, MaxRegions) })
	w.declare(cells)
	for _, v := range w.memory {
		if v.IsArray {
			name := litmus.Ref{Location: litmus.Location{Kind: litmus.Memory, Name: v.Name}}
			w.test.Init = append(w.test.Init, litmus.Init{Ref: name, Type: litmus.TypeName{Name: "int"}, Length: len(v.Init)})
		}
	}
	return nil
}

// isLowered reports whether an operation's address will be in the test.
func (w *writer) isLowered(op Op) bool {
	return op.HasAddress() && (op.Kind != Flush || w.test.Arch != litmus.RISCV)
}

// findBases lists the variables whose addresses a thread needs in registers.
// It reports whether that took no more than the most.
func (w *writer) findBases(ops []Op, most int) bool {
	w.bases = w.bases[:0]
	hasRead := false
	for _, op := range ops {
		if w.isLowered(op) && (!w.named || hasRead && op.Dependency == ByAddress && op.Kind != Flush) {
			if v := w.place(op.Address).variable; w.base(v) == isa.NoReg {
				if len(w.bases) == most {
					return false
				}
				w.bases = append(w.bases, base{variable: v})
			}
		}
		hasRead = hasRead || op.Reads()
	}
	return true
}

// base returns the register that holds a variable's address, or isa.NoReg.
func (w *writer) base(variable int) uint8 {
	for _, b := range w.bases {
		if b.variable == variable {
			return b.reg
		}
	}
	return isa.NoReg
}

// allocate shares out the registers of a thread, and returns about how many
// steps it takes.
func (w *writer) allocate(id int, ops []Op) (steps int, err error) {
	const namedBases = 5 // any more are computed
	if w.named {
		w.findBases(ops, namedBases)
	} else if !w.findBases(ops, MaxRegions) {
		return 0, fmt.Errorf("thread %d uses more than %d blocks of %d bytes", id, MaxRegions, RegionSize)
	}
	results := 0
	for _, op := range ops {
		steps += 1 + int(op.Cycles)
		if op.Reads() {
			results++
		}
		if op.Kind == Exclusive || op.Kind == Swap && w.baseline && w.test.Arch == litmus.AArch64 {
			results++
		}
		if op.Kind > Store || op.Dependency != Free || op.Flags != 0 {
			steps += 3
		} else if op.Kind == Store && !w.named {
			steps++
		}
	}
	results = min(results, len(w.registers)-len(w.bases)-2)
	w.results, w.data, w.index = w.registers[:results], w.registers[results], w.registers[results+1]
	for i := range w.bases {
		w.bases[i].reg = w.registers[results+2+i]
	}
	return steps, nil
}

func (w *writer) thread(id int, ops []Op) error {
	steps, err := w.allocate(id, ops)
	if err != nil {
		return err
	}
	w.code, w.turn, w.last = make(litmus.Thread, 0, steps), 0, isa.NoReg
	readsZero := false
	for i, op := range ops {
		w.left = len(ops) - i
		switch {
		case op.Kind == Delay:
			for range op.Cycles {
				w.put(w.nop)
			}
		case op.Kind == Fence && op.Orders != 0:
			w.put(w.fences[op.Orders])
		case w.isLowered(op):
			if w.last == isa.NoReg || op.Kind == Flush || op.Dependency == ByData && !op.Writes() {
				op.Dependency = Free
			}
			w.isZero = readsZero && op.Kind == Load
			if w.access(w, op); op.Reads() {
				readsZero = !w.isWritten(op.Address)
			}
		}
	}
	return nil
}

func (w *writer) put(in isa.Instr) { w.code = append(w.code, litmus.Step{Instr: in}) }

func (w *writer) emit(form *isa.Form, args ...isa.Operand) {
	if cap(w.operands)-len(w.operands) < len(args) {
		w.operands = make([]isa.Operand, 0, 2*w.left+len(args))
	}
	start := len(w.operands)
	w.operands = append(w.operands, args...)
	w.put(isa.Instr{Form: form, Args: slices.Clip(w.operands[start:])})
}

// branch writes a branch to the next instruction.
func (w *writer) branch(form *isa.Form, args ...isa.Operand) {
	label := "L" + strconv.Itoa(w.labels)
	w.labels++
	w.emit(form, append(args, isa.Operand{Kind: isa.Target, Name: label})...)
	w.code = append(w.code, litmus.Step{Label: label})
}

// value returns what the next store writes.
func (w *writer) value() int64 {
	w.stored++
	return w.stored
}

// status returns the register whose turn it is.
func (w *writer) status() uint8 {
	if w.turn == len(w.results) {
		w.turn = 0
	}
	w.turn++
	return w.results[w.turn-1]
}

// result is status for a value that is read.
func (w *writer) result() uint8 {
	w.last = w.status()
	return w.last
}

// ordering returns 1 for an operation that acquires, plus 2 if it releases.
func (op Op) ordering() (index int) {
	if op.Flags&(trace.Acquire|trace.AcquirePC) != 0 {
		index = 1
	}
	if op.Flags&trace.Release != 0 {
		index += 2
	}
	return index
}
