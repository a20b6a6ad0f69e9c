package harness

// This file is the map of a recording module and of its heap. After the root
// come a block for each thread and then the logs, which are sent as they lie.
//
// A thread's log has a row for each run: the final values that it has read,
// any stamps of the clock, and then its slots. If a trial has several copies of
// its cells, a row's final values are those of the run before, and one more
// row holds those of the last.

// The header of a recording module. Its trials follow.
const (
	recordingEnd  field = iota
	recordingKind       // 0, where a litmus module has its collector
	recordingThreads
	recordingTrials // the distance to the first
	recordingLogs   // where each thread's starts in the heap, and where the last ends
)

// The header of a trial. A part for each thread follows.
const (
	trialEnd field = iota
	trialRuns
	trialSeed
	trialShift  // from one copy of its cells to the next, or 0
	trialWarmup // a script.Warmup
	trialSkew   // the most turns of a delay
	trialFinals // their bytes in a row
	trialParts
)

// A thread's part of a trial. Its lists hold offsets in the arena, of four
// bytes each. Distances are from the start of the trial.
const (
	partKernel field = iota
	partStamps       // 0, 1 for the start of each run, or 2 for its end too
	partRow          // its bytes
	// Its share of the cells that are written, then of the others, and then a
	// cell of each line that the thread uses.
	partWritten
	partUnwritten
	partLines
	partEnd
	partFields
)

// The fields of a block that only recording uses, in the place of a histogram.
const (
	blockCopy  = blockTable + iota // where this run's cells are
	blockLog                       // where the next value goes
	blockShare                     // the part whose share this thread has now
	blockRuns                      // in all trials so far
)

// recordingBlock is the size of a block that has no columns.
const recordingBlock = columns
