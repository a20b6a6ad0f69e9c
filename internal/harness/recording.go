package harness

import (
	"encoding/binary"
	"fmt"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/script"
)

// A Trial is some runs of a compiled script, in a recording module.
type Trial struct {
	*Compiled
	Runs int
	Seed uint32
}

// LogBytes returns what the trial adds to the heap and to the report.
func (t Trial) LogBytes() (n int) {
	for thread := range t.parts {
		n += t.threadLog(thread)
	}
	return n
}

// CodeBytes returns what it adds to the module.
func (c *Compiled) CodeBytes() int { return len(c.code) }

func (t Trial) threadLog(thread int) int { return 4 * (t.Runs*t.row(thread) + t.lag()*t.finals) }

// lag is how many rows later than its slots the final values of a run come.
func (c *Compiled) lag() int { return arith.Bit[int](c.shift != 0) }

// LogRoom returns the most that the trials of one module may log.
func (o *Options) LogRoom(threads int) int {
	return o.heap() - o.firstLog(threads) - threads*lineSize
}

// firstLog returns where the logs start in the heap. It leaves a line for the report's header.
func (o *Options) firstLog(threads int) int {
	return sizesFor(o.Lean).firstTeam + threads*recordingBlock + lineSize
}

// A RecordingModule runs trials that all have the same number of threads.
type RecordingModule struct {
	Parcel
	trials []Trial
	logs   []int // where each thread's starts in the heap, and where the last ends
}

// Pack returns the module of some trials, each of at least one run.
func Pack(trials []Trial, options *Options) *RecordingModule {
	threads := len(trials[0].parts)
	m := &RecordingModule{trials: trials, logs: []int{options.firstLog(threads)}}
	for thread := range threads {
		end := m.logs[thread]
		for _, t := range trials {
			end += t.threadLog(thread)
		}
		m.logs = append(m.logs, arith.AlignUp(end, lineSize))
	}
	header := arith.AlignUp(recordingLogs.Offset()+8*len(m.logs), 64)
	size := header
	for _, t := range trials {
		size += len(t.code)
	}
	m.Parcel = Parcel{Bytes: make([]byte, header, size), Threads: threads, Heap: m.logs[threads]}
	for f, value := range append([]int{recordingEnd: size, recordingThreads: threads, recordingTrials: header}, m.logs...) {
		putField(m.Bytes, field(f), value)
	}
	for _, t := range trials {
		start := len(m.Bytes)
		m.Bytes = append(m.Bytes, t.code...)
		putField(m.Bytes[start:], trialRuns, t.Runs)
		putField(m.Bytes[start:], trialSeed, int(scramble(t.Seed)))
		m.Arena = max(m.Arena, t.arena)
		m.Steps = max(m.Steps, min(t.Runs, leanHeartbeat)*t.steps())
	}
	m.Steps += (m.Heap - m.logs[0]) / lineSize // for the report
	return m
}

// steps returns about how many instructions one run takes, in all threads.
func (c *Compiled) steps() (n int) {
	for _, thread := range c.Program.Threads {
		n += len(thread) + c.finals + c.Scene.Skew + 1
	}
	return n
}

// scramble makes neighbouring seeds unlike.
func scramble(seed uint32) uint32 {
	seed *= hashFactor
	return (seed ^ seed>>15) * hashFactor
}

// Read returns the recording of each trial. Cycles and stores are what the
// device has told of a module with one trial, if anything.
func (m *RecordingModule) Read(report Report, cycles uint64, stores []Store) ([]*script.Recording, error) {
	if report.Status() != Done {
		return nil, m.explain(report)
	} else if len(report) != headerBytes+m.Heap-m.logs[0] {
		return nil, report.garbled()
	}
	logs := make([]rows, m.Threads)
	for thread := range logs {
		logs[thread] = rows(report[headerBytes+m.logs[thread]-m.logs[0]:])
	}
	recordings := make([]*script.Recording, len(m.trials))
	for i, t := range m.trials {
		r := &script.Recording{Runs: t.Runs, Values: t.values(logs)}
		if len(m.trials) == 1 {
			r.Cycles, r.Replaced = cycles, t.replaced(r, stores)
			t.time(r, logs, uint32(report.get(rootMicroseconds)))
		}
		for thread := range logs {
			logs[thread] = logs[thread][t.threadLog(thread):]
		}
		recordings[i] = r
	}
	return recordings, nil
}

// explain says why a module has not run to its end, and in which test if that is known.
func (m *RecordingModule) explain(report Report) error {
	err := fmt.Errorf("a test has no recording: %s", report.Status())
	offset := report.get(rootFaultAddress) - binary.LittleEndian.Uint64(m.Bytes[recordingTrials.Offset():])
	for _, t := range m.trials {
		if offset < uint64(len(t.code)) || len(m.trials) == 1 {
			return locate(t.Program, err)
		}
		offset -= uint64(len(t.code))
	}
	return err
}

// rows is a thread's log, from the start of a trial on.
type rows []byte

func (r rows) at(i int) uint32 { return binary.LittleEndian.Uint32(r[4*i:]) }

// scatter puts the values from one on in their slots.
func (r rows) scatter(first int, slots []int32, values []uint32) {
	for i, slot := range slots {
		values[slot] = r.at(first + i)
	}
}

func (t Trial) values(logs []rows) []uint32 {
	values := make([]uint32, t.Runs*len(t.Slots))
	for thread, log := range logs {
		own, size := &t.parts[thread], t.row(thread)
		for run := range t.Runs {
			ofRun, row, share := values[run*len(t.Slots):], run+t.lag(), thread
			if t.Scene.Warmup == script.Drawn {
				share = (thread + row) % len(logs)
			}
			log.scatter(run*size+t.finals+own.stamps, own.slots, ofRun)
			log.scatter(row*size, t.parts[share].finals, ofRun)
		}
	}
	return values
}

// time sets the ends of the runs and the time spent in them, from the stamps
// that there are. The module started at some reading of the clock.
func (t Trial) time(r *script.Recording, logs []rows, start uint32) {
	stamp := func(thread, run, i int) uint32 { return logs[thread].at(run*t.row(thread) + t.finals + i) }
	if t.parts[0].stamps == 0 || stamp(0, 0, 0) == start {
		return
	}
	var now uint64
	for run := range t.Runs {
		now, start = now+uint64(stamp(0, run, 0)-start), stamp(0, run, 0)
		if run > 0 && r.Cycles > 0 {
			r.Ends = append(r.Ends, min(now, r.Cycles))
		}
		if t.parts[0].stamps == 2 {
			var first, last int32
			for thread := range logs {
				first, last = min(first, int32(stamp(thread, run, 0)-start)), max(last, int32(stamp(thread, run, 1)-start))
			}
			r.Busy += uint64(last - first)
		}
	}
	if r.Cycles > 0 {
		r.Ends = append(r.Ends, r.Cycles)
	}
}
