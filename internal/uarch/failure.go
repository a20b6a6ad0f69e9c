package uarch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
	"github.com/concord-verify/concord/litmus"
)

// A FailureKind is a way in which a protocol can break, short of a wrong value.
type FailureKind string

// The kinds of failure.
const (
	MissingCell  FailureKind = "missing-cell"
	Deadlock     FailureKind = "deadlock"
	SecondWriter FailureKind = "second-writer"
)

// A Failure is a fault of the machine, whatever the test.
type Failure struct {
	Kind  FailureKind `json:"kind"`
	Cycle uint64      `json:"cycle"`
	Line  uint64      `json:"line"` // its address
	Cause string      `json:"cause"`
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s in cycle %d, on line %#x: %s", f.Kind, f.Cycle, f.Line, f.Cause)
}

// MaxOperations is how many micro-operations the threads of one run may retire.
const MaxOperations = 1 << 22

// ErrEndless is the error of a run that goes past MaxOperations.
var ErrEndless = errors.New("it loops forever, or one run takes more than the simulator's limit of 4 million micro-operations")

// stop ends a run. Only the first cause counts.
func (m *Machine) stop(cause error) {
	if m.err == nil {
		m.err = cause
	}
}

func (m *Machine) fail(kind FailureKind, l *line, format string, args ...any) {
	m.stop(&Failure{kind, m.now, l.address, fmt.Sprintf(format, args...)})
}

// fault ends a run at an access that the test should not make.
func (m *Machine) fault(op *uop.Op, address int64) {
	cause := "it accesses memory outside its variables"
	if _, _, ok := m.program.Locate(address, int(op.Size)); ok {
		cause = "it makes an access that spans two cache lines, which the simulator does not support"
	}
	m.stop(&litmus.Error{File: m.program.Test.File, Line: op.Step.Line, Err: errors.New(cause)})
}

// watch fails if a core has waited far longer than all of the machine's
// requests would take one after another, or messages have gone round for so long.
func (m *Machine) watch(since uint64) {
	patience := 2 * uint64(max(m.config.Cores*m.config.LSQ, 64)) * (m.longest + 2*uint64(m.config.MemoryLatency))
	for i := range m.cores {
		c := &m.cores[i]
		last := max(c.progress, c.idle, c.held, c.drained)
		since = max(since, last)
		if c.first < c.retired { // a loop of loads is no progress for those stores
			last = max(c.held, c.drained)
		}
		if c.running && m.now > last+patience {
			m.deadlock()
		}
	}
	if m.now > since+patience {
		m.deadlock()
	}
}

// deadlock fails with the line that seems most to blame: one with a message
// or a core that waits in vain, or else any in a transient state.
func (m *Machine) deadlock() {
	lines := slices.SortedFunc(maps.Values(m.lines), func(a, b *line) int { return cmp.Compare(a.address, b.address) })
	worst, most := lines[0], []string(nil)
	for _, l := range lines {
		if waits := l.waits(); len(waits) > len(most) {
			worst, most = l, waits
		}
	}
	m.fail(Deadlock, worst, "%s", cmp.Or(strings.Join(most, "; "), "a core makes no progress"))
}

// waits describes what has not finished on a line.
func (l *line) waits() (waits []string) {
	for i := range l.entries {
		e := &l.entries[i]
		if e.is(protocol.Transient) {
			waits = append(waits, e.cache.name+" waits in "+e.row.name)
		} else if e.reader != 0 || e.writer != 0 || e.awaited || e.cache.core != nil && e.cache.core.locking == e {
			waits = append(waits, e.cache.name+" is in "+e.row.name+" but has not answered its core")
		}
		for msg := e.stalled; msg != nil; msg = msg.next {
			waits = append(waits, fmt.Sprintf("%s from %s is stalled at %s", msg.kind, msg.sender.name, e.cache.name))
		}
	}
	return waits
}
