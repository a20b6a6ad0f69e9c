// Package scripttest makes up recordings for tests.
package scripttest

import (
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/trace"
)

// Candidates returns every run that reads only values of the right variable,
// or nil if there are too many.
func Candidates(s *script.Script) *script.Recording {
	r, choices := &script.Recording{Runs: 1}, make([][]uint32, len(s.Slots))
	for i, slot := range s.Slots {
		choices[i] = []uint32{0}
		for _, op := range s.Trace.Ops {
			if op.Value != 0 && op.Addr == s.Trace.Ops[slot.Op].Addr {
				choices[i] = append(choices[i], uint32(op.Value))
			}
		}
		if s.Trace.Ops[slot.Op].Kind == trace.Store {
			choices[i] = []uint32{0, 1}
		}
		if r.Runs *= len(choices[i]); r.Runs > 2000 {
			return nil
		}
	}
	for run := range r.Runs {
		for _, values := range choices {
			r.Values, run = append(r.Values, values[run%len(values)]), run/len(values)
		}
	}
	return r
}
