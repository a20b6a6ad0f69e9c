package enum

import (
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// A tracer is the sem.Machine that lists the paths of a thread. It runs the
// thread once for each, replaying a list of choices and changing the last.
type tracer struct {
	test    *test
	options *Search
	writers []int // of each variable; nil if loads are not forwarded
	thread  int
	path
	choices []choice
	made    int // of choices, in this run

	registers   [sem.Regs]registerState
	zero        sem.Reg
	at, next    place
	step        *litmus.Step
	first       int32 // the first event of the instruction
	loops       []place
	reservation reservation
	stopped     bool

	kept path // the memory of all finished paths
}

// A reservation is what an exclusive load leaves for a store.
type reservation struct {
	address datum
	size    int // 0 if there is none
	last    int // the event that is the load's last access
}

type choice struct {
	taken, of int
	values    []datum // if it is among those that a term may have
}

type place struct{ thread, index int }

type registerState struct {
	term   termID
	late   bool
	writer int32 // its event plus one
}

func (t *tracer) run() {
	t.path = path{events: t.events[:0], terms: append(t.terms[:0], term{}), constraints: t.constraints[:0]}
	t.made, t.loops, t.stopped, t.registers = 0, t.loops[:0], false, [sem.Regs]registerState{}
	t.Unreserve()
	for r, v := range t.test.Registers[t.thread] {
		t.registers[r].term = t.constant(t.test.datum(v))
	}
	t.at = place{t.thread, 0}
	for count := 0; !t.stopped && t.at.index < len(t.test.code[t.at.thread].steps); count++ {
		t.step, t.first = t.test.code[t.at.thread].steps[t.at.index], int32(len(t.events))
		if max(count, len(t.events)) > maxPathLength {
			t.failf("P%d runs for longer than the limit of %d steps", t.thread, maxPathLength)
			break
		}
		t.next = place{t.at.thread, t.at.index + 1}
		t.step.Instr.Form.Meaning(sem.M{Machine: t}, t.step.Instr.Args)
		t.at = t.next
	}
	for r, state := range t.registers {
		t.final[r] = state.term
	}
}

// failf ends the path with an error, which counts if the model allows the path.
func (t *tracer) failf(format string, args ...any) {
	if !t.stopped {
		text := t.test.Test.Arch.Set().Format(t.step.Instr, isa.Litmus)
		t.stopped, t.fault = true, textfile.Errorf(t.test.Test.File, t.step.Line, "%q: %w", text, fmt.Errorf(format, args...))
	}
}

func (t *tracer) choose(of int) int {
	if t.stopped {
		return 0
	}
	if t.made == len(t.choices) {
		t.choices = append(t.choices, choice{of: of})
	}
	t.made++
	return t.choices[t.made-1].taken
}

// Choose implements sem.Machine.
func (t *tracer) Choose() bool { return t.choose(2) == 1 }

// emit adds an event, and returns it as an input of later ones.
func (t *tracer) emit(e event) inputs {
	if t.stopped {
		return 0
	}
	e.first, e.step = t.first, t.step
	t.events = append(t.events, e)
	return 1 << (int32(len(t.events)-1) - t.first)
}

// Variable implements sem.Machine.
func (t *tracer) Variable(name string) sem.Value {
	return handle{term: t.constant(t.test.variableAddress(t.test.Variable(name), 0))}.pack()
}

// Code implements sem.Machine.
func (t *tracer) Code(label string, offset int64) sem.Value {
	d := t.test.codeAddress(t.at.thread, t.at.index)
	if label != "" {
		d = t.test.labelAddress(t.at.thread, label)
	}
	d.n += offset
	return handle{term: t.constant(d)}.pack()
}

// Reg implements sem.Machine.
func (t *tracer) Reg(r sem.Reg) sem.Value {
	if r == t.zero {
		return 0
	}
	state := t.registers[r]
	return handle{state.term, t.emit(event{kind: ReadRegister, reg: r, loaded: state.term, writer: state.writer - 1}), state.late}.pack()
}

// SetReg implements sem.Machine.
func (t *tracer) SetReg(r sem.Reg, v sem.Value) {
	if h := unpack(v); r != t.zero && !t.stopped {
		t.emit(event{kind: WriteRegister, reg: r, stored: h.term, data: h.from})
		t.registers[r] = registerState{h.term, h.late, int32(len(t.events))}
	}
}

// Fence implements sem.Machine.
func (t *tracer) Fence(name string) { t.emit(event{kind: Fence, fence: name}) }

// If implements sem.Machine.
func (t *tracer) If(cond sem.Value, then, otherwise func()) {
	if t.decide(unpack(cond).term) {
		otherwise = then
	}
	if otherwise != nil {
		otherwise()
	}
}

// Pick implements sem.Machine.
func (t *tracer) Pick(cond sem.Value) sem.Value {
	h := unpack(cond)
	return handle{h.term, t.emit(event{kind: Pick, data: h.from}), true}.pack()
}

// Control implements sem.Machine.
func (t *tracer) Control(v sem.Value) { t.emit(event{kind: Branch, data: unpack(v).from}) }

// Jump implements sem.Machine.
func (t *tracer) Jump(cond, target sem.Value) {
	c, to := unpack(cond), unpack(target)
	// A jump to the next instruction has one path, whichever way it goes.
	if d, _ := t.known(to.term); d == t.test.codeAddress(t.next.thread, t.next.index) || !t.decide(c.term) {
		return
	}
	d, _ := t.resolve(to.term, t.jumpTargets)
	thread, index, ok := t.test.codeAt(d)
	if !ok {
		t.failf("it can jump to something that is not an instruction")
		return
	}
	// As in herd7, only AArch64 follows a loop with a fixed count to its end.
	t.next = place{thread, index}
	counted := t.test.Test.Arch == litmus.AArch64 && c.from != 0 && !c.late
	if thread == t.at.thread && index <= t.at.index && !counted {
		t.loop()
	}
}

// loop counts a jump backwards, and cuts the path if it is one too many.
func (t *tracer) loop() {
	times := 0
	for _, p := range t.loops {
		if p == t.next {
			times++
		}
	}
	if t.loops = append(t.loops, t.next); times >= t.options.Unroll && !t.stopped {
		t.stopped, t.cut = true, t.step
	}
}

// jumpTargets lists what an address that comes from memory may lead to: a
// label, or the instruction after a call.
func (t *tracer) jumpTargets() (all []datum) {
	for thread, code := range t.test.code {
		for index := range len(code.steps) + 1 {
			if slices.ContainsFunc(code.labels, func(l label) bool { return l.index == index }) ||
				index > 0 && code.steps[index-1].Instr.Is(isa.Links) {
				all = append(all, t.test.codeAddress(thread, index))
			}
		}
	}
	return all
}

// Return implements sem.Machine.
func (t *tracer) Return(target sem.Value) {
	if d, ok := t.known(unpack(target).term); ok && d.symbol == 0 {
		t.stopped = true
		return
	}
	t.Jump(t.Const(1), target)
}
