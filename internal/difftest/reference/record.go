package reference

import (
	"encoding/binary"

	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/rv"
)

// runAhead fills the next batch.
func (r *runner) runAhead() {
	const worthTracing = 64
	for r.next.count < r.window {
		if r.window >= worthTracing && r.trace() {
			continue
		}
		r.hart.Step(&r.commit)
		r.recordStep()
	}
}

// recordStep records the hart's last step, in one record if that is enough.
func (r *runner) recordStep() {
	c := &r.commit
	if c.ChangedCSRs || r.bus.notable || c.Stop != rv.Ran || r.hart.Reserved != r.known.Reserved || c.Store.Size != 0 {
		r.recordAll()
	} else {
		r.add(r.places[c.Dest%64]|stepTag, r.register(c.Dest), 0)
	}
}

func isAtomic(word uint32) bool { return word&0x7f == 0x2f }

// register returns the word of the block that holds a register.
func (r *runner) register(n uint8) uint64 {
	if r.layout.XLEN == 64 {
		return r.hart.Regs[n]
	}
	return uint64(uint32(r.hart.Regs[n&^1])) | r.hart.Regs[n|1]<<32
}

func (r *runner) word(physical uint64) uint64 {
	return binary.LittleEndian.Uint64(r.hart.Memory().Bytes(physical, 8))
}

// stepInEarnest takes a step that the host has asked for, and so does not skip.
func (r *runner) stepInEarnest() {
	r.bus.earnest, r.bus.lenient = true, r.library.header[fLenient] != 0
	r.hart.Step(&r.commit)
	r.recordAll()
	r.bus.earnest = false
}

func (r *runner) raise(t rv.Trap) {
	r.hart.Raise(t, &r.commit)
	r.recordAll()
}

// add appends a record that keeps the pc as the hart has it.
func (r *runner) add(head, value, old uint64) {
	b := r.next
	b.records[b.count], b.old[b.count] = record{head, value, r.hart.PC | r.pcHigh}, old
	b.count++
}

func (r *runner) addPart(address, value, old uint64) {
	r.add(address<<addressShift|partTag, value, old)
}

// recordAll records any step.
func (r *runner) recordAll() {
	h, c := r.hart, &r.commit
	if c.Stop == rv.Halted { // the host ends its run, or goes on after it
		h.PC += 4
	}
	if r.bus.notable = false; (c.Load.Device || c.Store.Device) && !r.bus.earnest {
		if !c.ChangedCSRs && len(r.marking) == 0 && h.Reserved == r.known.Reserved {
			r.add(r.places[c.Dest]|guessTag, r.register(c.Dest), r.bus.note(c))
			h.Steps--
			return
		}
		// One record cannot hold it, so the library stops here whatever the host does.
		r.add(r.places[0]|guessTag, 0, 0)
		r.next.records[r.next.count-1].pc = 1
	}
	for _, m := range r.marking {
		r.recordBytes(m.address, 1, m.old, 0)
	}
	if r.marking = r.marking[:0]; c.Store.Size != 0 && !c.Store.Device {
		r.recordStore()
	}
	if c.ChangedCSRs {
		r.recordCSRs()
	}
	update := func(f port.Field, known *uint64, now uint64) {
		if *known != now {
			*known = now
			r.addPart(r.library.inData(f.Offset()), now, 0)
		}
	}
	priv := uint64(r.known.Priv)
	update(fPriv, &priv, uint64(h.Priv))
	update(fReserved, &r.known.Reserved, h.Reserved)
	update(fExceptions, &r.known.Exceptions, h.Exceptions)
	update(fLines, &r.known.Lines, h.Lines)
	r.known.Priv = h.Priv
	r.addPart(r.library.inData(fSteps.Offset()), h.Steps-uint64(r.next.count+2), 0)
	r.add(r.places[c.Dest]|stepTag, r.register(c.Dest), 0)
}

// recordSteps starts a batch whose first step may need only one record.
func (r *runner) recordSteps() {
	r.addPart(r.library.inData(fSteps.Offset()), r.hart.Steps-uint64(r.next.count+1), 0)
}

// recordStore records a store to memory, which may touch two words.
func (r *runner) recordStore() {
	a, old, tag := &r.commit.Store, r.commit.Replaced, uint64(storeTag)
	if isAtomic(r.commit.Word) {
		tag = 0 // hosts do not report these
	}
	first := min(uint64(a.Size), 8-a.Physical%8)
	if r.recordBytes(a.Physical, first, old, tag); first == uint64(a.Size) {
		return
	}
	rest := a.Physical + first
	if rest%rv.PageSize == 0 {
		rest, _ = r.hart.TranslateData(a.Address + first)
	}
	if r.hart.Memory().Bytes(rest, 8) != nil { // else it has overwritten its own translation
		r.recordBytes(rest, uint64(a.Size)-first, old>>(8*first), tag)
	}
}

// recordBytes records a write within one word.
func (r *runner) recordBytes(address, size, old, tag uint64) {
	r.recordMark(address)
	word := address &^ 7
	r.add((r.library.header[fMemory]+word)<<addressShift|(1<<size-1)<<(address%8)<<maskShift|partTag|tag, r.word(word), old)
}

// recordMark records the first write to a page.
func (r *runner) recordMark(address uint64) {
	marks := &r.mirror.marks[address/rv.PageSize/64]
	before := *marks
	if offset, news := r.mirror.mark(address); news {
		r.addPart(r.library.header[fMemory]+offset, *marks, before)
	}
}

func (r *runner) recordCSRs() {
	if r.layout.XLEN == 64 {
		r.recordSlots()
	} else { // two share a word
		r.recordBlock(r.layout.Registers())
	}
	hidden, use := r.stepCSRs, r.commit.CSR
	if _, shown := r.layout.Offset(use.Number); use.Writes && !shown && !isView(use.Number) {
		hidden = r.csrs
	}
	for _, c := range hidden {
		if old, now := r.known.CSRs[c], r.hart.CSRs[c]; old != now {
			r.known.CSRs[c] = now
			r.addPart(r.library.inData(csrsAt+8*int(c)), now, old)
		}
	}
}

// recordSlots records the changes to the mode and the CSRs in a block of RV64.
// Traps are common, so it reads only the CSRs that can have changed.
func (r *runner) recordSlots() {
	h := r.hart
	if r.layout.Mode != 0 {
		r.recordWord(r.layout.Mode, uint64(h.Priv))
	}
	for _, slot := range r.layout.CSRs {
		c := slot.CSR % riscv.CSRs
		if r.known.CSRs[c] == h.CSRs[c] && !isDerived(c) {
			continue
		}
		value, exists := h.CSR(c)
		if c == riscv.Sstatus {
			value |= r.strayFS
		}
		if exists {
			r.recordWord(slot.Offset, value)
		}
		if !isDerived(c) {
			r.known.CSRs[c] = h.CSRs[c]
		}
	}
}

// isDerived reports whether what a CSR reads can change while its own storage does not.
func isDerived(c riscv.CSR) bool {
	return isView(c) || c == riscv.Mip || c >= riscv.Pmpaddr0 && c < riscv.Pmpaddr0+64
}

// recordWord records the value at an offset of the block, if it is new.
func (r *runner) recordWord(offset int, value uint64) {
	if word := &r.shown[(blockAt+offset)/8]; *word != value {
		*word = value
		r.addPart(r.library.inData(blockAt+offset), value, 0)
	}
}

// encodeBlock brings the shown block up to date, from a register on.
func (r *runner) encodeBlock(from int) {
	r.layout.Encode(r.shown.block(), r.hart, from)
	if r.strayFS != 0 {
		at, _ := r.layout.Offset(riscv.Sstatus)
		r.shown[(blockAt+at)/8] |= r.strayFS
	}
	r.pcHigh = r.shown[(blockAt+r.layout.PC)/8] - r.hart.PC
}

// recordBlock records what has changed in the block, from a register on.
func (r *runner) recordBlock(from int) {
	var before [headerSize / 8]uint64
	first, end := (blockAt+r.layout.Register(from))/8, (blockAt+r.layout.Size+7)/8
	copy(before[first:end], r.shown[first:end])
	r.encodeBlock(from)
	for i := first; i < end; i++ {
		if before[i] != r.shown[i] {
			r.addPart(r.library.inData(8*i), r.shown[i], 0)
		}
	}
}

// A guessingBus stands for the host's devices. The host skips an access to one
// and tells the result, so the hart runs on as if a load gave what it gave last time.
type guessingBus struct {
	hart             *rv.Hart
	guesses          map[uint64]uint64
	earnest, lenient bool // in a step that is not skipped, an access faults unless the host has asked otherwise
	notable          bool // the step needs recordAll
}

func (b *guessingBus) Time() uint64 { return b.hart.Steps }

func (b *guessingBus) Load(address uint64, _ int) (uint64, bool) {
	if b.notable = true; b.earnest {
		return 0, b.lenient
	}
	return b.guesses[address%mostMemory], true
}

func (b *guessingBus) Store(uint64, int, uint64) bool {
	b.notable = true
	return !b.earnest || b.lenient
}

// note returns what learn needs to know of a step.
func (b *guessingBus) note(c *rv.Commit) uint64 {
	return c.Load.Physical%mostMemory<<8 | uint64(c.Dest)
}

// learn takes the true result of a step whose guess was wrong.
func (b *guessingBus) learn(note uint64, l *difftest.Layout, block []byte) {
	const mostGuesses = 1 << 12
	if len(b.guesses) == mostGuesses {
		clear(b.guesses)
	}
	if dest := uint8(note); dest != 0 && dest < riscv.F0 {
		b.guesses[note>>8] = l.Get(block, l.Register(int(dest)))
	}
}
