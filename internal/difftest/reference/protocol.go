// Package reference makes libconcord.so, a DiffTest reference for other programs to load.
//
// The library is a few pages of generated code, followed by concord itself,
// which it starts as a server. No Go runtime enters the host's process.
//
// The library holds the machine's whole state as the host has seen it: the
// register block, the CSRs and the memory. The server holds a hart that runs
// ahead and sends records of the words that each step changes, which
// difftest_exec only applies. When the host changes the state, the server takes
// back the steps that were not used. A host that forks copies the state with
// the rest of its memory, and the child starts a server of its own from it.
package reference

import (
	"unsafe"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/rv"
)

// The library's data starts with a header, all of which it sends as a request.
const (
	fRequest port.Field = iota
	fArgument
	_
	_
	_
	fData      // the library's address of the header
	fShared    // and of the shared memory
	fMemory    // and of physical address 0
	fCursor    // the offset of the next record
	fChanged   // set if the host has changed the state, which voids the records
	fBlockSize // 0 until the layout is known
	fPC        // the address of the pc in the block
	fRAMSize   // 0 for the board's
	fFlashSize
	fHarness // set if the host has made a call that NEMU does not make
	fLenient // set if accesses outside memory do not fault

	// The hart's state beside the block and the CSRs.
	fReserved
	fSteps // less the index of the next record
	fExceptions
	fPriv
	fLines
	fSink // takes the record of a step that changes only the pc

	// The library's own.
	fPID // of the process that the server belongs to
	fSocket
	fOldest // offsets in the queue of stores, which wrap
	fNewest
	fStream // the file of RVFI records plus 1, or 0 if it is not open
	fFilled // bytes of them that wait
	fStatus // the checker's exit status plus 1, once it has ended

	headerFields = 32
)

// The parts of the library's data.
const (
	blockAt    = 8 * headerFields
	headerSize = blockAt + 1280
	queueAt    = headerSize
	queueSize  = 1024 * queuedSize
	csrsAt     = queueAt + queueSize
	recordsAt  = csrsAt + 8*riscv.CSRs
	dataSize   = recordsAt + recordsSize

	queuedSize  = 16 // the first two words of a record
	recordSize  = 24
	longestRun  = 1 << 15 // records, before the last step's
	mostRecords = longestRun + 3*rv.LongestTrace + 512
	recordsSize = mostRecords * recordSize
)

// A header is the server's copy of the library's.
type header [headerSize / 8]uint64

func (h *header) bytes() []byte { return (*[headerSize]byte)(unsafe.Pointer(h))[:] }
func (h *header) block() []byte { return h.bytes()[blockAt:] }

// A request is a call that the library cannot answer by itself.
type request uint8

const (
	initRequest request = iota
	detectRequest
	execRequest
	interruptRequest
	guidedRequest
	pendingRequest
	memoryRequest
	flashRequest
	csrsRequest
	displayRequest
	refusedRequest // the argument indexes refusals
)

// refusals holds the calls that the library has only to say that they are unsupported.
var refusals = []struct{ name, what string }{
	{"difftest_set_mhartid", "a second hart"}, {"difftest_put_gmaddr", "a second hart"},
	{"difftest_pmpcpy", "attaching to a running core"}, {"difftest_pmp_cfg_cpy", "attaching to a running core"},
}

// A record gives a word of the library's memory a value, and then sets the pc.
type record struct {
	// head is the word's address, then the mask of the bytes that a store changes, then a tag.
	head      uint64
	value, pc uint64
}

const addressShift, maskShift = 16, 8

// The tags.
const (
	endTag   = 0          // there are no more records
	partTag  = 1          // the step goes on in the next record
	guessTag = 2          // the step is the host's to skip, and this is a guess at its result
	storeTag = queuedSize // added to partTag or stepTag: the record also joins the queue of stores
	stepTag  = 32         // the record ends a step
)

// The server answers a request with a byte on the socket and a reply in the
// shared memory: a verdict, a number, and moves that the library makes first.
// A move is where to, where from and how many bytes; one of no bytes ends them.
// So the server can read and write all that the library can.
const (
	verdictField port.Field = iota
	numberField
	movesField

	moveSize  = 24
	mostMoves = 1024
)

// The verdicts.
const (
	done     = iota
	again    // send the request again
	allocate // set fMemory to as many zeros as the number says, and send it again
	fail     // end the host, as the server has said why
)

// The parts of the shared memory.
const (
	batchesAt  = 32 << 10 // two of them
	bufferAt   = batchesAt + 2*recordsSize
	bufferSize = 1 << 20
	sharedSize = bufferAt + bufferSize + 4096 // with a word of marks for each page of the buffer
)

// The files that a process of the library starts with.
const (
	socketFile = 3 + iota
	sharedFile
	programFile
)
