package lockstep

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// A shadow is a built-in hart that takes the steps of a core.
type shadow struct {
	machine
	ctx          context.Context
	core         Core
	traits       Traits
	profile      *Profile
	isa          riscv.ISA // at reset
	leads        bool
	checksStores bool // the hart is itself a side, and the core's stores are all that shows its memory
	instrs       *ir.Cache
	journal      *rv.Journal // since memory was last compared
	bus          shadowBus
	masks        [2]uint64 // of an integer register and of an FP one

	// What the core has shown.
	regs      [64]uint64
	csrs      [riscv.CSRs]uint64
	csrsMoved bool // the hart's have changed since they were last compared
	held      *Record
	unseen    Record
	chain     int // of traps with no record

	// The present step.
	before    rv.State
	commit    rv.Commit
	stop      board.Stop
	diffs     []diff
	used      ruleSet
	dmaInStep bool
	forced    bool // more has changed than the commit tells

	// What the rules remember.
	reserved  uint64               // the address plus 1 of an lr that no sc has followed
	doubts    []CSR                // other values that a trap may have left in CSRs
	triggers  bool                 // the guest has set one
	unsettled map[riscv.CSR]uint64 // the bits that were last given a reserved value
	dma       marks
	stores    storeLog
	unfenced  *rv.Journal // since the last fence.i, if the core could show stale code
}

func newShadow(ctx context.Context, m machine, core Core, profile *Profile, leads bool) *shadow {
	isa := m.config.ISA
	s := &shadow{
		machine: m, ctx: ctx, core: core, traits: core.Traits(), profile: profile, leads: leads, isa: isa,
		instrs: ir.NewCache(isa), journal: m.hart.Memory().Journal(), masks: [2]uint64{1<<isa.XLEN - 1, allBits},
	}
	if !isa.Has(riscv.D) {
		s.masks[1] = 1<<32 - 1
	}
	if _, own := core.(*builtinLeader); !own && s.traits.Shows.Has(Instruction) {
		s.unfenced = m.hart.Memory().Journal()
	}
	// A trap leaves no trace, so it is the way to try first.
	s.config.AccessedTraps = s.config.AccessedTraps || profile.EitherAccessed
	s.bus.board, s.hart.Follows, s.board.Bus = s.board, true, &s.bus
	return s
}

// restart prepares for a run.
func (s *shadow) restart(program []board.Segment) error {
	s.held, s.chain, s.reserved, s.doubts, s.commit, s.stop = nil, 0, 0, s.doubts[:0], rv.Commit{}, board.Running
	s.dma, s.stores.count, s.unsettled = nil, 0, map[riscv.CSR]uint64{}
	s.board.OnDMA = func(address uint64, data []byte) {
		s.dma.mark(address, data)
		s.dmaInStep = true
	}
	s.config.ISA, s.triggers = s.isa, false
	err := s.rewind(program)
	if s.journal.Clear(); s.unfenced != nil {
		s.unfenced.Clear()
	}
	return err
}

// assume takes the hart's state as the core's, which it has been given.
func (s *shadow) assume() {
	for r := range uint8(len(s.regs)) {
		s.regs[r] = s.hart.Reg(r)
	}
	for _, n := range s.traits.CSRs {
		s.csrs[n], _ = s.hart.CSR(n)
	}
	s.before, s.csrsMoved = s.hart.State, false
}

// next returns the core's next step. It makes up one for a trap that has no record.
func (s *shadow) next() (r *Record, err error) {
	if r, s.held = s.held, nil; r == nil {
		if r, err = s.core.Next(); err != nil {
			return nil, err
		}
		s.chain = 0
	}
	if r.Gaps && r.PC != s.hart.PC {
		const longestChain = 3
		s.chain++
		s.held, s.unseen = r, Record{Shows: NextPC | Traps, PC: s.hart.PC, Next: r.PC, Trapped: true, Gaps: s.chain < longestChain}
		return &s.unseen, nil
	}
	return r, nil
}

// follow takes the step of a record, and leaves in diffs what no rule explains.
func (s *shadow) follow(r *Record) {
	for _, reg := range r.Found {
		s.hart.SetReg(reg.Number, reg.Value)
		s.regs[reg.Number], s.before.Regs[reg.Number] = reg.Value, s.hart.Regs[reg.Number]
	}
	s.mark()
	s.note(r)
	if r.Trapped && r.Shows.Has(Causes) && r.Cause.IsInterrupt() {
		s.followInterrupt(r)
		return
	}
	// A trap of unknown cause may be an interrupt, so the instruction must not reach a device.
	s.bus.dry = r.Trapped && !r.Shows.Has(Causes)
	s.step()
	if s.compare(r); len(s.diffs) > 0 {
		s.reconcile(r)
	}
	s.bus.dry = false
	s.remember(r)
}

func (s *shadow) followInterrupt(r *Record) {
	enabled := s.hart.Enabled(r.Cause)
	s.raise(rv.Trap{Cause: r.Cause})
	if s.compare(r); !enabled {
		s.diffs = append(s.diffs[:0], diff{place{Traps, 0}, 1, 0})
	}
	s.used.add(Interrupt)
	s.remember(r)
}

// note keeps the values that a record shows.
func (s *shadow) note(r *Record) {
	for _, reg := range r.Regs {
		s.regs[reg.Number%64] = reg.Value
	}
	for _, c := range r.CSRs {
		s.csrs[c.Number%riscv.CSRs] = c.Value
	}
}

func (s *shadow) step() { s.stop = s.board.Step(s.ctx, &s.commit) }

func (s *shadow) raise(t rv.Trap) {
	s.hart.Raise(t, &s.commit)
	s.stop = s.board.Run(s.ctx, 0)
}

// skip retires the instruction at pc with no effect but its result.
func (s *shadow) skip(dest uint8, value uint64) {
	h, word := s.hart, Peek(s.hart)
	next := (h.PC + uint64(riscv.Length(word))) & s.masks[0]
	s.commit = rv.Commit{PC: h.PC, Next: next, Word: word, Priv: h.Priv, NextPriv: h.Priv, Dest: dest}
	h.PC, s.stop = next, board.Running
	h.Steps++
	s.setResult(value)
}

// setResult changes what the step has written to its destination.
func (s *shadow) setResult(value uint64) {
	s.hart.SetReg(s.commit.Dest, value)
	s.commit.Value = s.hart.Regs[s.commit.Dest]
}

func (s *shadow) setCSR(n riscv.CSR, value uint64) {
	s.hart.SetCSR(n, value)
	s.commit.ChangedCSRs = true
}

// mark brings before up to the present. It copies only what a step can change.
func (s *shadow) mark() {
	b, h, c := &s.before, s.hart, &s.commit
	if s.forced {
		*b, s.forced = h.State, false
	}
	b.Regs[c.Dest], b.PC, b.Priv, b.Reserved, b.Steps, b.Exceptions = h.Regs[c.Dest], h.PC, h.Priv, h.Reserved, h.Steps, h.Exceptions
	if c.ChangedCSRs {
		for _, n := range StepCSRs {
			b.CSRs[n] = h.CSRs[n]
		}
		if c.CSR.Writes { // RV32 keeps the upper half of a CSR with the lower
			for _, n := range [...]riscv.CSR{c.CSR.Number, (c.CSR.Number - 0x10) % riscv.CSRs, riscv.Mcycle, riscv.Minstret} {
				b.CSRs[n] = h.CSRs[n]
			}
		}
	}
}

// undo takes the step back. The hart then holds no translations.
func (s *shadow) undo() {
	if a := &s.commit.Store; a.Size != 0 && !a.Device {
		s.rewrite(a, s.commit.Replaced)
	}
	s.before.Lines = s.hart.Lines
	s.hart.Restore(&s.before)
	s.commit = rv.Commit{}
	if s.board.Stopped == board.Stuck {
		s.board.Stopped = board.Running
	}
}

// rewrite gives the bytes of a store another value.
func (s *shadow) rewrite(a *rv.Access, value uint64) {
	bytes := binary.LittleEndian.AppendUint64(nil, value)[:a.Size]
	first := min(uint64(a.Size), rv.PageSize-a.Physical%rv.PageSize)
	s.hart.Memory().Write(a.Physical, bytes[:first])
	if rest, ok := s.hart.TranslateData(a.Address + first); ok {
		s.hart.Memory().Write(rest, bytes[first:])
	}
}

// op returns the operation of some kinds in an instruction, or nil.
func (s *shadow) op(word uint32, kinds ...ir.Kind) *ir.Op {
	ops := s.instrs.Get(word).Ops
	if i := slices.IndexFunc(ops, func(op ir.Op) bool { return slices.Contains(kinds, op.Kind) }); i >= 0 {
		return &ops[i]
	}
	return nil
}

// A shadowBus leads to the board's devices, so that its console and its ways
// to end a run work. What a load gets is replaced afterwards.
type shadowBus struct {
	board *board.Board
	dry   bool // accesses reach no device
	open  bool // and none faults
}

func (b *shadowBus) Time() uint64 { return b.board.Time() }

func (b *shadowBus) Load(address uint64, size int) (uint64, bool) {
	if b.dry || b.open {
		return 0, b.answers(address)
	}
	return b.board.Load(address, size)
}

func (b *shadowBus) Store(address uint64, size int, value uint64) bool {
	if b.dry || b.open {
		return b.answers(address)
	}
	return b.board.Store(address, size, value)
}

func (b *shadowBus) answers(address uint64) bool {
	_, there := b.board.Map.At(address)
	return there || b.open
}
