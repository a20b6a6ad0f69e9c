package script

import (
	"fmt"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/trace"
)

// An Account tells of a violation in the terms of its test, for JSON.
type Account struct {
	// Run counts from 1.
	Run    int    `json:"run"`
	Model  string `json:"model"`
	Rule   Rule   `json:"rule"`
	Reason string `json:"reason"`
	Proof
}

// A Proof is a cycle, or else two cases that cover all that could have
// happened. For a value that was never stored it is one link with no edge.
type Proof struct {
	Cycle []Link `json:"cycle,omitempty"`
	Cases []Case `json:"cases,omitempty"`
}

// A Link is an event that must precede the next of a cycle.
type Link struct {
	Event
	Edge trace.Relation `json:"edge,omitempty"`
	// Because lists the events that show the order of two stores.
	Because []Event `json:"because,omitempty"`
}

// A Case supposes that one store to a variable came before another.
type Case struct {
	First  Event `json:"first"`
	Second Event `json:"second"`
	Proof
}

// An Event is what an instruction did in a run, or a final value.
type Event struct {
	// Thread is -1 for a final value.
	Thread int `json:"thread"`
	// Step counts the thread's rows from 1. Line is that of the test's file, if it has one.
	Step        int    `json:"step,omitempty"`
	Line        int    `json:"line,omitempty"`
	Instruction string `json:"instruction,omitempty"`
	// Kind is R, W, RMW, F or final.
	Kind     string `json:"kind"`
	Location string `json:"location,omitempty"`
	// Value is what it wrote, or else what it read. Old is what an RMW read.
	Value uint64 `json:"value"`
	Old   uint64 `json:"old,omitempty"`
}

var kindNames = [...]string{trace.Load: "R", trace.Store: "W", trace.Atomic: "RMW", trace.Fence: "F", trace.ISB: "F", trace.Final: "final"}

// Event describes an operation of the violation's trace.
func (v *Violation) Event(i int) Event {
	s, op := v.Script, v.Trace.Ops[i]
	e := Event{Thread: -1, Kind: kindNames[op.Kind], Value: op.Value}
	if op.Kind != trace.Final {
		e.Thread, e.Step = int(op.Thread), s.Steps[v.Origins[i]]+1
		step := s.Program.Threads[e.Thread][e.Step-1]
		e.Line, e.Instruction = step.Line, s.Program.Test.Arch.Set().Format(step.Instr, isa.Litmus)
	}
	if op.Kind != trace.Fence && op.Kind != trace.ISB {
		e.Location = s.CellName(int(op.Addr))
	}
	if op.Kind == trace.Atomic {
		e.Old = op.Old
	}
	return e
}

// Where returns an event's place in the test.
func (e Event) Where() string {
	switch {
	case e.Thread < 0:
		return "the end"
	case e.Line == 0:
		return fmt.Sprintf("P%d row %d", e.Thread, e.Step)
	}
	return fmt.Sprintf("P%d line %d", e.Thread, e.Line)
}

// What says what an event did.
func (e Event) What() string {
	switch e.Kind {
	case "R":
		return fmt.Sprintf("reads %s=%d", e.Location, e.Value)
	case "W":
		return fmt.Sprintf("writes %s=%d", e.Location, e.Value)
	case "RMW":
		return fmt.Sprintf("reads %s=%d and writes %d", e.Location, e.Old, e.Value)
	case "F":
		return "is a fence"
	}
	return fmt.Sprintf("has %s=%d", e.Location, e.Value)
}

// Account returns the violation in the terms of its test.
func (v *Violation) Account() *Account {
	a := &Account{Run: v.Run + 1, Model: v.Model.String(), Rule: v.Rule, Reason: v.Reason()}
	if v.Rule == NeverStored {
		a.Cycle = []Link{{Event: v.Event(v.Reader)}}
	} else {
		a.Proof = v.proof(v.Explanation)
	}
	return a
}

func (v *Violation) proof(e *trace.Explanation) (p Proof) {
	for _, step := range e.Cycle {
		link := Link{Event: v.Event(step.Op), Edge: step.Relation}
		for _, op := range step.Because {
			link.Because = append(link.Because, v.Event(op))
		}
		p.Cycle = append(p.Cycle, link)
	}
	for _, c := range e.Cases {
		p.Cases = append(p.Cases, Case{v.Event(c.First), v.Event(c.Second), v.proof(&c.Explanation)})
	}
	return p
}

// Reason says in a sentence what the run broke.
func (v *Violation) Reason() string {
	switch v.Rule {
	case Coherence:
		if old, isShared := v.replacedTwice(); isShared {
			return fmt.Sprintf("two stores both replaced %s=%d, so one of them was lost", v.Event(v.Explanation.Cycle[0].Op).Location, old)
		}
		return "the accesses to one variable fit no single order of its values"
	case Atomicity:
		return "a store came between the read and the write of an atomic or an exclusive pair"
	case GlobalOrder:
		return fmt.Sprintf("no order of all accesses keeps what %s keeps in order", v.Model)
	}
	op, verb := v.Trace.Ops[v.Reader], "reads"
	switch op.Kind {
	case trace.Store:
		op.Value, verb = op.Old, "overwrites"
	case trace.Atomic:
		op.Value = op.Old
	case trace.Final:
		verb = "has"
	}
	text := fmt.Sprintf("%s %s %s=%d, which ", v.Event(v.Reader).Where(), verb, v.Script.CellName(int(op.Addr)), op.Value)
	for _, store := range v.Script.Trace.Ops {
		if store.Kind == trace.Store && store.Addr == op.Addr && store.Value == op.Value {
			return text + "is the value of a store-exclusive that failed"
		}
	}
	return text + "nobody stored there"
}

// replacedTwice returns the value that the two writes of a cycle both say they replaced, if they do.
func (v *Violation) replacedTwice() (old uint64, ok bool) {
	cycle := v.Explanation.Cycle
	if len(cycle) != 2 {
		return 0, false
	}
	a, b := v.Trace.Ops[cycle[0].Op], v.Trace.Ops[cycle[1].Op]
	says := func(op trace.Op) bool { return op.Kind == trace.Atomic || op.Flags&trace.Overwrites != 0 }
	return a.Old, says(a) && says(b) && a.Old == b.Old
}

// Lines returns the rule with its reason, and then the proof.
func (v *Violation) Lines() []string { return v.Account().Lines() }

// Lines returns the rule with its reason, and then the proof.
func (a *Account) Lines() []string {
	return a.appendTo([]string{fmt.Sprintf("%s: %s", a.Rule, a.Reason)}, "  ")
}

func (p Proof) appendTo(lines []string, indent string) []string {
	for i, c := range p.Cases {
		order := fmt.Sprintf("%s=%d (%s) is stored before %[1]s=%[4]d (%[5]s)", c.First.Location, c.First.Value, c.First.Where(), c.Second.Value, c.Second.Where())
		// The last case runs on at the same depth, so that a long proof stays narrow.
		if i == 0 || len(c.Cases) == 0 {
			lines = c.appendTo(append(lines, indent+"if "+order+":"), indent+"  ")
		} else {
			lines = c.appendTo(append(lines, indent+"so "+order+", and then"), indent)
		}
	}
	var where, instruction, what int
	for _, link := range p.Cycle {
		where, instruction, what = max(where, len(link.Where())), max(instruction, len(link.Instruction)), max(what, len(link.What()))
	}
	for i, link := range p.Cycle {
		line := fmt.Sprintf("%s%-*s  %-*s  %-*s", indent, where, link.Where(), instruction, link.Instruction, what, link.What())
		if link.Edge != "" {
			line += fmt.Sprintf("  -%s-> %s", link.Edge, p.Cycle[(i+1)%len(p.Cycle)].Where())
		}
		for j, e := range link.Because {
			line += fmt.Sprintf("%s %s %s", [...]string{", as", " and"}[min(j, 1)], e.Where(), e.What())
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return lines
}
