package enum

import (
	"iter"
	"math/bits"

	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// A path is one way through the code of a thread. It fixes the events and
// their addresses; values are terms over what the reads will return.
type path struct {
	events      []event
	terms       []term
	constraints []constraint // what makes the thread go this way
	final       [sem.Regs]termID
	cut         *litmus.Step // the jump that would pass the unroll limit
	fault       error        // what the path ends in, if that is not its last instruction
}

// A Kind is what an event does. An atomic operation may both read and write.
type Kind uint8

// The kinds of event.
const (
	Read Kind = 1 << iota
	Write
	Fence
	Branch
	Pick
	ReadRegister
	WriteRegister

	Memory   = Read | Write
	register = ReadRegister | WriteRegister
)

type event struct {
	kind  Kind
	reg   sem.Reg
	mode  sem.Mode
	first int32 // the first event of its instruction

	// The earlier events of the instruction that its address and its data come from.
	address, data inputs

	variable, offset, size int32
	loaded, stored         termID
	writer                 int32 // of a register that is read: the event that set it, or -1
	fence                  string
	step                   *litmus.Step
	onlyData               bool // of an atomic: data is no address dependency too
}

// inputs has a bit for each event of an instruction.
type inputs uint32

// of yields the inputs of an event as indexes in its path.
func (in inputs) of(e *event) iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := uint32(in); left != 0 && yield(int(e.first)+bits.TrailingZeros32(left)); left &= left - 1 {
		}
	}
}

// A termID is an index in the terms of a path. Term 0 is the number 0.
type termID int32

type termKind uint8

const (
	constant termKind = iota // value
	loaded                   // what event a reads
	applied                  // op on the terms a and b
)

type term struct {
	kind  termKind
	op    sem.Op
	a, b  termID
	value datum
}

// A constraint says that a term is 1, or that it is 0.
type constraint struct {
	term termID
	want bool
}
