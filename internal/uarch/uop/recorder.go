package uop

import (
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/x86"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// A recorder is the sem.Machine that writes down the micro-operations of a
// thread's steps. A step reads registers as they were before it, and sets
// them at its end. Both arms of an If run, each under its condition.
type recorder struct {
	// The other methods serve other architectures, and no x86 meaning calls them.
	sem.Machine

	program   *Program
	labels    map[string]int
	consulted [Regs]bool
	err       error
	end       int    // the index after the last step
	code      [][]Op // by step
	all       []Op   // holds those

	step    *litmus.Step
	ops     []Op
	values  []value
	written [Zero]sem.Value // 0 for a register that the step has not set
	set     []sem.Reg       // holds all the others
	guard   sem.Value
	free    Reg
	locked  bool
}

// A value is an operand, with what is known of it.
type value struct {
	Operand
	size int // the bytes above these are zero
}

// begin readies the recorder for a thread, in the memory that it has.
func (r *recorder) begin(p *Program, thread []litmus.Step) {
	*r = recorder{program: p, labels: map[string]int{}, end: len(thread), code: r.code[:0], all: r.all[:0], ops: r.ops, values: r.values, set: r.set}
	for i := range thread {
		if thread[i].IsLabel() {
			r.labels[thread[i].Label] = i
		}
	}
}

// record adds the operations of a step to the code. A jump's target is a step.
func (r *recorder) record(step *litmus.Step) {
	start := len(r.all)
	if !step.IsLabel() {
		r.translate(step)
		r.all = append(r.all, r.ops...)
	}
	r.code = append(r.code, r.all[start:])
}

// translate leaves the operations of an instruction in ops.
func (r *recorder) translate(step *litmus.Step) {
	r.step, r.ops, r.values = step, r.ops[:0], append(r.values[:0], value{})
	r.written, r.set, r.free, r.locked = [Zero]sem.Value{}, r.set[:0], Zero+1, false
	r.guard = r.Const(1)
	step.Instr.Form.Meaning(sem.M{Machine: r}, step.Instr.Args)
	r.setRegisters()
	if r.locked {
		// Nothing comes between the accesses, as they all wait for the line.
		first := slices.IndexFunc(r.ops, func(op Op) bool { return op.Kind == Load || op.Kind == Store })
		lock := newOp(Lock, step, r.ops[first].In[0])
		lock.Size = uint8(step.Instr.Form.Width)
		r.ops = append(slices.Insert(r.ops, first, lock), newOp(Unlock, step))
	}
	if len(r.ops) == 0 {
		r.emit(Nop)
	}
	if step.Instr.Find(isa.Memory) != nil && !slices.ContainsFunc(r.ops, func(op Op) bool { return op.Kind != Compute }) {
		r.program.leaks = true // it does nothing with the address but compute
	}
}

// setRegisters ends a step with its moves, which happen as if at once.
func (r *recorder) setRegisters() {
	slices.Sort(r.set)
	r.set = slices.Compact(r.set)
	for _, reg := range r.set {
		v := r.written[reg]
		if from := r.values[v].Reg; v != 0 && from < Reg(reg) && r.written[from] != 0 {
			r.written[reg] = r.compute(sem.First, v, r.Const(0))
		}
	}
	for _, reg := range r.set {
		if v := r.written[reg]; v != 0 {
			r.emit(Compute, v).Dest = Reg(reg)
		}
	}
}

func (r *recorder) emit(kind Kind, in ...sem.Value) *Op {
	r.ops = append(r.ops, blank)
	op := &r.ops[len(r.ops)-1]
	op.Kind, op.Step = kind, r.step
	for i, v := range in {
		op.In[i] = r.values[v].Operand
	}
	return op
}

func (r *recorder) name(o Operand, size int) sem.Value {
	r.values = append(r.values, value{o, size})
	return sem.Value(len(r.values) - 1)
}

// result gives an operation a new temporary.
func (r *recorder) result(op *Op, size int) sem.Value {
	op.Dest = r.free
	r.free++
	return r.name(Operand{Reg: op.Dest}, size)
}

func (r *recorder) compute(fn sem.Op, a, b sem.Value) sem.Value {
	op := r.emit(Compute, a, b)
	op.Fn = fn
	return r.result(op, 8)
}

// Const implements sem.Machine.
func (r *recorder) Const(n int64) sem.Value { return r.name(Operand{n, Zero}, 8) }

// Apply implements sem.Machine. What it folds away never hides a dependency.
func (r *recorder) Apply(fn sem.Op, a, b sem.Value) sem.Value {
	switch x, y := r.values[a], r.values[b]; {
	case x.Reg == Zero && y.Reg == Zero:
		return r.Const(fn.Eval(x.Const, y.Const))
	case fn == sem.Add && y.Reg == Zero:
		return r.name(Operand{x.Const + y.Const, x.Reg}, 8)
	case fn == sem.ZeroExtend && y.Reg == Zero && int64(x.size) <= y.Const:
		return a
	}
	return r.compute(fn, a, b)
}

// Variable implements sem.Machine.
func (r *recorder) Variable(name string) sem.Value {
	return r.Const(r.program.address(r.program.Variable(name)))
}

// Code implements sem.Machine. Only jumps use its result, which is the index of a step.
func (r *recorder) Code(label string, offset int64) sem.Value {
	if label == "" || offset != 0 {
		r.err = fmt.Errorf("%s must name a label, as the simulator gives instructions no length", r.step.Instr.Form.Mnemonic)
	}
	return r.Const(int64(r.labels[label]))
}

// Reg implements sem.Machine.
func (r *recorder) Reg(reg sem.Reg) sem.Value {
	if v := r.written[reg]; v != 0 {
		return v
	}
	r.consulted[reg] = true
	return r.name(Operand{Reg: Reg(reg)}, 8)
}

// SetReg implements sem.Machine.
func (r *recorder) SetReg(reg sem.Reg, v sem.Value) {
	if r.values[r.guard].Operand != (Operand{1, Zero}) {
		v = sem.M{Machine: r}.Select(r.guard, v, r.Reg(reg))
	}
	r.written[reg], r.set = v, append(r.set, reg)
}

// If implements sem.Machine.
func (r *recorder) If(cond sem.Value, then, otherwise func()) {
	outer := r.guard
	for fn, arm := range []func(){sem.And: then, sem.AndNot: otherwise} {
		if arm != nil {
			r.guard = r.Apply(sem.Op(fn), outer, cond)
			arm()
		}
	}
	r.guard = outer
}

// access emits a load or a store. Accesses that must be single-copy atomic
// together are locked, which orders more than they need.
func (r *recorder) access(kind Kind, a sem.Access, in ...sem.Value) *Op {
	r.locked = r.locked || a.Mode&(sem.Atomic|sem.Joined) != 0
	op := r.emit(kind, append(append(make([]sem.Value, 0, 3), a.Address), in...)...)
	op.Size = uint8(a.Size)
	return op
}

// Load implements sem.Machine.
func (r *recorder) Load(from sem.Access) sem.Value { return r.result(r.access(Load, from), from.Size) }

// Store implements sem.Machine.
func (r *recorder) Store(to sem.Access, v sem.Value) sem.Value {
	r.access(Store, to, v, r.guard)
	return r.Const(0)
}

// Fence implements sem.Machine. Stores stay in order with no help from SFENCE.
func (r *recorder) Fence(name string) {
	switch name {
	case "MFENCE":
		r.emit(Fence)
	case "LFENCE":
		r.emit(Wait)
	case "CLFLUSH":
		r.emit(Flush, r.effective(*r.step.Instr.Find(isa.Memory))).Size = 1
	}
}

// effective returns the address of an operand, as lea computes it.
func (r *recorder) effective(operand isa.Operand) sem.Value {
	lea, err := x86.ATT{}.Table().Match("leaq", operand, isa.R(x86.AX, 8))
	if err != nil {
		r.err = err
		return r.Const(0)
	}
	before := r.written
	lea.Form.Meaning(sem.M{Machine: r}, lea.Args)
	address := r.written[x86.AX]
	r.written = before
	return address
}

// Jump implements sem.Machine.
func (r *recorder) Jump(cond, target sem.Value) {
	r.emit(Jump, cond).Target = int32(r.values[target].Const)
}

// Return implements sem.Machine. A test holds no call, so the thread ends.
func (r *recorder) Return(sem.Value) { r.Jump(r.Const(1), r.Const(int64(r.end))) }
