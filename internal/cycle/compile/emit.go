package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/litmus"
)

// A machine writes the instructions of one architecture.
type machine interface {
	// access writes a, which is not the write of an update. If it has an
	// address or data dependency, on is the read that it depends on. It
	// returns the register that holds the value read, if there is one.
	access(a *access, on *source) isa.Operand
	// branch writes a branch on a register to the next instruction.
	branch(on *source)
}

// A source is a read that an access depends on.
type source struct {
	*cycle.Dependency
	value isa.Operand
}

// flows reports whether there is a dependency, and of that flow.
func (s *source) flows(flow cycle.Flow) bool { return s != nil && s.Flow == flow }

// A binding is a register that starts with a value, in each thread that needs
// the value. Later threads use it for nothing else.
type binding struct {
	value litmus.Value
	reg   uint8
}

// An emitter gives a plan its instructions, registers and condition.
type emitter struct {
	*plan
	test     litmus.Test
	cond     litmus.Prop
	table    *isa.Table
	bindings []binding
	labels   int
	err      error

	// The thread in hand.
	id      int
	code    litmus.Thread
	free    []uint8
	taken   int // of free
	scratch [2]isa.Operand
	on      source
	flushed int // lines that only a flush names
}

// Uses of the registers that a thread overwrites at will.
const (
	scratchAddress = iota
	scratchStatus
)

func (e *emitter) emit(p *plan) (*litmus.Test, error) {
	*e = emitter{
		plan: p, table: p.Arch.Set().Table(), bindings: e.bindings[:0], free: e.free,
		test: litmus.Test{Arch: p.Arch, Cond: &e.cond, Init: e.test.Init[:0], Threads: e.test.Threads[:0]},
		cond: litmus.Prop{Op: litmus.And, Args: e.cond.Args[:0]},
	}
	var m machine
	switch p.Arch {
	case litmus.AArch64:
		m = armMachine{e}
	case litmus.RISCV:
		m = riscvMachine{e}
	default:
		m = x86Machine{e}
	}
	for _, l := range p.locations {
		variable := litmus.Location{Kind: litmus.Memory, Name: l.name}
		if p.Type != "" {
			e.declare(variable).Type.Name = p.Type
		}
		if l.initial != 0 {
			e.declare(variable).Values = e.number(l.initial)
		}
		if l.checked {
			e.require(variable, l.final())
		}
	}
	for e.id = 0; e.id < len(p.threads) && e.err == nil; e.id++ {
		e.thread(m, p.threads[e.id])
	}
	e.finish()
	return &e.test, e.err
}

func (e *emitter) thread(m machine, accesses []*access) {
	e.code, e.scratch, e.taken, e.flushed = e.steps.room(4*len(accesses)), [2]isa.Operand{}, 0, 0
	e.free = slices.DeleteFunc(append(e.free[:0], e.Arch.Set().Registers().Free...), func(reg uint8) bool {
		return slices.ContainsFunc(e.bindings, func(b binding) bool { return b.reg == reg })
	})
	var on *source
	for _, a := range accesses {
		// RISC-V tests can write any ordering on a dependent access.
		suits := a.Suits(a.dir) || on != nil && e.Arch == litmus.RISCV
		// On AArch64, inserted fences follow the address or the branch that they wait for.
		late := e.Arch == litmus.AArch64 && on != nil && on.Flow != cycle.Data
		if !late {
			e.inserted(a)
		}
		if on != nil && on.Flow >= cycle.Control {
			if m.branch(on); on.Flow == cycle.ControlSync {
				e.fence(e.Sync, a)
			}
			if on = nil; late {
				e.inserted(a)
			}
		}
		var value isa.Operand
		switch {
		case a.update() == nil && !suits:
			e.err = cmp.Or(e.err, error(&unsuited{a.Name, a.dir, *a.in}))
			return
		case a.update() == nil || a.dir == cycle.Read:
			value = m.access(a, on)
		}
		if a.checked {
			e.requireIn(value, a.expected())
		}
		if on = nil; a.out != nil && a.out.Kind == cycle.Dependent {
			on, e.on = &e.on, source{a.out.Dependency, value}
		} else if a.out != nil && a.out.Kind == cycle.Fenced {
			e.fence(a.out.Fence, a.next)
		}
	}
	e.test.Threads = append(e.test.Threads, e.code)
}

// An unsuited is an annotation that no instruction has for its access. Searches
// meet many, so the message is made only when it is wanted.
type unsuited struct {
	name string
	dir  cycle.Dir
	in   cycle.Edge
}

func (u *unsuited) Error() string {
	return fmt.Sprintf("the annotation %s does not suit the %s at the end of %s", u.name, [...]string{cycle.Write: "write", cycle.Read: "read"}[u.dir], u.in)
}

// inserted writes the fences that stand before a.
func (e *emitter) inserted(a *access) {
	for _, f := range a.fences {
		e.fence(f, a)
	}
}

// fence writes a fence that stands before the access next.
func (e *emitter) fence(f *cycle.Fence, next *access) {
	args := make([]isa.Operand, 0, 2)
	for _, option := range f.Options {
		args = append(args, isa.Word(option))
	}
	switch f.Flushes {
	case cycle.PreviousLine:
		args = append(args, named(next.previous.location.name))
	case cycle.NextLine:
		args = append(args, named(next.location.name))
	case cycle.OtherLine:
		args = append(args, named("_"+locationName(2+e.flushed)))
		e.flushed++
	}
	e.add(f.Mnemonic, args...)
}

// finish puts the initial state in order and gives the test its question.
func (e *emitter) finish() {
	t := &e.test
	slices.SortFunc(t.Init, func(a, b litmus.Init) int {
		return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Reg, b.Reg), cmp.Compare(a.Name, b.Name))
	})
	switch {
	case e.Observe:
		for _, atom := range t.Cond.Args {
			t.Locations = append(t.Locations, litmus.Shown{Ref: atom.Left})
		}
		t.Quantifier, t.Cond.Args = litmus.Forall, nil
	case e.Negate:
		t.Quantifier = litmus.NotExists
	}
}

func (e *emitter) failf(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

// add appends an instruction to the thread.
func (e *emitter) add(mnemonic string, args ...isa.Operand) {
	in, err := e.table.Match(mnemonic, e.operands.keep(args...)...)
	if err != nil {
		e.failf("%s has no instruction for an access of the cycle: %w", e.Arch, err)
	}
	e.code = append(e.code, litmus.Step{Instr: in})
}

// newLabel returns a target whose name no other has.
func (e *emitter) newLabel(prefix string) isa.Operand {
	e.labels++
	return isa.Operand{Kind: isa.Target, Name: fmt.Sprintf("%s%02d", prefix, e.labels-1)}
}

func (e *emitter) place(label isa.Operand) { e.code = append(e.code, litmus.Step{Label: label.Name}) }

// fresh returns a register that the thread has not used.
func (e *emitter) fresh(size int) isa.Operand {
	if e.taken == len(e.free) {
		e.failf("P%d needs more registers than %s has", e.id, e.Arch)
		return isa.R(0, size)
	}
	e.taken++
	return isa.R(e.free[e.taken-1], size)
}

func (e *emitter) scratchRegister(use, size int) isa.Operand {
	if !e.scratch[use].Reg.Valid() {
		e.scratch[use] = e.fresh(size)
	}
	return e.scratch[use]
}

// bound returns the register that starts with a value.
func (e *emitter) bound(value litmus.Literal, size int) isa.Operand {
	i := slices.IndexFunc(e.bindings, func(b binding) bool { return b.value == value.Value })
	if i < 0 {
		i, e.bindings = len(e.bindings), append(e.bindings, binding{value.Value, e.fresh(size).Reg.Num})
	}
	reg := isa.R(e.bindings[i].reg, size)
	e.declare(e.register(reg)).Values = e.literals.keep(value)
	return reg
}

// base returns the register that holds the address of a's location.
func (e *emitter) base(a *access) isa.Operand {
	return e.bound(litmus.Literal{Value: litmus.Value{Kind: litmus.Address, Name: a.location.name}}, 8)
}

// startsInRegister reports whether a constant is given by the initial state,
// for an architecture whose instructions can hold those below a limit.
func (e *emitter) startsInRegister(value, limit int64) bool {
	return e.ConstantsInInit || value >= limit
}

// constant returns the register that starts with a number.
func (e *emitter) constant(value int64, size int) isa.Operand {
	return e.bound(e.number(value)[0], size)
}

func (e *emitter) number(value int64) []litmus.Literal {
	literal := litmus.Literal{Value: litmus.Value{Int: value}}
	if e.Hex {
		literal.Spelling = "0x" + strconv.FormatInt(value, 16)
	}
	return e.literals.keep(literal)
}

func (e *emitter) register(reg isa.Operand) litmus.Location {
	return litmus.Location{Kind: litmus.Register, Thread: e.id, Reg: reg.Reg.Num}
}

// declare returns the item of the initial state for a location, adding one
// that is zero if there is none. It is valid until the next call.
func (e *emitter) declare(l litmus.Location) *litmus.Init {
	i := slices.IndexFunc(e.test.Init, func(item litmus.Init) bool { return item.Location == l })
	if i < 0 {
		i, e.test.Init = len(e.test.Init), append(e.test.Init, litmus.Init{Ref: litmus.Ref{Location: l}, Values: e.literals.keep(litmus.Literal{})})
	}
	return &e.test.Init[i]
}

// require adds to the condition that a location ends with a value.
func (e *emitter) require(l litmus.Location, value int64) {
	e.cond.Args = append(e.cond.Args, e.props.add(litmus.Prop{Op: litmus.Equals, Left: litmus.Ref{Location: l}, Values: e.number(value)}))
}

// requireIn is require for a register, which takes the type of the locations
// unless it has one.
func (e *emitter) requireIn(reg isa.Operand, value int64) {
	if e.require(e.register(reg), value); e.Type != "" {
		item := e.declare(e.register(reg))
		item.Type.Name = cmp.Or(item.Type.Name, e.Type)
	}
}

// reserve writes an exclusive pair, given how to write the pair itself and a
// branch that is taken if the store fails.
func (e *emitter) reserve(statusSize int, pair func(status isa.Operand), retry func(status, label isa.Operand)) {
	if e.NoRetry {
		status := e.fresh(statusSize)
		pair(status)
		e.requireIn(status, 0)
		return
	}
	label, status := e.newLabel("Loop"), e.scratchRegister(scratchStatus, statusSize)
	e.place(label)
	pair(status)
	retry(status, label)
}

// size returns the bytes that a reads or writes.
func (e *emitter) size(a *access) int { return cmp.Or(a.Size, e.Size) }

// named returns the memory operand that names a variable.
func named(name string) isa.Operand { return isa.Operand{Kind: isa.Memory, Name: name} }

// at returns the memory operand at some offset from the address in a register.
func at(base isa.Operand, offset int) isa.Operand { return isa.At(base.Reg.Num, int64(offset)) }

// maskBit is a bit that no value has, so that masking with it gives zero.
const maskBit = 128

// hoistLast moves the last instruction up to an earlier place in the thread.
// Registers are chosen in another order than the one they are used in.
func (e *emitter) hoistLast(to int) {
	last := len(e.code) - 1
	e.code = slices.Insert(e.code[:last], to, e.code[last])
}
