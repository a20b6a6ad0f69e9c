// Package lockstep runs one program on two RISC-V cores, and compares each step.
//
// A core is an adapter that gives a [Record] for each step. One side leads: it
// runs its own devices and takes its own interrupts. Each core has a shadow, a
// built-in hart that takes the same steps, fills in what the core does not
// show, and adopts what is free to differ. A built-in core that follows is just
// the leader's shadow. Between two other cores the shadows only interpret: a
// mismatch needs a field that both cores show.
package lockstep

import (
	"context"
	"iter"
	"time"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A Core is one side of a comparison.
type Core interface {
	// Traits says what the core shows. It is asked once, before Start.
	Traits() Traits
	// Start makes the core a copy of its shadow, which is at the image's entry:
	// see [Contents]. It comes again for each run, unless Traits.Once. Whenever
	// Next is called, the shadow is just before the step that is asked for; the
	// core may look at it, but not change its hart.
	Start(shadow *board.Board) error
	// Next returns the next step, which is valid until the next call. The error
	// is io.EOF if the core has ended in good order.
	Next() (*Record, error)
	// Close ends all that the core has started.
	Close()
}

// Traits describes a core.
type Traits struct {
	// Title names it in reports, such as "QEMU 7.2.22".
	Title string
	// Profile is the name of its built-in profile.
	Profile string
	// Board names the one that it is built for, if that is known.
	Board string
	// Shows is what its records hold as a rule, and Inspects what an Inspector adds.
	Shows, Inspects Fields
	// CSRs lists those whose every change is in a record that shows CSRs.
	CSRs []riscv.CSR
	// Lacks lists the extensions of Spec.ISA that it cannot have.
	Lacks []isa.Extension
	// Boots is set if it takes no registers from Start. Its records up to the
	// image's entry are not compared, and its shadow takes the registers that they set.
	Boots bool
	// Once is set if it cannot be started again.
	Once bool
	// Notes tell the user of limits that the fields do not.
	Notes []string
}

// A Follower is a core that runs no step before Next asks for it, takes no
// interrupt by itself, and can be told what a step does.
type Follower interface {
	Core
	// Adopt gives the core the results of a step: Next, NextPriv, Regs, CSRs and
	// nothing else. As a rule it has not run the step; if it has, the step made no
	// store. It may take an interrupt (Trapped, with Cause) in its own way, and
	// then returns its record. Else it returns nil.
	Adopt(step *Record) (*Record, error)
	// WriteMemory writes RAM, as a device does.
	WriteMemory(address uint64, data []byte) error
}

// An Inspector is a core that shows more on request, between steps.
type Inspector interface {
	// Inspect returns the present registers, CSRs and NextPriv, as far as
	// Traits.Inspects has them. It returns nil if there is nothing to add.
	Inspect() (*Record, error)
	// ReadMemory reads whole pages of RAM, by their physical address.
	ReadMemory(address uint64, data []byte) error
	// Written returns pages that the core may have written since Start, if it can
	// tell. They are compared at the end, beside those that its shadow wrote.
	Written() []uint64
}

// A Racer is a core that can run ahead of Next. One that follows does so only where it has nothing to adopt.
type Racer interface {
	// Race lets a core that is at rest run some instructions ahead. With 0 it stops,
	// as it is after Start: it gives the records that are left, and then takes one step at a time.
	Race(ahead int) error
	// AtRest reports whether the core is just after the last step that Next gave.
	AtRest() bool
}

// A Kind is a sort of core.
type Kind struct {
	Name string
	// Arg is what the help calls the text after a colon; empty if there is none.
	Arg  string
	Role Role
	// Starts is set if it is a program that Spec.Program may name, and TakesArgs if it can be given arguments.
	Starts, TakesArgs bool
	// Leaps is set if the core can be a Leaper.
	Leaps bool
	// Hosts, if not nil, reports whether the core has a board's devices. If not, it prefers to follow.
	Hosts func(*board.Map) bool
	// Open prepares a core. All that it starts must end with the context.
	Open func(context.Context, Spec) (Core, error)
}

// A Role says how much a kind wants to lead. Of two sides, the higher leads, or else the device.
type Role int8

// The roles. With any but MustLead, a core that is opened to follow must be a Follower.
const (
	MustFollow Role = iota - 2
	PrefersToFollow
	Either
	PrefersToLead
	MustLead
)

// A Spec says how to open a core.
type Spec struct {
	Arg     string   // the text after the colon
	Program string   // the user's own binary, if any
	Args    []string // to add to its command line
	ISA     riscv.ISA
	Leads   bool
	// Foreseeable is set if the other side is built in, and so does just as the shadow does.
	Foreseeable bool
	// Leaps asks for a Leaper, which Kind.Leaps promises.
	Leaps bool
	// Map is the board, and Disk the path of its disk, if any.
	Map  *board.Map
	Disk string
	// NoPMP asks for a core without PMP.
	NoPMP bool
	// Patience is how long the core may be silent.
	Patience time.Duration
}

// Contents yields the parts of a board's memory that may not be zero, by their addresses.
func Contents(b *board.Board) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		memory := b.Hart.Memory()
		for _, s := range b.Loaded {
			if len(s.Data) > 0 && !yield(s.Base, memory.Bytes(s.Base, uint64(len(s.Data)))) {
				return
			}
		}
		if len(b.Loaded) > 0 {
			return
		}
		for _, r := range memory.Regions() { // of a snapshot
			for address := r.Base; address-r.Base < r.Size; address += rv.PageSize {
				if page := memory.Bytes(address, rv.PageSize); [rv.PageSize]byte(page) != [rv.PageSize]byte{} && !yield(address, page) {
					return
				}
			}
		}
	}
}

// Peek returns the instruction at a hart's pc, or 0 if that is not in memory.
func Peek(h *rv.Hart) (word uint32) {
	for half := range uint64(2) {
		physical, ok := h.Translate(h.PC + 2*half)
		bytes := h.Memory().Bytes(physical, 2)
		if !ok || bytes == nil {
			return 0
		}
		if word |= (uint32(bytes[0]) | uint32(bytes[1])<<8) << (16 * half); riscv.Length(word) == 2 {
			break
		}
	}
	return word
}

// WFI is the instruction that waits for an interrupt.
const WFI = 0x10500073
