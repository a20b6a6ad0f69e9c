// Package jit keeps the translations of RISC-V code, and joins them to each
// other. A [Backend] makes the machine code.
//
// Code runs against a budget of instructions, since Go cannot preempt it. It
// calls nothing: at an instruction that it cannot finish, it leaves with all
// state exact, and the hart takes that one step.
package jit

import "github.com/concord-verify/concord/internal/softfloat"

// An Engine holds the code of one hart.
type Engine struct {
	backend Backend
	shared  *Shared
	exits   []exit
	cached  []*Jump // the entries that are in use
	unit    Unit
	changes int // to the right to run pages, up to fewChanges

	// Two things are known of the place where the last Run ended.
	unlinked exit   // a jump that could lead straight there
	onward   resume // the code after the instruction there
}

// An exit says where code left, and why.
type exit struct {
	pc      uint64
	code    Code  // a jump's site, or what follows the instruction for Step
	stub    Code  // where that jump leads until it is linked
	from    Code  // the first code of that jump's page
	unspent uint8 // instructions that were charged and not run
	length  uint8
	reason  Reason
}

type resume struct {
	pc   uint64
	code Code
	mode Mode
	owed int64
}

// A Reason is why Run ended.
type Reason uint8

// The reasons.
const (
	NeedsCode   Reason = iota // call [Engine.Cached] or [Engine.Find]
	NeedsStep                 // the instruction at pc
	NeedsBudget               // for the next few instructions
)

// A Page holds the translations from one page of memory.
type Page struct {
	first    Code
	entries  map[entry]Code
	incoming []exit // the links to them
}

type entry struct {
	pc   uint64
	mode Mode
}

// New returns an engine with no code.
func New(backend Backend, shared *Shared) *Engine {
	e := &Engine{backend: backend, shared: shared}
	e.Reset()
	return e
}

// Reset drops all code. Every Page must be dropped with it.
func (e *Engine) Reset() {
	e.backend.Reset()
	e.exits = append(e.exits[:0], exit{reason: NeedsCode})
	e.ForgetAddresses()
}

// Full reports whether the engine needs a Reset before it can translate.
func (e *Engine) Full() bool { return !e.backend.HasRoom() }

// ForgetAddresses follows a change in where virtual addresses lead.
func (e *Engine) ForgetAddresses() {
	for _, jump := range e.cached {
		*jump = Jump{}
	}
	e.cached, e.unlinked, e.onward = e.cached[:0], exit{}, resume{}
}

// fewChanges are what firmware makes to PMP. A kernel that makes more does so at each switch of tasks.
const fewChanges = 32

// Distrust follows a change in which physical pages may be run. It returns true if
// that needs a Reset, as jumps may lead straight to them. After a few, none do.
func (e *Engine) Distrust() bool {
	if e.changes == fewChanges {
		return false
	}
	e.changes++
	return true
}

// Trust undoes all calls of Distrust.
func (e *Engine) Trust() { e.changes = 0 }

// Drop makes the code of a page unreachable.
func (e *Engine) Drop(p *Page) {
	for _, link := range p.incoming {
		e.backend.Link(link.code, link.stub)
	}
	*p = Page{}
	e.ForgetAddresses()
}

// Cached returns the code for an address, if that takes no look at its page,
// and what to take from the budget before entering it.
func (e *Engine) Cached(mode Mode, pc uint64, budget int64) (Code, int64) {
	if r := e.onward; r.code != 0 && r.pc == pc && r.mode == mode && r.owed <= budget {
		return r.code, r.owed
	}
	if jump := &e.shared.Jumps[mode.Index()][JumpIndex(pc)]; jump.Tag == pc+1 && e.unlinked.code == 0 {
		return jump.Code, 0
	}
	return 0, 0
}

// Find returns the code for an address in a page, and translates it if need be.
func (e *Engine) Find(p *Page, mode Mode, pc uint64, source Source) Code {
	code, ok := p.entries[entry{pc, mode}]
	if !ok {
		code = e.translate(p, mode, pc, source)
	}
	if link := e.unlinked; link.code != 0 && link.pc == pc && (!mode.Paged || link.from == p.first) {
		e.backend.Link(link.code, code)
		p.incoming = append(p.incoming, link)
	}
	jump := &e.shared.Jumps[mode.Index()][JumpIndex(pc)]
	if jump.Tag == 0 {
		e.cached = append(e.cached, jump)
	}
	*jump = Jump{pc + 1, code}
	return code
}

// Unlink says that the hart does not go on from where Run ended, as it has
// something else to do first.
func (e *Engine) Unlink() { e.unlinked.code = 0 }

// An Outcome is how a Run ended.
type Outcome struct {
	PC     uint64
	Budget int64
	Flags  softfloat.Flags
	Reason Reason
}

// Run enters some code.
func (e *Engine) Run(code Code, mode Mode, budget int64, frm softfloat.Rounding) Outcome {
	number, budget, flags := e.backend.Run(code, budget, mode.Floats, frm)
	x := &e.exits[number]
	o := Outcome{x.pc, budget + int64(x.unspent), flags, x.reason}
	e.unlinked.code, e.onward.code = 0, 0
	switch {
	case number == NotCached:
		o.PC = e.shared.Target - 1
	case x.reason == NeedsCode:
		e.unlinked = *x
	case x.reason == NeedsStep:
		e.onward = resume{x.pc + uint64(x.length), x.code, mode, int64(x.unspent) - 1}
	}
	return o
}
