package lockstep

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// This file compares two cores that each have a shadow.

var (
	errOtherEnded  = errors.New("the other side has ended")
	errUnadoptable = errors.New("neither side can adopt a legal difference")
)

// stepOther takes the leader's step on the other side, and reports whether they agree.
func (r *run) stepOther() (agree bool, err error) {
	lead, other := r.lead, r.other
	follower, follows := other.core.(Follower)
	if r.others, other.diffs = nil, other.diffs[:0]; lead.commit.Stop == rv.Halted {
		return true, nil
	}
	if follows && lead.isOwn() {
		if len(lead.diffs) > 0 {
			lead.yield(r.last, nil)
		}
		if err := r.tell(follower, 0); err != nil || r.others == nil {
			return err == nil, err
		}
	} else if r.others, err = other.next(); err == io.EOF {
		return false, errOtherEnded
	} else if err != nil {
		return false, err
	} else {
		other.follow(r.others)
	}
	lead.used |= other.used

	if len(lead.diffs)+len(other.diffs) > 0 {
		if len(r.differences(r.last, r.others)) > 0 {
			return false, nil
		}
		leaders := slices.Clone(lead.diffs)
		lead.yield(r.last, other.diffs)
		other.yield(r.others, leaders)
		r.due = 0 // an inspection may show what the other side's record does not
		return true, nil
	}
	a, b := &lead.commit, &other.commit
	switch {
	case a.Next == b.Next && a.Trapped == b.Trapped && a.Value == b.Value && a.Store == b.Store:
		return true, nil
	case a.Trap.Why == rv.NotInISA || b.Trap.Why == rv.NotInISA, !a.Trapped && !b.Trapped && !r.resultIsFree():
		return false, nil
	case follows && r.canOverrule():
		return true, r.overrule(follower)
	}
	return false, fmt.Errorf("%w after %d instructions, at pc = %#x: %s %s, and %s %s", errUnadoptable, r.Compared, a.PC,
		lead.traits.Title, outcome(a), other.traits.Title, outcome(b))
}

// resultIsFree reports whether a step that both sides have retired may have done different things.
// If not, something that only one side showed has set them apart before.
func (r *run) resultIsFree() bool {
	lead := r.lead
	return lead.op(lead.commit.Word, ir.CSR, ir.Claim) != nil || lead.beyondRAM(&lead.commit.Load) || lead.used&setOf(DeviceMemory, StaleTLB) != 0
}

// parting returns how the steps differ, when each side agrees with its own shadow.
func (r *run) parting() Difference {
	a, b := &r.lead.commit, &r.other.commit
	switch {
	case a.Next != b.Next || a.Trapped != b.Trapped:
		return r.difference(place{field: NextPC}, a.Next, b.Next)
	case a.Value != b.Value:
		return r.difference(regPlace(a.Dest), r.lead.hart.Reg(a.Dest), r.other.hart.Reg(a.Dest))
	case a.Store.Value != b.Store.Value:
		return r.difference(place{Stores, accessData}, a.Store.Value, b.Store.Value)
	}
	return r.difference(place{Stores, accessAddress}, a.Store.Physical, b.Store.Physical)
}

func outcome(c *rv.Commit) string {
	switch {
	case c.Trapped:
		return "traps with " + c.Trap.String()
	case c.Dest != 0:
		return fmt.Sprintf("gets %s = %#x", riscv.RegisterNames[c.Dest], c.Value)
	}
	return "retires the instruction"
}

// isOwn reports whether only the leader can take the present step.
func (s *shadow) isOwn() bool {
	c := &s.commit
	if c.Trapped {
		return c.Trap.Cause.IsInterrupt() || c.Trap.Why == rv.NothingThere && isAccess(c.Trap.Cause) || s.used&setOf(OtherDevice) != 0
	}
	if n := c.CSR.Number; n.IsCounter() || n >= riscv.Mvendorid {
		return true
	}
	return s.beyondRAM(&c.Load) || s.beyondRAM(&c.Store) || c.Word == WFI || slices.Contains(s.config.Halts, c.Word)
}

// tell makes the other side take the leader's step without running it. If it has
// run it already, and been taken back, spoilt is the register that it wrote.
func (r *run) tell(follower Follower, spoilt uint8) (err error) {
	lead, other, step := r.lead, r.other, &r.given
	step.describe(lead.hart, &lead.commit)
	if other.follow(step); len(other.diffs) > 0 {
		other.yield(step, nil)
	}
	if spoilt != 0 {
		step.Regs = append(step.Regs, Reg{spoilt, other.hart.Reg(spoilt)})
	}
	// Each side keeps its own legal values in the CSRs.
	changed := other.commit.ChangedCSRs || other.csrsMoved
	if step.CSRs = step.CSRs[:0]; changed {
		step.AddCSRs(other.hart, StepCSRs...)
	}
	other.note(step)
	other.diffs, other.used = other.diffs[:0], 0
	if r.others, err = follower.Adopt(step); err == nil && r.others != nil {
		other.note(r.others)
		other.csrsMoved = true
		other.compare(r.others)
	}
	return err
}

// canOverrule reports whether a follower whose legal step differs from the leader's can be put right.
func (r *run) canOverrule() bool {
	a, b := &r.lead.commit, &r.other.commit
	if !a.Trapped && !b.Trapped {
		return true
	}
	for _, c := range [...]*rv.Commit{a, b} {
		if c.Trapped && c.Trap.Cause >= rv.FetchPageFault { // the other may have marked the page
			return false
		}
	}
	address, size := r.lead.access(a.Word)
	return r.other.traits.Shows.Has(CSRs) && (address%size != 0 || r.lead.op(a.Word, ir.CSR, ir.Claim) != nil)
}

// overrule takes back a follower's step, and gives it the leader's.
func (r *run) overrule(follower Follower) error {
	other, taken := r.other, r.other.commit
	other.undo()
	other.csrsMoved = true
	if r.lead.used == 0 {
		r.lead.used.add(OwnChoice)
	}
	if err := r.tell(follower, taken.Dest); err != nil {
		return err
	}
	for _, a := range [...]*rv.Access{&taken.Store, &r.lead.commit.Store} {
		for i := range uint64(a.Size) {
			physical := a.Physical + i
			if physical/rv.PageSize != a.Physical/rv.PageSize {
				physical, _ = other.hart.TranslateData(a.Address + i)
			}
			if err := follower.WriteMemory(physical, other.hart.Memory().Bytes(physical, 1)); err != nil {
				return err
			}
		}
	}
	return nil
}

// shareTree gives the other side the leader's device tree, as each tree describes its own hart.
func (r *run) shareTree() {
	lead, other := r.lead.board, r.other.board
	for i, tree := range lead.Loaded {
		if own := &other.Loaded[i]; tree.Base == lead.Tree && own.Base == other.Tree {
			other.Hart.Memory().Write(own.Base, make([]byte, len(own.Data)))
			other.Hart.Memory().Write(tree.Base, tree.Data)
			*own = tree
		}
	}
}

// shareDMA makes what the devices of a follower's shadow write reach the follower.
func (r *run) shareDMA() {
	other := r.other
	if follower, ok := other.core.(Follower); ok {
		other.board.OnDMA = func(address uint64, data []byte) {
			other.dmaInStep = true
			_ = follower.WriteMemory(address, data) // a core that has failed fails its next step too
		}
	}
}

// differences returns where the sides disagree, given what each has just shown.
func (r *run) differences(leaders, others *Record) (list []Difference) {
	lead, other := r.lead, r.other
	if other == nil {
		for _, d := range lead.diffs {
			list = append(list, r.difference(d.place, d.core, d.own))
		}
		return list
	}
	var places []place
	for _, s := range r.shadows() {
		astray := s.commit.Trapped && s.find(place{field: NextPC}) != nil // its CSRs then tell of a trap that the core never took
		for _, d := range s.diffs {
			if !slices.Contains(places, d.place) && !(astray && d.field == CSRs) {
				places = append(places, d.place)
			}
		}
	}
	for _, p := range places {
		a, known := lead.shown(p, leaders)
		if b, both := other.shown(p, others); known && both && a != b {
			list = append(list, r.difference(p, a, b))
		}
	}
	return list
}

// shown returns what the core has in a place, if it has shown that.
func (s *shadow) shown(p place, r *Record) (uint64, bool) {
	if d := s.find(p); d != nil {
		return d.core, true
	}
	shows, c := s.traits.Shows, &s.commit
	if r != nil && r.Shows.Has(NextPC) { // it is a step, not an inspection
		shows = r.Shows
	} else if r != nil {
		shows |= r.Shows
	}
	switch p.field {
	case 0:
		return c.PC, true
	case Registers, Floats:
		return s.hart.Reg(uint8(p.index)), shows.Has(p.field)
	case CSRs:
		n := riscv.CSR(p.index)
		_, has := s.hart.CSR(n)
		listed := r != nil && slices.ContainsFunc(r.CSRs, func(c CSR) bool { return c.Number == n })
		_, own := s.core.(*builtinLeader)
		if value, _ := s.hart.CSR(n); own {
			return value, has
		}
		return s.csrs[n], has && (listed || shows.Has(CSRs) && slices.Contains(s.traits.CSRs, n))
	case Loads, Stores:
		a := map[Fields]rv.Access{Loads: c.Load, Stores: c.Store}[p.field]
		return [...]uint64{a.Address, uint64(a.Size), a.Value, arith.Bit[uint64](a.Size != 0)}[p.index], shows.Has(p.field)
	}
	return map[Fields]uint64{
		NextPC: c.Next, Instruction: uint64(c.Word), Mode: uint64(c.Priv), NextMode: uint64(s.hart.Priv),
		Traps: arith.Bit[uint64](c.Trapped), Causes: c.Trap.Cause.Encode(s.config.ISA.XLEN), TrapValues: c.Trap.Value,
	}[p.field], shows.Has(p.field)
}

// yield makes the hart do as its core has done, and as the other core has where this one shows nothing.
func (s *shadow) yield(r *Record, others []diff) {
	var borrowed []diff
	for _, d := range others {
		if _, known := s.shown(d.place, r); !known {
			borrowed = append(borrowed, d)
		}
	}
	diffs := slices.Concat(s.diffs, borrowed)
	if slices.ContainsFunc(diffs, func(d diff) bool { return d.field.Has(NextPC | Traps | Causes) }) {
		if s.undo(); r.Trapped && r.Shows.Has(Causes) {
			s.raise(rv.Trap{Cause: r.Cause, Value: r.TrapValue})
		} else {
			s.skip(0, 0)
		}
		if r.Shows.Has(NextPC) {
			s.impose(place{field: NextPC}, r.Next)
		}
		for _, reg := range r.Regs {
			s.impose(regPlace(reg.Number), reg.Value)
		}
		for _, c := range r.CSRs {
			s.impose(place{CSRs, uint64(c.Number)}, c.Value)
		}
		if r.Shows.Has(NextMode) {
			s.impose(place{field: NextMode}, uint64(r.NextPriv))
		}
	}
	for _, d := range diffs {
		s.impose(d.place, d.core)
	}
	if a := &s.commit.Store; r.Shows.Has(Stores) && r.Store != accessOf(a) {
		if a.Size != 0 && !a.Device {
			s.rewrite(a, s.commit.Replaced)
		}
		if physical, ok := s.hart.Translate(r.Store.Address); ok {
			s.hart.Memory().Write(physical, binary.LittleEndian.AppendUint64(nil, r.Store.Value)[:min(r.Store.Size, 8)])
		}
	}
	s.diffs = s.diffs[:0]
	s.used.add(BeyondShadow)
}

// impose gives the hart a value of its state.
func (s *shadow) impose(p place, value uint64) {
	switch s.forced = true; p.field {
	case NextPC:
		s.hart.PC, s.commit.Next = value, value
	case NextMode:
		s.hart.SetPriv(rv.Priv(value & 3))
		s.commit.NextPriv = s.hart.Priv
	case Registers, Floats:
		s.hart.SetReg(uint8(p.index), value)
		s.commit.Value = s.hart.Regs[s.commit.Dest]
	case CSRs:
		s.setCSR(riscv.CSR(p.index), value)
	}
}
