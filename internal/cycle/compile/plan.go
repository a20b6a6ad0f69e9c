package compile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/litmus"
)

// maxWrites bounds the writes to one location, so that each value fits a
// signed byte.
const maxWrites = 127

// An access is one read or write of a test.
type access struct {
	*cycle.Annotation
	dir    cycle.Dir
	fences []*cycle.Fence // inserted before it
	// Its edges and neighbours in the cycle. An observer's reads have none.
	in, out        *cycle.Edge
	previous, next *access
	watches        *access // the write that an observer's read must see

	location *location
	operand  int64 // what a write stores, or applies to the old value
	old, new int64 // the whole location before and after it
	checked  bool  // the condition gives the value that it reads
}

// A location is a variable with its accesses, in the order of the cycle.
type location struct {
	name     string
	accesses []*access
	writes   []*access
	initial  int64
	checked  bool // the condition gives its final value
}

func (l *location) final() int64 { return l.accesses[len(l.accesses)-1].new }

// A plan is a test before it has instructions.
type plan struct {
	*Options
	memory
	accesses  []access // in the order of the cycle
	locations []*location
	threads   [][]*access // those of observers come first
	meta      []litmus.Meta
}

// link makes the ring of accesses between the edges.
func (p *plan) link(c cycle.Cycle) {
	p.accesses = p.accesses[:0]
	var fences []*cycle.Fence
	for i := range c {
		if e := &c[i]; e.Kind == cycle.Insert {
			fences = append(fences, e.Fence)
		} else {
			p.accesses = append(p.accesses, access{Annotation: e.Source, dir: e.From, out: e, fences: fences})
			fences = nil
		}
	}
	p.accesses[0].fences = fences
	for i := range p.accesses {
		a, next := &p.accesses[i], &p.accesses[(i+1)%len(p.accesses)]
		a.next, next.previous, next.in = next, a, a.out
	}
}

// find returns the first access from a on that matches, or nil.
func (a *access) find(matches func(*access) bool) *access {
	for b := a; ; b = b.next {
		if matches(b) {
			return b
		}
		if b.next == a {
			return nil
		}
	}
}

// findBack is find against the direction of the cycle.
func (a *access) findBack(matches func(*access) bool) *access {
	for b := a; ; b = b.previous {
		if matches(b) {
			return b
		}
		if b.previous == a {
			return nil
		}
	}
}

func crosses(a *access) bool      { return a.out.External }
func communicates(a *access) bool { return a.out.Communicates() }

// update returns the atomic update that a is half of, or nil.
func (a *access) update() *cycle.Update {
	switch {
	case a.in == nil:
		return nil
	case a.dir == cycle.Read:
		return a.out.Update
	}
	return a.in.Update
}

// locate gives each access a location, and returns the first access of the first.
func (p *plan) locate() (*access, error) {
	from := p.accesses[0].findBack(crosses)
	if from == nil {
		from = p.accesses[0].findBack(communicates)
	}
	first := from.findBack(func(a *access) bool { return a.out.Moves })
	if first != nil {
		first = first.find(func(a *access) bool { return !a.out.Moves || a.fences != nil && a != first })
	} else if first = p.oldestAccess(); first == nil {
		return nil, errors.New("the cycle stays on one location and has only communication edges, so no values fit it")
	} else if !p.OneLocation {
		return nil, errors.New("the cycle stays on one location; -oneloc allows that")
	}

	var l *location
	ring := p.lists.room(len(p.accesses))
	for a, start := first, 0; len(ring) < len(p.accesses); a = a.next {
		if a == first || a.in.Moves {
			l, start = p.variables.add(location{name: locationName(len(p.locations)), writes: p.lists.room(2)}), len(ring)
			p.locations = append(p.locations, l)
		}
		ring = append(ring, a)
		a.location, l.accesses = l, ring[start:]
		if a.dir == cycle.Write {
			l.writes = append(l.writes, a)
		}
	}
	if len(p.locations) == 1 && first.in.Moves {
		return nil, fmt.Errorf("only %s changes location, so the cycle cannot return to its first location", first.in)
	}
	return first, nil
}

// oldestAccess picks where a cycle on one location starts in coherence
// order: at the end of an edge along a thread, and at a read if it can.
func (p *plan) oldestAccess() *access {
	passes := func(a *access) bool { return communicates(a) || a.out.Kind == cycle.Atomic }
	for _, relates := range []func(*access) bool{passes, communicates} {
		for _, dir := range []cycle.Dir{cycle.Read, cycle.Write} {
			if a := p.accesses[0].find(func(a *access) bool { return a.dir == dir && relates(a) && !relates(a.previous) }); a != nil {
				return a
			}
		}
	}
	return nil
}

func locationName(i int) string {
	const letters = "xyzabcdefghijklmnopqrstuvw"
	if i < len(letters) {
		return letters[i : i+1]
	}
	return fmt.Sprintf("x%02d", i-len(letters))
}

// A tooManyWrites says that the condition could not give the order of the
// writes to a location.
type tooManyWrites struct {
	name  string
	count int
}

func (e tooManyWrites) Error() string {
	count := fmt.Sprint(e.count)
	if e.count == 3 {
		count = "three"
	}
	return fmt.Sprintf("the cycle has %s writes to one location (%s), and a final value shows only which came last; "+
		"-obs accept adds a thread that watches their order", count, e.name)
}

// checkLocations refuses writes that could not be told apart.
func (p *plan) checkLocations() error {
	most := [Infinite + 1]int{Avoid: 2, Three: 3, Four: 4}[p.Observers]
	for _, l := range p.locations {
		if len(l.writes) > maxWrites {
			return fmt.Errorf("the cycle has more than the limit of %d writes to one location", maxWrites)
		}
		if most > 0 && len(l.writes) > most && !p.Observe {
			return tooManyWrites{l.name, len(l.writes)}
		}
		for i, w := range l.writes {
			if u := w.update(); u != nil && u.Blind && slices.ContainsFunc(l.writes[:i], func(v *access) bool { return v.update() == u && v.Part == w.Part }) {
				return fmt.Errorf("two %s edges on one location give the same result in either order", u.Name)
			}
		}
	}
	return nil
}

// split shares the accesses out among threads.
func (p *plan) split(first *access) error {
	if leaving := first.find(crosses); leaving == nil {
		first = first.find(communicates).next
	} else if !first.in.External {
		if first = leaving.next.find(func(a *access) bool { return !crosses(a) || a.fences != nil }); first == nil {
			first = leaving
		}
	}
	ring := p.lists.room(len(p.accesses))
	for a, start := first, 0; len(ring) < len(p.accesses); a = a.next {
		if ring = append(ring, a); crosses(a) || a.next == first {
			p.threads, start = append(p.threads, slices.Clip(ring[start:])), len(ring)
		}
	}
	for _, a := range ring {
		if a.out.Kind == cycle.Leave {
			if err := p.resume(a); err != nil {
				return err
			}
		}
	}
	return nil
}

// resume joins to the thread that leaves at a what follows its detour.
func (p *plan) resume(a *access) error {
	depth := 0
	back := a.find(func(b *access) bool {
		switch b.out.Kind {
		case cycle.Leave:
			depth++
		case cycle.Back:
			depth--
		}
		return depth == 0
	})
	threadOf := func(b *access) int {
		return slices.IndexFunc(p.threads, func(thread []*access) bool { return slices.Contains(thread, b) })
	}
	i, j := threadOf(a), threadOf(back.next)
	if i == j {
		return fmt.Errorf("the detour that begins with %s comes back before the point that it left", a.out)
	}
	p.threads[i] = append(p.threads[i], p.threads[j]...)
	p.threads = slices.Delete(p.threads, j, j+1)
	return nil
}

var (
	errThreads  = errors.New("the cycle does not have the number of threads that is asked for")
	errAccesses = errors.New("a thread has more accesses than are asked for")
	errReturns  = errors.New("a thread ends on an older value of the location that it began with")
)

func (p *plan) checkThreads() error {
	if n := len(p.threads); p.Threads > 0 && (n > p.Threads || p.ExactThreads && n < p.Threads) {
		return errThreads
	}
	for _, thread := range p.threads {
		steps := len(thread)
		for _, a := range thread {
			steps += len(a.fences)
		}
		if p.Accesses > 0 && steps > p.Accesses {
			return errAccesses
		}
		if first, last := thread[0], thread[len(thread)-1]; p.NoReturns && first.fences == nil && first.location == last.location && last.isOlder(first) {
			return errReturns
		}
	}
	if len(p.threads)+len(p.locations) > litmus.MaxThreads && (p.Observers == Accept || p.Observers == Force) || len(p.threads) > litmus.MaxThreads {
		return fmt.Errorf("the test could have more than the limit of %d threads", litmus.MaxThreads)
	}
	return nil
}
