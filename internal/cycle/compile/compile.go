// Package compile turns a cycle of edges into a litmus test whose condition
// holds only in executions that have the cycle.
package compile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/litmus"
)

// Observers says how a test finds out the order of the writes to a location.
// The final value settles the order of two writes, but not of more.
type Observers uint8

// The ways to observe writes.
const (
	Avoid    Observers = iota // by the final value; three writes are refused
	Accept                    // by one more thread, where there are three writes
	Force                     // by one more thread, where there are two
	Local                     // by one more read in the thread that is overwritten
	Three                     // by the final value; four writes are refused
	Four                      // by the final value; five writes are refused
	Infinite                  // by the final value, always
)

// Options says what kind of test to make. Only Vocabulary must be set.
type Options struct {
	*cycle.Vocabulary
	// Type is that of every location, such as uint64_t. Empty means int.
	Type string

	Observers       Observers
	FencedObservers bool // a fence stands before each read of an observer but the first
	AllValues       bool // the condition gives values that it could do without
	Observe         bool // the test lists locations and has no condition
	Negate          bool // the quantifier is ~exists
	Hex             bool // values are written in hexadecimal

	RealDependencies bool // dependencies mask the value and do not cancel it
	NoRetry          bool // a failed exclusive store fails the condition and is not tried again
	OrderByAtomics   bool // RISC-V acquires and releases are made by AMOs
	ConstantsInInit  bool // registers start with the values to be stored

	OneLocation bool // a cycle may stay on one location
	NoReturns   bool // no thread may end on an older value of its first location
	// Threads and Accesses, if not 0, bound the threads of the cycle and the
	// accesses of each. With ExactThreads, there must be just that many.
	Threads, Accesses int
	ExactThreads      bool
}

// ErrNotPinned is the cause when a cycle makes a test, but one whose
// condition also holds in an execution without the cycle.
var ErrNotPinned = errors.New("no final state tells this cycle from an execution in plain order, " +
	"as its writes hide or commute with each other; an observer thread may (-obs force)")

// A Compiler makes one test after another in the same memory. Its zero value
// is ready for use.
type Compiler struct {
	plan    plan
	emitter emitter
}

// Test returns the test of a cycle, which is valid until the next call. It has
// no name yet, and its metadata holds the hints that help to run it.
func (compiler *Compiler) Test(c cycle.Cycle, o *Options) (*litmus.Test, error) {
	p := &compiler.plan
	p.Options, p.locations, p.threads = o, p.locations[:0], p.threads[:0]
	p.release()
	p.link(c)
	if err := p.lay(); err != nil {
		return nil, err
	}
	hints, err := p.hints()
	if err != nil {
		return nil, err
	}
	unpinned := p.pin()
	t, err := compiler.emitter.emit(p)
	if err != nil {
		return nil, err
	}
	if unpinned != nil {
		return nil, unpinned
	}
	t.Meta = hints
	return t, nil
}

// lay gives every access its location, its value and its thread, and chooses
// what the condition looks at.
func (p *plan) lay() error {
	first, err := p.locate()
	if err != nil {
		return err
	}
	if err := p.checkLocations(); err != nil {
		return err
	}
	p.assignValues(false)
	if err := p.split(first); err != nil {
		return err
	}
	if err := p.checkThreads(); err != nil {
		return err
	}
	p.observe()
	return nil
}

// hints returns the Prefetch and Com lines: which lines each thread should
// have in its cache, and the edge by which it reaches the next thread.
func (p *plan) hints() ([]litmus.Meta, error) {
	prefetch, coms := make([]byte, 0, 64), make([]byte, 0, 32)
	for id, thread := range p.threads {
		if thread[0].in == nil {
			continue
		}
		first, last := thread[0], thread[len(thread)-1]
		if last.in == nil {
			last = thread[len(thread)-2]
		}
		if first.location != last.location {
			touch := "=T,"
			if last.dir == cycle.Write {
				touch = "=W,"
			}
			for _, hint := range [...][2]string{{first.location.name, "=F,"}, {last.location.name, touch}} {
				prefetch = append(strconv.AppendInt(prefetch, int64(id), 10), ':')
				prefetch = append(append(prefetch, hint[0]...), hint[1]...)
			}
		}
		com, err := last.exit()
		if err != nil {
			return nil, err
		}
		coms = append(append(coms, com.String()...), ' ')
	}
	if p.meta = p.meta[:0]; len(prefetch) > 0 {
		p.meta = append(p.meta, litmus.Meta{Key: "Prefetch", Value: string(prefetch[:len(prefetch)-1])})
	}
	p.meta = append(p.meta, litmus.Meta{Key: "Com", Value: string(bytes.TrimSpace(coms))})
	return p.meta, nil
}

// exit returns the relation that the edge out of a stands for.
func (a *access) exit() (cycle.Com, error) {
	if a.out.Kind != cycle.Hat {
		return a.out.Com, nil
	}
	before, after := false, false
	for b := a; b.dir != cycle.Write && !b.in.Moves && b.previous != a; b = b.previous {
		before = b.previous.dir == cycle.Write
	}
	for b := a; !after && !b.out.Moves && b.next != a; b = b.next {
		after = b.next.dir == cycle.Write
	}
	switch {
	case before && after:
		return cycle.Co, nil
	case before:
		return cycle.Rf, nil
	case after:
		return cycle.Fr, nil
	}
	return 0, fmt.Errorf("a Hat edge joins two reads of %s, which nothing writes", a.location.name)
}
