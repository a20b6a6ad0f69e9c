package enum

import "github.com/concord-verify/concord/internal/sem"

// A loop that keeps its counter or its pointers in memory, as compiled code
// does, would fork at each load. But if no other thread writes a variable, a
// causal model leaves a load one value: the thread's latest.
//
// Who writes what depends on the paths in turn. So each variable starts with
// no writer, and the threads are traced again until no further one shows.

// fewTraced is the events and terms on all paths above which that is worth it.
const fewTraced = 1 << 14

// The writers of a variable, where that is not one thread.
const (
	noWriter    = -1
	manyWriters = -2
)

// noteWriters adds the writes on a thread's paths, and reports whether any is new.
func (t *tracer) noteWriters(thread int, paths []path) (changed bool) {
	for p := range paths {
		for i := range paths[p].events {
			// Whether an atomic writes may hang on a read that does not order it.
			e := &paths[p].events[i]
			if e.kind&Write == 0 && e.mode&sem.Atomic == 0 {
				continue
			}
			before, writer := t.writers[e.variable], thread
			if before != noWriter && before != thread || e.mode&sem.Atomic != 0 {
				writer = manyWriters
			}
			t.writers[e.variable], changed = writer, changed || writer != before
		}
	}
	return changed
}

// forwarded returns what the last event reads, if no other thread has a say.
func (t *tracer) forwarded() (termID, bool) {
	read := &t.events[len(t.events)-1]
	if t.writers == nil || t.writers[read.variable] != noWriter && t.writers[read.variable] != t.thread {
		return 0, false
	}
	for i := len(t.events) - 2; i >= 0; i-- {
		if w := &t.events[i]; w.kind&Write != 0 && w.start() < read.end() && read.start() < w.end() {
			whole := w.start() == read.start() && w.size >= read.size
			return t.simplify(sem.ZeroExtend, w.stored, t.constant(number(int64(read.size)))), whole
		}
	}
	var initial assembly
	initial.add(t.test.initial(int(read.variable), int(read.offset), int(read.size)))
	return t.constant(initial.result()), true
}
