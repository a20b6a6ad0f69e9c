package bare

import (
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// This file is the map of the host's own memory, which the first hart clears.

type (
	expr  = port.Expr
	field = port.Field
)

func k[N ~int | ~uint32 | ~uint64](n N) expr { return port.K(int64(n)) }

// lineSize keeps apart what different harts write.
const lineSize = 128

// The state starts with the harness's Start record.
const (
	stateCounters field = harness.StartFields + iota // which of them the first hart has
	stateFailed                                      // a test has failed, which wins over a later trap
	stateEnding                                      // a hart is making the last output
)

// These change with the output, so they have a line of their own.
const (
	stateSerial field = lineSize/8 + iota // of the next frame
	stateSent                             // the cycle of the last frame
	stateSummed                           // bytes of reports that were summed whole
	stateFilled                           // bytes in the line of text, or in the dump
)

// Offsets from the state.
const (
	frameHead   = 2 * lineSize
	frameTail   = frameHead + 32
	frameNumber = frameTail + 16 // a payload of the host's own
	htifCall    = 3 * lineSize
	textLine    = 4 * lineSize
	faultBuffer = 5 * lineSize
	cleared     = faultBuffer
	// slotTable has a slot for each thread, and the first is the main thread's.
	slotTable   = 1 << 10
	mostThreads = 256
	trapArea    = slotTable + mostThreads*slotSize
	mainArea    = trapArea + areaSize
	hartRecords = mainArea + areaSize
)

// A hart's record.
const (
	hartNumber field = iota // its place in Options.Harts, plus one
	hartSlot                // of the thread that it runs
	hartHello               // it is waiting for hartGo
	hartGo
	hartWants field = lineSize / 16 // the console
	hartSize        = lineSize
)

// A thread's slot. Idle harts poll these.
const (
	slotReady field = iota // the number of the hart that is to run the thread next, or 0
	slotArea               // 0 if the slot is free
	slotSize  = 16
)

// The start of a thread's area. The rest is its stack.
const (
	areaStack  field = iota // while it is not running
	areaResume              // where it goes on
	areaFunction
	areaArgument
	areaSlot
	areaRunning
	areaSize = 2 << 10
)

// The counters that a hart may have.
const (
	hasCycles = 1 << iota
	hasTime
)
