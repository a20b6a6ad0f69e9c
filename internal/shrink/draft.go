package shrink

import (
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/finding"
	"github.com/concord-verify/concord/internal/racy"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

const (
	lineSize = 64
	// Lines that agree in so many low bits are taken to share a set of some cache.
	setBits = 12
)

func lineOf(address uint32) uint32 { return address &^ (lineSize - 1) }

// kinship returns the number of low bits in which the lines of two addresses agree.
func kinship(a, b uint32) int { return bits.TrailingZeros32(lineOf(a) ^ lineOf(b)) }

// A step is an operation of a draft.
type step struct {
	racy.Op
	// blamed is set if the proof of the last failure rests on it.
	blamed bool
}

// A draft is a test that is being edited.
type draft struct {
	threads [][]step
	scene   script.Scene
	// hot holds addresses that the failure is known to involve.
	hot []uint32
}

func draftOf(f *finding.Finding) *draft {
	d := &draft{scene: f.Test.Scene, hot: f.Addresses()}
	for _, thread := range f.Test.Threads {
		steps := make([]step, len(thread))
		for i, op := range thread {
			steps[i].Op = op
		}
		d.threads = append(d.threads, steps)
	}
	for _, p := range f.Culprits() {
		d.at(p).blamed = true
	}
	return d
}

func (d *draft) clone() *draft {
	c := *d
	c.threads, c.scene.Stores = slices.Clone(d.threads), slices.Clone(d.scene.Stores)
	for t := range c.threads {
		c.threads[t] = slices.Clone(c.threads[t])
	}
	return &c
}

// finish returns the test, less empty threads and dependencies that lead nowhere.
func (d *draft) finish() (threads [][]racy.Op, scene script.Scene) {
	scene = d.scene
	scene.Seed, scene.Stores, scene.Stale = 0, nil, nil
	numbers := map[int]int{} // of the threads that stay
	for t, steps := range d.threads {
		if len(steps) == 0 {
			continue
		}
		ops, hasRead := make([]racy.Op, len(steps)), false
		for i, s := range steps {
			if ops[i] = s.Op; !hasRead {
				ops[i].Dependency = racy.Free
			}
			hasRead = hasRead || s.Reads()
		}
		if numbers[t], threads = len(threads), append(threads, ops); t < len(d.scene.Stores) {
			scene.Stores = append(scene.Stores, d.scene.Stores[t])
		}
	}
	for _, stamp := range d.scene.Stale {
		reader, hasReader := numbers[stamp.Reader]
		if writer, hasWriter := numbers[stamp.Writer]; hasReader && hasWriter {
			scene.Stale = append(scene.Stale, script.Stamp{Reader: reader, Writer: writer, Time: stamp.Time})
		}
	}
	return threads, scene
}

func (d *draft) at(p finding.Place) *step { return &d.threads[p.Thread][p.Index] }

// find returns the places of the steps that meet a test, in order.
func (d *draft) find(meets func(step) bool) (places []finding.Place) {
	for t, steps := range d.threads {
		for i, s := range steps {
			if meets(s) {
				places = append(places, finding.Place{Thread: t, Index: i})
			}
		}
	}
	return places
}

func isBlamed(s step) bool { return s.blamed }
func isSpare(s step) bool  { return !s.blamed }
func isAny(step) bool      { return true }

// drop removes the steps that a function picks, but none that is blamed.
func (d *draft) drop(picks func(finding.Place, step) bool) {
	for t, steps := range d.threads {
		i := -1
		d.threads[t] = slices.DeleteFunc(steps, func(s step) bool {
			i++
			return !s.blamed && picks(finding.Place{Thread: t, Index: i}, s)
		})
	}
}

func (d *draft) remove(p finding.Place) step {
	s := *d.at(p)
	d.threads[p.Thread] = slices.Delete(d.threads[p.Thread], p.Index, p.Index+1)
	return s
}

func (d *draft) insert(p finding.Place, steps ...step) {
	d.threads[p.Thread] = slices.Insert(d.threads[p.Thread], p.Index, steps...)
}

// addresses returns those in use, in rising order.
func (d *draft) addresses() (addresses []uint32) {
	for _, p := range d.find(step.HasAddress) {
		addresses = append(addresses, d.at(p).Address)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// knownAddresses returns those in use, and a few lines to spare.
func (d *draft) knownAddresses() []uint32 {
	const spare = 8
	addresses := d.addresses()
	for line := uint32(1); line <= spare; line++ {
		addresses = append(addresses, line*lineSize)
	}
	slices.Sort(addresses)
	return addresses
}

// relocate gives each access a new address.
func (d *draft) relocate(move func(uint32) uint32) {
	for _, p := range d.find(step.HasAddress) {
		d.at(p).Address = move(d.at(p).Address)
	}
}

func (d *draft) rename(from, to uint32) {
	d.relocate(func(address uint32) uint32 {
		if address == from {
			return to
		}
		return address
	})
}

// shareFlags gives each step that has no flags those of another of its kind.
func (d *draft) shareFlags() {
	for _, from := range d.find(func(s step) bool { return s.Flags != 0 }) {
		for _, to := range d.find(func(s step) bool { return s.Flags == 0 && s.Kind == d.at(from).Kind }) {
			d.at(to).Flags = d.at(from).Flags
		}
	}
}

// plainer returns the operations that are one degree simpler than one.
func plainer(op racy.Op) (ops []racy.Op) {
	add := func(change func(*racy.Op)) {
		other := op
		if change(&other); other != op {
			ops = append(ops, other)
		}
	}
	add(func(o *racy.Op) { o.Dependency = racy.Free })
	add(func(o *racy.Op) { o.Flags &^= trace.Release })
	add(func(o *racy.Op) { o.Flags &= trace.Release })
	add(func(o *racy.Op) { o.Cycles -= o.Cycles / 2 })
	if op.Writes() {
		add(func(o *racy.Op) { o.Kind, o.Flags = racy.Store, o.Flags&trace.Release })
		add(func(o *racy.Op) {
			if o.Kind, o.Flags = racy.Load, o.Flags&^trace.Release; o.Dependency == racy.ByData {
				o.Dependency = racy.Free
			}
			if op.Flags == trace.Release {
				o.Flags = trace.Acquire
			}
		})
	}
	return ops
}
