package script

import (
	"context"

	"github.com/concord-verify/concord/trace"
)

// A Violation is a run that a model forbids.
type Violation struct {
	Script *Script
	Model  trace.Model
	// Run counts from 0 in its recording, and Values are its own, by slot.
	Run    int
	Values []uint32
	// Trace is the run. Origins holds the index of each of its operations in the script's.
	Trace   *trace.Trace
	Origins []int
	Rule    Rule
	// Explanation is nil if the rule is NeverStored. Reader is then the index in
	// Trace of the operation that met the value.
	Explanation *trace.Explanation
	Reader      int
}

// A Rule is the part of a model that a run breaks.
type Rule string

// The rules.
const (
	NeverStored Rule = "never stored" // each value that is read was stored there
	Coherence   Rule = "coherence"    // all threads agree on the order of one variable's values
	Atomicity   Rule = "atomicity"    // no store comes between the halves of an atomic
	GlobalOrder Rule = "global order" // one order holds all that the model keeps in order
)

func (v *Violation) findOrigins() {
	failed := map[int]bool{}
	for i, slot := range v.Script.Slots {
		if v.Script.Trace.Ops[slot.Op].Kind == trace.Store && v.Values[i] != 0 {
			failed[slot.Op] = true
		}
	}
	for op := range v.Script.Trace.Ops {
		if !failed[op] {
			v.Origins = append(v.Origins, op)
		}
	}
}

// ruleOf returns the rule that an explanation of a trace appeals to.
func (c *Checker) ruleOf(ctx context.Context, t *trace.Trace, e *trace.Explanation) Rule {
	cells := map[uint64]bool{}
	var visit func(*trace.Explanation)
	visit = func(e *trace.Explanation) {
		for _, step := range e.Cycle {
			if op := t.Ops[step.Op]; op.Kind != trace.Fence && op.Kind != trace.ISB {
				cells[op.Addr] = true
			}
		}
		for i := range e.Cases {
			visit(&e.Cases[i].Explanation)
		}
	}
	if visit(e); len(cells) > 1 {
		return GlobalOrder
	}

	// Is that one cell still wrong if other stores may come inside its atomics?
	c.trace.Reset()
	for _, op := range t.Ops {
		if op.Kind == trace.Fence || op.Kind == trace.ISB || !cells[op.Addr] {
			continue
		}
		if op.Flags &= trace.Overwrites; op.Kind == trace.Atomic {
			c.trace.Ops = append(c.trace.Ops, trace.Op{Kind: trace.Load, Thread: op.Thread, Addr: op.Addr, Value: op.Old})
			op.Kind = trace.Store
		}
		c.trace.Ops = append(c.trace.Ops, op)
	}
	if verdict, _ := c.checker.Check(ctx, &c.trace); verdict == trace.Allowed {
		return Atomicity
	}
	return Coherence
}
