package harness

import (
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/search"
)

// This file is the map of the harness's memory. The heap starts with the
// root record and its arrays. One region per team follows, which holds a
// block for each thread, the team record and the test's variables.

type (
	expr  = port.Expr
	field = port.Field
)

// k returns a constant.
func k[N ~int | ~int64 | ~uint8 | ~uint16 | ~uint32](n N) expr { return port.K(n) }

// lineSize keeps apart what different threads write. It allows for 128-byte
// cache lines, and for 64-byte lines that are fetched in pairs.
const lineSize = 128

// line is lineSize in fields.
const line = lineSize / 8

// theRoot is the first field of both the root and a block, so Self may be either.
const theRoot field = 0

// The root record.
const (
	rootHeapSize field = iota + 1
	rootHost           // what the host gave Main

	// A copy of the Config, in the order of Config.words.
	rootSize
	rootRepeats
	rootAvail // plus one; 0 if it is not given
	rootInstances
	rootLimit
	rootBudget // microseconds
	rootUntil
	rootStride
	rootAffinity
	rootHang // milliseconds
	rootExit
	rootSeed
	rootListed // the CPUs were chosen by the user
	rootCores
	rootConfigEnd

	// Functions of the runtime that modules call.
	rootFind
	rootPutText
	rootPutNumber

	rootModule
	rootArena
	rootWorkers
	rootPatience // turns that a barrier waits before it yields
	rootStop
	rootLegStart
	rootLegLength // nanoseconds
	rootBest      // the best setting
	rootBuffered  // bytes of text waiting in outputBuffer

	// The report, which a served runtime writes as it stands.
	rootReportSize
	rootStatus
	rootFaultAddress
	rootStates
	rootMarked // runs in a state that the condition is after
	rootUnmarked
	rootFiltered
	rootMicroseconds // or, of a recording, the clock at its start
	rootTeams
	rootCoresUsed
	rootCrowded // there are more threads than cores
	rootReportEnd

	rootTable // the merged histogram: a table record
)

// Limits of the runtime.
const (
	// MaxCores is the number of CPUs, and of threads, that it can use.
	MaxCores = 1024
	// MaxStates and maxStateBytes limit the histogram of a test.
	MaxStates      = 1 << 16
	maxStateBytes  = 4 << 20
	leanStateBytes = 64 << 10
	// HeapSize is the memory that a host should reserve. Little is touched.
	HeapSize = 256 << 20
	// MaxSpan is the size of the largest arena.
	MaxSpan = 16 << 20
)

// Offsets from the root.
const (
	numberBuffer = 1024 // a number being printed, then its digits
	outputBuffer = 4096
	outputSize   = 4096
	coreList     = outputBuffer + outputSize // the CPUs that may be used
	coreOrder    = coreList + 8*MaxCores     // the CPU of each worker, in this leg
	workerFlags  = coreOrder + 8*MaxCores    // the barrier of all teams
	mergedStates = workerFlags + lineSize*MaxCores
)

// sizes holds those that a lean harness makes smaller.
type sizes struct {
	firstTeam  int // its offset from the root
	stateBytes int // the limit of a histogram
	buckets    int // how many of them it uses
	span       int // what one variable may take for all runs of a sweep
	// blockUnit rounds up the size of a block, so that tests use the same pages.
	blockUnit int
}

func sizesFor(lean bool) sizes {
	if lean {
		return sizes{firstTeam: 256 << 10, stateBytes: leanStateBytes, buckets: 16, span: 4 << 10, blockUnit: blockAlign}
	}
	return sizes{firstTeam: 5 << 20, stateBytes: maxStateBytes, buckets: buckets, span: maxSpan, blockUnit: 256 << 10}
}

// A thread's block. It is aligned, so that a pointer into its run list leads
// back to it: the loop around a test has no register to spare for that.
const (
	blockTeam   field = iota + 1
	blockRole         // which thread of the test it runs
	blockWorker       // its number among all threads
	blockCPU          // the CPU it is pinned to, plus one
	blockRandom
	blockLayout
	blockLast     // the end of the sweep's runs in the run list
	blockEnd      // the end of the batch, or of the runs to collect
	blockStack    // the stack pointer, while the test has it
	blockEpilogue // where a thread goes when it ends
	blockCollected
	blockRare     // states with a lower count than this are rare
	blockHits     // of a lean team so far
	blockMostHits // in one of its sweeps
	blockTeamBarrier
	blockAllBarrier = blockTeamBarrier + barrierFields
	blockTable      = blockAllBarrier + barrierFields
	blockSlow       = field(8 * line) // a line that only drag uses
	blockScratch    = field(4 * line)
)

// Offsets from a block.
const (
	blockAlign = 16 << 10
	// runList has four bytes for each run: the distance from there to the
	// run's variables.
	runList  = 4096
	maxRuns  = search.MaxBatch
	hostArea = blockAlign
	// ThreadArea is the size of the memory that a host gets for each thread.
	ThreadArea = 96 << 10
	// columns hold final registers, each four bytes a run like the run list.
	// The odd spacing spreads them over the sets of a cache.
	columns    = hostArea + ThreadArea
	columnSize = 4*maxRuns + 3*lineSize
)

// One thread's view of a barrier.
const (
	barrierFlags field = iota // a line for each thread
	barrierLimit              // the end of those
	barrierMine
	barrierEpoch
	barrierPatience
	barrierFields
)

// A thread's line in a barrier. The scores ride along with the flag.
const (
	flagEpoch field = iota
	flagHits
	flagRare
)

// A team record. Only its first line is for threads other than the leader.
const (
	teamRuns    field = iota // in this sweep; 0 ends the leg
	teamSetting              // of this sweep

	teamRemaining field = line + iota
	teamHits
	teamQuota // the most runs for one sweep
	teamSweeps
	teamStart // when the sweep began
	teamArm
	teamBest
	teamCredit // nanoseconds that may be spent on new settings
	teamRates
	teamTries = teamRates + arms
)

// teamFlags is the offset of the team's barrier. Its settings follow.
const teamFlags = 1024

// A histogram: a hash table whose entries are allocated in order.
const (
	tableBuckets field = iota // the entries follow them
	tableNext
	tableLimit
	tableKeyBytes
	tableFields
)

const (
	buckets     = 2048
	bucketBytes = 8 * buckets
)

// An entry of a histogram. Its key is the state, in pieces of four bytes.
const (
	entryNext field = iota
	entryCount
	entryHit // 1 if the condition is after this state
	entryDropped
	entryKey
)

// The header of a module. The first fields are distances from its start.
const (
	moduleEnd field = iota
	moduleCollect
	modulePrint
	moduleName
	moduleChoices // for each gene, the start and length of its values, then those
	moduleFree
	moduleSeeds
	moduleLayouts // one for each search.Place

	moduleThreads field = iota + field(search.Places) - 1
	moduleSettingBytes
	moduleFreeCount
	moduleSeedCount
	moduleVariables // that have genes
	moduleLoops     // 1 if a thread can jump backwards
	moduleKeyBytes
	moduleShownBytes // of a key, without what only the filter needs
	moduleStateBytes // room for a thread's entries
	moduleBlockSize

	// Offsets within a block, and then within the region of a team.
	moduleTable
	moduleTeam
	moduleSettings
	moduleArena
	moduleRegionSize
	moduleFields
)

// A layout of the test's variables, in a module.
const (
	layoutUnit    field = iota // the distance between runs at a stride of 1
	layoutRoom                 // the greatest distance between two runs
	layoutKernels              // distances in the module, from here on
	layoutResets
	layoutResetsEnd
	layoutOffsets // where each variable is, from the start of its run's
)

// A reset: some of a variable's initial value.
const (
	resetGene field = iota // the gene that names the thread to do it, or 0 for thread 0
	resetKind
	resetStart // offsets from the run's variables
	resetEnd
	resetValue
	resetFields
)

// The kinds of reset.
const (
	resetPiece   = iota // four bytes, over and over
	resetAddress        // of a variable
	resetAddress32
	resetCodeAddress
)
