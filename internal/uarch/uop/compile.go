package uop

import (
	"fmt"
	"slices"
	"sync"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// Compile returns the micro-operations of an x86 test. Any error is a [*litmus.Error].
func Compile(test *litmus.Program) (*Program, error) {
	p := &Program{Program: test, Code: make([]Thread, len(test.Threads))}
	if err := p.initialise(); err != nil {
		return nil, &litmus.Error{File: test.Test.File, Err: err}
	}
	r := recorders.Get().(*recorder)
	defer recorders.Put(r)
	for id, thread := range test.Threads {
		r.begin(p, thread)
		for i := range thread {
			if r.record(&thread[i]); r.err != nil {
				return nil, &litmus.Error{File: test.Test.File, Line: thread[i].Line, Err: r.err}
			}
		}
		prune(r.code, r.consulted)
		p.Code[id].Ops = link(r.code)
	}
	return p, nil
}

// recorders keep their memory from test to test, as a hunt compiles thousands.
var recorders = sync.Pool{New: func() any { return new(recorder) }}

// CheckArch says why the tests of an architecture cannot be compiled, if they cannot.
func CheckArch(arch litmus.Arch) error {
	if arch != litmus.X86 && arch != litmus.X86_64 {
		return fmt.Errorf("the simulator's cores are x86, so it cannot run %s tests", arch)
	}
	return nil
}

func (p *Program) initialise() (err error) {
	if err := CheckArch(p.Test.Arch); err != nil {
		return err
	}
	for _, key := range []string{"MemoryType", "MT"} {
		if value, ok := p.Test.Lookup(key); ok {
			return &isa.UnsupportedError{Feature: "memory types, which need " + isa.PageTables, What: key + "=" + value}
		}
	}
	if p.Space, err = newSpace(p.Program); err != nil {
		return err
	}
	for id, registers := range p.Registers {
		for reg, value := range registers {
			if err := p.admit(value); err != nil {
				return err
			}
			p.Code[id].Registers[reg] = p.Bits(value)
		}
	}
	for _, variable := range p.Memory {
		for _, value := range variable.Init {
			if err := p.admit(value); err != nil {
				return err
			}
		}
	}
	return nil
}

// prune drops what each step computes in vain, which is mostly flags, and
// the moves that only name a result. Consulted holds the registers that some
// step reads.
func prune(code [][]Op, consulted [Regs]bool) {
	var live [Regs]bool
	for reg := range sem.Negative {
		live[reg], consulted[reg] = true, true
	}
	for i, ops := range slices.Backward(code) {
		kept := len(ops)   // ops[kept:] stay
		isLastUse := false // ops[kept] is a move, after which its source is dead
		for j := len(ops) - 1; j >= 0; j-- {
			op := &ops[j]
			switch {
			case op.Kind == Compute && !live[op.Dest]:
				continue
			case op.Kind == Jump:
				live = consulted
			case isLastUse && op.Dest > Zero && ops[kept].In[0] == Operand{Reg: op.Dest}:
				live[op.Dest], op.Dest = false, ops[kept].Dest
				kept++
			}
			live[op.Dest] = false
			isLastUse = op.Kind == Compute && op.Fn == sem.First && op.In[1].Reg == Zero && !live[op.In[0].Reg]
			for k := range op.In {
				live[op.In[k].Reg] = true
			}
			kept--
			ops[kept] = *op
		}
		if kept == len(ops) && kept > 0 { // the instruction still takes its time
			kept--
			ops[kept] = newOp(Nop, ops[kept].Step)
		}
		code[i] = ops[kept:]
	}
}

// link joins the operations of all steps, and points jumps at them.
func link(code [][]Op) []Op {
	starts := make([]int32, len(code)+1)
	for i, ops := range code {
		starts[i+1] = starts[i] + int32(len(ops))
	}
	all := slices.Concat(code...)
	for i := range all {
		all[i].Target = starts[all[i].Target]
	}
	return all
}

var blank = Op{Dest: Zero, In: [...]Operand{{Reg: Zero}, {Reg: Zero}, {Reg: Zero}}}

func newOp(kind Kind, step *litmus.Step, in ...Operand) Op {
	op := blank
	op.Kind, op.Step = kind, step
	copy(op.In[:], in)
	return op
}
