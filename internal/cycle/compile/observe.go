package compile

import (
	"cmp"
	"slices"

	"github.com/concord-verify/concord/internal/cycle"
	"github.com/concord-verify/concord/litmus"
)

// observe chooses the values that the condition gives, and adds the reads of
// observers.
func (p *plan) observe() {
	for i := range p.accesses {
		a := &p.accesses[i]
		a.checked = p.reports(a) && len(a.location.writes) > 0 && (p.AllValues || reveals(a.in) || reveals(a.out))
	}
	if p.Observers == Local {
		p.observeLocally()
	}
	slices.SortFunc(p.locations, func(a, b *location) int { return cmp.Compare(a.name, b.name) })
	var observers [][]*access
	for _, l := range p.locations {
		writes := len(l.writes)
		watched := !p.Observe && (p.Observers == Accept && writes > 2 || p.Observers == Force && writes > 1)
		byFinal := writes > 1 && !watched && p.Observers != Local
		l.checked = writes > 0 && (byFinal || p.Observe || p.AllValues || slices.ContainsFunc(l.accesses, (*access).IsAtomic))
		if watched {
			reads := make([]*access, writes)
			for i, w := range l.writes {
				reads[i] = p.observer(w, i > 0)
			}
			observers = append(observers, reads)
		}
	}
	p.threads = slices.Insert(p.threads, 0, observers...)
}

// reports says whether the value that a finds in memory reaches a register
// that conditions name.
func (p *plan) reports(a *access) bool {
	if u := a.update(); u != nil {
		return a.dir == cycle.Read && !u.Blind
	}
	return a.dir == cycle.Read || a.IsAtomic() && p.Arch != litmus.X86
}

// reveals reports whether the values at the ends of an edge bear on the cycle.
func reveals(e *cycle.Edge) bool {
	if e.Kind == cycle.Atomic {
		return e.Update.Reported
	}
	return !e.Moves
}

// observer returns a read that must see what w leaves.
func (p *plan) observer(w *access, follows bool) *access {
	read := &access{Annotation: p.Plain(), dir: cycle.Read, location: w.location, watches: w, checked: true}
	if follows && p.FencedObservers {
		read.fences = []*cycle.Fence{p.Strongest}
	}
	return read
}

// observeLocally ends a thread with one more read, if its last value is
// overwritten by the next thread.
func (p *plan) observeLocally() {
	for i, thread := range p.threads {
		last := thread[len(thread)-1]
		overwritten := last.out.External && last.out.To == cycle.Write
		if overwritten && (last.dir == cycle.Write || last.expected() != 0) {
			p.threads[i] = append(thread, p.observer(last.next, true))
		}
	}
}
