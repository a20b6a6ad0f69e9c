package harness

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/search"
	"github.com/concord-verify/concord/litmus"
)

// Served returns a runtime that concord talks to. For each module it
// writes a [Report].
func Served(m *port.Machine, host Host, config Config) *asm.Unit {
	r := newRuntime(m, config)
	r.hooks.Arena = r.Label()
	reportBytes := k(headerBytes)
	r.hooks.Faulted = r.function("faulted", func() {
		report, signal, pc := r.Arg(0), r.Arg(1), r.Arg(2)
		status := r.Var(k(0))
		r.statusOfSignal(status, signal)
		r.clearBytes(report, reportBytes)
		r.Set(report.At(0), reportBytes)
		r.Set(report.At(rootStatus-rootReportSize), status)
		r.Set(report.At(rootFaultAddress-rootReportSize), pc.Sub(r.module()))
		r.Call(r.hooks.Write, k(1), report, reportBytes)
		r.Call(r.hooks.Exit, k(0))
	})
	r.build(host, func() {
		root := r.Self
		r.modules(func(module expr, done asm.Label) {
			r.IfElse(module.At(recordingKind).Zero(), func() { r.record(module) }, func() {
				r.perform(module)
				r.reportHistogram()
			})
			r.GotoIf(root.At(rootStatus).Eq(k(NoThread)), done) // some are waiting for the rest
		})
		r.Call(r.hooks.Exit, k(0))
	})
	return r.Unit
}

// writeHeader starts a report, of which some more bytes will follow.
func (r *runtime) writeHeader(more expr) {
	r.Set(r.Self.At(rootReportSize), more.Plus(headerBytes))
	r.Call(r.hooks.Write, k(1), r.Self.Plus(rootReportSize.Offset()), k(headerBytes))
}

// reportHistogram writes the report of a litmus test.
func (r *runtime) reportHistogram() {
	r.Call(r.function("report histogram", func() {
		root := r.Self
		r.If(root.At(rootStatus).Ne(k(Done)), func() {
			r.writeHeader(k(0))
			r.Leave()
		})
		first := r.Var(root.At(rootTable + tableBuckets).Plus(bucketBytes))
		size := r.Var(root.At(rootTable + tableNext).Sub(first))
		r.writeHeader(size.Add(r.module().At(moduleSettingBytes)))
		r.Call(r.hooks.Write, k(1), root.At(rootBest), r.module().At(moduleSettingBytes))
		r.Call(r.hooks.Write, k(1), first, size)
	}))
}

// A Result is what came of running a test.
type Result struct {
	Status Status
	// Fault is the instruction at which the test faulted, if that is known.
	Fault *litmus.Step

	// Outcomes is the histogram, sorted by state.
	Outcomes []Outcome
	// Marked and Unmarked count the runs that are hits and those that are not.
	Marked, Unmarked uint64
	// Filtered counts the runs that the test's filter dropped.
	Filtered uint64
	Elapsed  time.Duration
	Teams    int
	Cores    int
	Crowded  bool // its threads had to take turns on the cores
	Best     search.Setting
}

// An Outcome is a final state with the number of runs that ended in it.
type Outcome struct {
	State litmus.State
	Count uint64
	// Hit is set if the condition is after this state: if the state satisfies
	// it, or for forall if the state breaks it.
	Hit bool
}

// ReadResult reads the report on the module of a served runtime with a config.
func (m *Module) ReadResult(report Report, config Config) (*Result, error) {
	get := report.get
	result := &Result{
		Status: Status(get(rootStatus)), Fault: m.stepAt(get(rootFaultAddress)),
		Marked: get(rootMarked), Unmarked: get(rootUnmarked), Filtered: get(rootFiltered),
		Elapsed: time.Duration(get(rootMicroseconds)) * time.Microsecond,
		Teams:   int(get(rootTeams)), Cores: int(get(rootCoresUsed)), Crowded: get(rootCrowded) != 0,
	}
	if result.Status != Done {
		return result, nil
	}

	entrySize, body := arith.AlignUp(entryKey.Offset()+m.key.shownBytes, 8), report[headerBytes:]
	if get(rootStates) > 2*MaxStates || len(body) != m.settingBytes()+int(get(rootStates))*entrySize {
		return nil, report.garbled()
	}
	result.Best = make(search.Setting, m.settingBytes()/2)
	if _, err := binary.Decode(body, binary.LittleEndian, []uint16(result.Best)); err != nil {
		return nil, err
	}
	for entry := range slices.Chunk(body[m.settingBytes():], entrySize) {
		result.Outcomes = append(result.Outcomes, Outcome{
			State: m.decode(entry[entryKey.Offset():]),
			Count: binary.LittleEndian.Uint64(entry[entryCount.Offset():]),
			Hit:   entry[entryHit.Offset()] != 0,
		})
	}
	slices.SortFunc(result.Outcomes, func(a, b Outcome) int {
		return slices.CompareFunc(a.State, b.State, litmus.CompareValues)
	})
	return result, m.verify(result, config)
}

// Runs returns how often the test ran.
func (r *Result) Runs() uint64 { return r.Marked + r.Unmarked + r.Filtered }

// verify checks that a result is whole and agrees with the test's condition.
// A test that writes outside its variables can spoil the harness's counts.
func (m *Module) verify(result *Result, config Config) error {
	var counted [2]uint64
	sound := true
	for _, outcome := range result.Outcomes {
		counted[arith.Bit[int](outcome.Hit)] += outcome.Count
		sound = sound && outcome.Hit == (m.Program.Cond.Holds(outcome.State) != (m.Program.Test.Quantifier == litmus.Forall))
	}
	if asked := uint64(config.Size * config.Repeats); config.Budget == 0 && config.Until == 0 {
		sound = sound && result.Runs() >= asked && result.Runs()%asked == 0
	}
	if !sound || counted != [2]uint64{result.Unmarked, result.Marked} {
		return errors.New("the counts do not add up; does the test write outside its variables?")
	}
	return nil
}
