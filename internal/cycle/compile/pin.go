package compile

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/cycle"
)

// maxStates bounds the search for an execution in plain order.
const maxStates = 1 << 19

// pin makes sure that the condition cannot hold without the cycle. If the
// usual one can, it tries a condition on every value, and then other values.
func (p *plan) pin() error {
	// An edge between disjoint bytes relates nothing, and is asked for as such.
	if p.Observe || p.Mixing == cycle.Disjoint || p.isEvident() {
		return nil
	}
	if p.locations[0].isCircular() {
		return ErrNotPinned
	}
	for _, strengthen := range []func(){func() {}, p.checkAll, func() { p.assignValues(true) }} {
		strengthen()
		if reached, err := p.holdsUnderSC(); err != nil || !reached {
			return err
		}
	}
	return ErrNotPinned
}

// isCircular reports whether an update would read a value that comes of its
// own write. That takes a cycle on one location, which begins within the update.
func (l *location) isCircular() bool {
	first := l.accesses[0]
	if first.in.Kind != cycle.Atomic {
		return false
	}
	last := l.writes[len(l.writes)-1]
	return first.in.Update.Operation > cycle.Swap || last == first || last.Part != first.Part
}

// isEvident reports whether the condition gives every communication edge
// outright: each write leaves a value of its own, and their order is known.
func (p *plan) isEvident() bool {
	for _, l := range p.locations {
		watched := p.Observers == Accept || p.Observers == Force
		ordered := len(l.writes) < 2 || len(l.writes) == 2 && l.checked || watched
		if !ordered || slices.ContainsFunc(l.accesses, func(a *access) bool { return a.computes() || a.Size != 0 && a.Size != p.Size }) {
			return false
		}
	}
	return len(p.locations) > 1
}

func (p *plan) checkAll() {
	for _, l := range p.locations {
		l.checked = len(l.writes) > 0
		for _, a := range l.accesses {
			a.checked = l.checked && p.reports(a)
		}
	}
}

// An interleaver runs the threads of a plan in every order, one access at a time.
type interleaver struct {
	*plan
	done   []int // the accesses that each thread has made
	memory []int64
	seen   map[string]bool
	key    []byte
}

// holdsUnderSC reports whether some interleaving satisfies the condition.
func (p *plan) holdsUnderSC() (bool, error) {
	in := interleaver{plan: p, done: make([]int, len(p.threads)), seen: map[string]bool{}}
	for _, l := range p.locations {
		in.memory = append(in.memory, l.initial)
	}
	reached := in.reaches()
	if !reached && len(in.seen) > maxStates {
		return false, fmt.Errorf("the cycle is too long to check that its condition pins it; the limit is %d states", maxStates)
	}
	return reached, nil
}

func (in *interleaver) reaches() bool {
	if len(in.seen) > maxStates || !in.isNew() {
		return false
	}
	finished := true
	for id, thread := range in.threads {
		if in.done[id] == len(thread) {
			continue
		}
		finished = false
		a := thread[in.done[id]]
		cell := &in.memory[slices.Index(in.locations, a.location)]
		before, steps := *cell, 1
		if a.checked && a.part(before) != a.expected() {
			continue
		}
		if a.update() != nil {
			a, steps = a.next, 2
		}
		if a.dir == cycle.Write {
			*cell = a.apply(before)
		}
		in.done[id] += steps
		if in.reaches() {
			return true
		}
		in.done[id] -= steps
		*cell = before
	}
	for i, l := range in.locations {
		finished = finished && (!l.checked || in.memory[i] == l.final())
	}
	return finished
}

// isNew records the present state, and reports whether it was not yet known.
func (in *interleaver) isNew() bool {
	in.key = in.key[:0]
	for _, done := range in.done {
		in.key = binary.AppendUvarint(in.key, uint64(done))
	}
	for _, value := range in.memory {
		in.key = binary.AppendVarint(in.key, value)
	}
	if in.seen[string(in.key)] {
		return false
	}
	in.seen[string(in.key)] = true
	return true
}
