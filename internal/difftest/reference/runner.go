package reference

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
)

// A runner is a hart that runs ahead of a library, and can go back to it.
type runner struct {
	library *link
	layout  *difftest.Layout
	mirror  *mirror
	hart    *rv.Hart
	commit  rv.Commit
	bus     guessingBus

	// What the library will hold once it has applied all records.
	known   rv.State // but for the registers, the pc and Steps
	shown   header   // the block, from the first word after the registers
	pcHigh  uint64   // what shares a word with the pc of RV32
	strayFS uint64

	csrs, stepCSRs []riscv.CSR // those that are not in the block, and those of them that any step may change
	places         [64]uint64  // the head of a record that writes each register
	marking        []change    // the page-table entries that this step has marked

	sent, next *batch
	prepared   bool // next is complete, and follows sent
	window     int  // records in a batch
	streak     int  // records that were used since the last rewind
}

// A batch is a run of records.
type batch struct {
	at      int // in the shared memory
	records *[mostRecords]record
	old     [mostRecords]uint64 // what a store or a write to a CSR has replaced
	count   int
}

// A change is a byte of memory with its old value.
type change struct{ address, old uint64 }

// shortestRun is the window while the host keeps changing the state.
const shortestRun = 8

func newRunner(library *link, layout *difftest.Layout, config rv.Config, memory *rv.Memory, m *mirror) *runner {
	r := &runner{library: library, layout: layout, mirror: m, window: shortestRun}
	r.bus.guesses = map[uint64]uint64{}
	r.hart = rv.New(config, memory, &r.bus)
	r.bus.hart, r.hart.Follows = r.hart, true
	r.hart.OnMark = func(entry uint64) {
		r.marking, r.bus.notable = append(r.marking, change{entry, uint64(memory.Bytes(entry, 1)[0])}), true
	}
	newBatch := func(at int) *batch {
		return &batch{at: at, records: (*[mostRecords]record)(unsafe.Pointer(&library.shared[at]))}
	}
	r.sent, r.next = newBatch(batchesAt), newBatch(batchesAt+recordsSize)
	for c := range riscv.CSR(riscv.CSRs) {
		_, exists := r.hart.CSR(c)
		if _, shown := layout.Offset(c); exists && !shown && !isView(c) {
			r.csrs = append(r.csrs, c)
			if slices.Contains(lockstep.StepCSRs, c) {
				r.stepCSRs = append(r.stepCSRs, c)
			}
		}
	}
	for n := range layout.Registers() {
		r.places[n] = library.inData(blockAt+layout.Register(n)&^7) << addressShift
	}
	r.places[0] = library.inData(fSink.Offset()) << addressShift
	return r
}

// isView reports whether a CSR only shows bits of another.
func isView(c riscv.CSR) bool {
	return c == riscv.Sstatus || c == riscv.Sie || c == riscv.Sip || c == riscv.Fflags || c == riscv.Frm
}

// strayFS returns the bits of FS that a block has only in sstatus. NEMU has them
// when it is built with no FPU and with FS fixed, and then expects them back.
func strayFS(l *difftest.Layout, block []byte) uint64 {
	if l.Mode == 0 || l.Floats {
		return 0
	}
	machine, _ := l.Offset(riscv.Mstatus)
	supervisor, _ := l.Offset(riscv.Sstatus)
	return l.Get(block, supervisor) &^ l.Get(block, machine) & riscv.StatusFS
}

// rewind takes the hart to the state that the library holds, and starts a batch.
func (r *runner) rewind() error {
	header := &r.library.header
	used := min(int(header[fCursor]/recordSize), r.sent.count)
	r.undo(r.next, 0)
	if next := r.sent.records[used]; used < r.sent.count && uint8(next.head) == guessTag && header[fChanged] != 0 {
		r.bus.learn(r.sent.old[used], r.layout, header.block())
	}
	if r.streak += used; used == r.sent.count { // a longer batch might have guessed the change
		r.streak *= 2
	}
	r.undo(r.sent, used)
	r.window, r.streak = min(max(shortestRun, r.streak), longestRun), 0
	return r.restart()
}

// restart is rewind for a hart whose only steps are those of the next batch.
func (r *runner) restart() error {
	r.undo(r.next, 0)
	r.prepared = false
	header, l, s := &r.library.header, r.layout, &r.known
	block := header.block()
	s.PC, s.Priv, s.Steps = l.Get(block, l.PC), rv.Priv(header[fPriv]), header[fSteps]+header[fCursor]/recordSize
	s.Reserved, s.Exceptions, s.Lines = header[fReserved], header[fExceptions], header[fLines]
	if l.Mode != 0 {
		mode := l.Get(block, l.Mode)
		if s.Priv = rv.Priv(mode); mode > uint64(rv.Machine) || mode == 2 {
			return fmt.Errorf("the host sets the privilege mode %#x; is %s the layout of its registers?", mode, l.Name)
		}
	}
	for _, slot := range l.CSRs {
		value, raw := l.Get(block, slot.Offset), &s.CSRs[slot.CSR]
		switch {
		case slot.CSR == riscv.Mstatus:
			*raw = value &^ (1 << (l.XLEN - 1))
		case slot.CSR == riscv.Mip:
			*raw = *raw&s.Lines&value | value&^s.Lines
		case !isView(slot.CSR):
			*raw = value
		}
	}
	r.hart.Restore(s)
	for n := range l.Registers() {
		r.hart.SetReg(uint8(n), l.Get(block, l.Register(n)))
	}
	r.shown, r.strayFS = *header, strayFS(l, block)
	r.recordBlock(0) // the hart may read what the host has written in another way
	return nil
}

// undo takes back the records of a batch from an index on.
func (r *runner) undo(b *batch, from int) {
	memory, csrs := r.library.header[fMemory], r.library.inData(csrsAt)
	for ; b.count > from; b.count-- {
		head, old := b.records[b.count-1].head, b.old[b.count-1]
		switch address, mask := head>>addressShift, uint8(head>>maskShift); {
		case mask != 0:
			bytes := binary.LittleEndian.AppendUint64(make([]byte, 0, 8), old)
			r.hart.Memory().Write(address-memory+uint64(bits.TrailingZeros8(mask)), bytes[:bits.OnesCount8(mask)])
		case address-csrs < 8*riscv.CSRs:
			r.known.CSRs[(address-csrs)/8] = old
		case address-memory-r.mirror.end < 8*uint64(len(r.mirror.marks)):
			r.mirror.marks[(address-memory-r.mirror.end)/8] = old
		}
	}
}

// publish gives the library the hart's state at once, with no records.
func (r *runner) publish() {
	l, h := r.library, r.hart
	r.encodeBlock(0)
	at := copy(l.shared[r.next.at:], r.shown.block()[:r.layout.Size])
	l.move(l.inData(blockAt), l.inShared(r.next.at), at)
	for _, c := range r.csrs {
		if r.known.CSRs[c] != h.CSRs[c] {
			at = (at + 7) &^ 7
			binary.LittleEndian.PutUint64(l.shared[r.next.at+at:], h.CSRs[c])
			l.move(l.inData(csrsAt+8*int(c)), l.inShared(r.next.at+at), 8)
			r.known.CSRs[c], at = h.CSRs[c], at+8
		}
	}
	l.set(fPriv, uint64(h.Priv))
	l.set(fSteps, h.Steps)
	l.set(fCursor, 0)
	l.set(fChanged, 1)
	l.move(l.inData(recordsAt), l.inShared(r.sent.at), 8)
	r.sent.records[0], r.sent.count, r.next.count, r.window = record{}, 0, 0, shortestRun
}

// deliver sends the next batch.
func (r *runner) deliver() {
	l, b := r.library, r.next
	b.records[b.count].head = endTag
	l.move(l.inData(recordsAt), l.inShared(b.at), b.count*recordSize+8)
	l.set(fCursor, 0)
	l.set(fChanged, 0)
	r.sent, r.next, r.prepared = b, r.sent, false
	r.next.count = 0
}

// prepare makes the next batch while the host uses the last, if that is long enough to be worth the risk.
func (r *runner) prepare() {
	const longEnough = 1 << 13
	if r.window >= longEnough && !r.prepared {
		r.recordSteps()
		r.runAhead()
		r.prepared = true
	}
}

// deliverPrepared sends more records if the library has used all, and nothing else has happened.
func (r *runner) deliverPrepared() bool {
	if header := &r.library.header; r.sent.count == 0 || header[fChanged] != 0 || header[fCursor] != uint64(r.sent.count)*recordSize {
		return false
	}
	r.streak, r.window = r.streak+r.sent.count, min(2*r.window, longestRun)
	if !r.prepared {
		r.recordSteps()
		r.runAhead()
	}
	r.deliver()
	return true
}

// pagesFor reports whether a page fault of some kind is possible in the present mode.
func (r *runner) pagesFor(cause rv.Cause) bool {
	code, data := r.hart.Pages()
	return cause == rv.FetchPageFault && code || (cause == rv.LoadPageFault || cause == rv.StorePageFault) && data
}
