package target

import (
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/script"
)

// A ledger gathers the recordings of one call of Record.
type ledger struct {
	trials     []script.Trial
	recordings []*script.Recording
}

func (l *ledger) isFinished(i int) bool {
	r := l.recordings[i]
	return r != nil && (r.Runs >= l.trials[i].Runs || r.Fault != nil)
}

// add adds some runs to the recording of a trial.
func (l *ledger) add(i int, more *script.Recording) {
	r := l.recordings[i]
	if r == nil {
		l.recordings[i] = more
		return
	} else if r.Fault != nil {
		return
	}
	for _, end := range more.Ends {
		r.Ends = append(r.Ends, r.Cycles+end)
	}
	r.Coverage = room.Extend(r.Coverage, len(more.Coverage))
	for counter, count := range more.Coverage {
		r.Coverage[counter] += count
	}
	if r.Replaced != nil && (more.Replaced != nil || more.Runs == 0) {
		r.Replaced = append(r.Replaced, more.Replaced...)
	} else {
		r.Replaced = nil
	}
	r.Runs, r.Values, r.Fault = r.Runs+more.Runs, append(r.Values, more.Values...), more.Fault
	r.Cycles, r.Busy = r.Cycles+more.Cycles, r.Busy+more.Busy
}
