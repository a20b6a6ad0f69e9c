package script

import (
	"slices"

	"github.com/concord-verify/concord/trace"
)

// Values returns those of one run, by slot.
func (s *Script) Values(r *Recording, run int) []uint32 {
	return r.Values[run*len(s.Slots):][:len(s.Slots)]
}

// replaced returns what each operation of one run overwrote, or nil.
func (s *Script) replaced(r *Recording, run int) []uint32 {
	if r.Replaced == nil {
		return nil
	}
	return r.Replaced[run*len(s.Trace.Ops):][:len(s.Trace.Ops)]
}

// Fill makes t the trace of one run. It leaves out the store-exclusives that
// failed, so the indexes of later operations are not those of the script.
func (s *Script) Fill(t *trace.Trace, r *Recording, run int) {
	t.Reset()
	t.Ops, t.Deps = append(t.Ops, s.Trace.Ops...), append(t.Deps, s.Trace.Deps...)
	for i, old := range s.replaced(r, run) {
		if op := &t.Ops[i]; op.Kind == trace.Store {
			op.Old, op.Flags = uint64(old), op.Flags|trace.Overwrites
		}
	}
	var failed []int32
	for i, v := range s.Values(r, run) {
		switch op := &t.Ops[s.Slots[i].Op]; {
		case op.Kind == trace.Atomic:
			op.Old = uint64(v)
		case op.Kind != trace.Store:
			op.Value = uint64(v)
		case v != 0:
			failed = append(failed, int32(s.Slots[i].Op))
		}
	}
	if len(failed) > 0 {
		leaveOut(t, failed)
	}
}

// leaveOut removes some operations, whose indexes are sorted.
func leaveOut(t *trace.Trace, gone []int32) {
	ops := t.Ops[:gone[0]]
	for i, op := range gone {
		end := len(t.Ops)
		if i+1 < len(gone) {
			end = int(gone[i+1])
		}
		ops = append(ops, t.Ops[op+1:end]...)
	}
	deps := t.Deps[:0]
	for _, d := range t.Deps {
		fromShift, fromGone := slices.BinarySearch(gone, d.From)
		toShift, toGone := slices.BinarySearch(gone, d.To)
		d.From, d.To = d.From-int32(fromShift), d.To-int32(toShift)
		// A branch holds back whatever comes next in its thread.
		movesOn := d.Kind == trace.Ctrl && int(d.To) < len(ops) && ops[d.To].Kind != trace.Final && ops[d.To].Thread == ops[d.From].Thread
		if !fromGone && (!toGone || movesOn) {
			deps = append(deps, d)
		}
	}
	t.Ops, t.Deps = ops, deps
}
