package lockstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A Side is a core as a user asks for it.
type Side struct {
	Kind *Kind
	// Arg, Program and Args go to its Spec.
	Arg, Program string
	Args         []string
	// ISA, if set, takes the place of Setup.Hart.ISA.
	ISA riscv.ISA
	// Profiles are applied over the core's own. A built-in core takes on the
	// profile of the other side, so its list is added to that side's.
	Profiles []string
	// Leads makes the side lead, if the other can follow.
	Leads bool
}

// A Setup says what to compare. It needs DUT, REF and NewBoard.
type Setup struct {
	DUT, REF Side
	// NewBoard returns a new machine with a hart of some configuration, and the image loaded.
	NewBoard func(rv.Config) (*board.Board, error)
	// Hart may give the ISA, Halts, and a Fault for the built-in device, or else the
	// built-in reference. The fault's delay counts from the image's entry.
	Hart  rv.Config
	Disk  string // the path of the board's disk
	NoPMP bool
	// Patience is how long a core may be silent; 0 for DefaultPatience.
	Patience time.Duration
	// Limit is the most instructions in a run; 0 for no limit.
	Limit uint64
	// Every, if not 0, compares only at checkpoints about that many instructions apart.
	Every uint64

	// Hasty reports a mismatch where it is seen, with no second run to look for an earlier cause.
	Hasty bool

	// Output gets what the guest prints.
	Output io.Writer
	// OnStep sees each step on which the sides agree.
	OnStep func(*board.Board, *rv.Commit)
	// OnEnd sees the machine at the end of a run, or just before its mismatch.
	// It is called again if the run is repeated and finds an earlier one.
	OnEnd func(*board.Board, board.Stop)
}

// DefaultPatience is how long a core may be silent, unless the setup says.
const DefaultPatience = 15 * time.Second

// A Session is two open cores. It is not for concurrent use.
type Session struct {
	Setup
	// Coverage says what is compared.
	Coverage Coverage

	ctx      context.Context
	lead     *shadow
	other    *shadow        // nil if the other side is built in: that is the leader's shadow
	builtin  *builtinLeader // the leader, if it is built in
	dutLeads bool
	cores    []Core
}

// Open prepares both cores. They end with the context, or with Close.
func Open(ctx context.Context, setup Setup) (*Session, error) {
	s := &Session{Setup: setup, ctx: ctx}
	if err := s.open(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Board returns the machine that OnStep sees.
func (s *Session) Board() *board.Board { return s.lead.board }

// Close ends both cores.
func (s *Session) Close() {
	for _, core := range s.cores {
		core.Close()
	}
	s.cores = nil
}

// An opened side has its core, unless it is built in.
type opened struct {
	*Side
	core    Core
	traits  Traits
	profile *Profile
	config  rv.Config
}

func (s *Session) open() error {
	probe, err := s.NewBoard(rv.Config{ISA: s.Hart.ISA})
	if err != nil {
		return err
	}
	if probe.Stopped.Ended() {
		return errors.New("the guest in the snapshot has ended, so there is nothing to compare")
	}
	if err := s.chooseLeader(probe.Map); err != nil {
		return err
	}
	dut, ref := &opened{Side: &s.DUT}, &opened{Side: &s.REF}
	lead, other := ref, dut
	if s.dutLeads {
		lead, other = dut, ref
	}
	isa := probe.Hart.Config().ISA
	for _, side := range []*opened{lead, other} {
		if err := s.openCore(side, probe, side == lead); err != nil {
			return err
		}
		if lacks := side.traits.Lacks; len(lacks) > 0 {
			note := fmt.Sprintf("%s lacks %v", side.traits.Title, lacks)
			if s.Hart.ISA.XLEN == 0 {
				isa, note = isa.Without(lacks...), note+", so both sides run without"
			}
			s.Coverage.Notes = append(s.Coverage.Notes, note)
		}
	}
	if err := s.configure(dut, ref, isa); err != nil {
		return err
	}
	if err := s.makeShadows(lead, other); err != nil {
		return err
	}
	s.cover(dut, ref)
	return nil
}

func (s *Session) chooseLeader(m *board.Map) error {
	dut, ref := s.DUT.Kind, s.REF.Kind
	role := func(k *Kind) Role {
		if k.Hosts != nil && !k.Hosts(m) {
			return PrefersToFollow
		}
		return k.Role
	}
	s.dutLeads = role(dut) >= role(ref)
	if s.Every != 0 && (dut.Leaps && ref == Builtin || ref.Leaps && dut == Builtin) {
		s.dutLeads = dut.Leaps // in name: the built-in side is its shadow, with devices of its own
		return nil
	} else if s.Every != 0 {
		s.Every, s.Coverage.Notes = 0, []string{"only QEMU against the built-in core can skip ahead, so every instruction is compared"}
	}
	switch {
	case s.DUT.Leads && ref.Role == MustLead:
		return fmt.Errorf("the device cannot lead, as %s cannot follow", ref.Name)
	case s.REF.Leads && dut.Role == MustLead:
		return fmt.Errorf("the reference cannot lead, as %s cannot follow", dut.Name)
	case s.DUT.Leads || s.REF.Leads:
		s.dutLeads = s.DUT.Leads
	}
	return nil
}

func (s *Session) openCore(side *opened, probe *board.Board, leads bool) (err error) {
	isa := probe.Hart.Config().ISA
	if side.ISA.XLEN != 0 && side.ISA.XLEN != isa.XLEN {
		return fmt.Errorf("one side is %s, and the machine is RV%d", side.ISA, isa.XLEN)
	}
	switch side.traits = builtinTraits; {
	case side.Program != "" && !side.Kind.Starts:
		return fmt.Errorf("the core %s takes no binary", side.Kind.Name)
	case len(side.Args) > 0 && !side.Kind.TakesArgs:
		return fmt.Errorf("the core %s takes no arguments", side.Kind.Name)
	case side.Kind == Builtin:
		return nil
	}
	side.core, err = side.Kind.Open(s.ctx, Spec{
		Arg: side.Arg, Program: side.Program, Args: side.Args, ISA: cmp.Or(side.ISA, isa), Leads: leads && s.Every == 0, Leaps: s.Every != 0,
		Foreseeable: s.DUT.Kind == Builtin || s.REF.Kind == Builtin,
		Map:         probe.Map, Disk: s.Disk, NoPMP: s.NoPMP, Patience: cmp.Or(s.Patience, DefaultPatience),
	})
	if err == nil {
		s.cores, side.traits = append(s.cores, side.core), side.core.Traits()
	}
	return err
}

// configure gives each side its profile, and the configuration of the hart that is it or shadows it.
func (s *Session) configure(dut, ref *opened, isa riscv.ISA) (err error) {
	for _, pair := range [][2]*opened{{dut, ref}, {ref, dut}} {
		side, base, over := pair[0], pair[0].traits.Profile, pair[0].Profiles
		if dut.core == nil || ref.core == nil {
			over = slices.Concat(ref.Profiles, dut.Profiles)
		}
		if side.core == nil {
			base = pair[1].traits.Profile
		}
		if side.profile, err = ReadProfile(base, over...); err != nil {
			return err
		}
		side.config = rv.Config{ISA: cmp.Or(side.ISA, isa), Choices: side.profile.Choices, Halts: s.Hart.Halts, Interpret: s.Hart.Interpret}
		if s.NoPMP {
			side.config.PMPEntries = 0
		}
	}
	switch {
	case dut.core == nil:
		dut.config.Fault = s.Hart.Fault
	case ref.core == nil:
		ref.config.Fault = s.Hart.Fault
	case s.Hart.Fault.Kind != rv.NoFault:
		return errors.New("a fault is planted in the built-in core, which is on neither side")
	}
	return nil
}

func (s *Session) makeShadows(lead, other *opened) (err error) {
	config := lead.config
	if lead.core == nil {
		m, err := s.newMachine(config)
		if err != nil {
			return err
		}
		s.builtin = &builtinLeader{machine: m, ctx: s.ctx}
		lead.core, config.Fault = s.builtin, rv.Fault{}
	}
	if other.core == nil {
		config = other.config
	}
	m, err := s.newMachine(config)
	if err != nil {
		return err
	}
	if s.lead = newShadow(s.ctx, m, lead.core, lead.profile, true); other.core == nil {
		return nil
	}
	_, follows := other.core.(Follower)
	if follows && other.traits.Inspects.Has(CSRs) && other.config.PMPEntries > 0 { // it can be started as the leader is
		other.config.PMPOpen = config.PMPOpen
	}
	if m, err = s.newMachine(other.config); err == nil {
		s.other = newShadow(s.ctx, m, other.core, other.profile, !follows)
	}
	return err
}

func (s *Session) newMachine(config rv.Config) (machine, error) {
	b, err := s.NewBoard(config)
	if err != nil {
		return machine{}, err
	}
	return newMachine(s.ctx, b)
}

func (s *Session) shadows() []*shadow {
	if s.other == nil {
		return []*shadow{s.lead}
	}
	return []*shadow{s.lead, s.other}
}

func (s *Session) once() bool { return s.lead.traits.Once || s.other != nil && s.other.traits.Once }

func (s *Session) inspects() bool { return s.Coverage.Sometimes != 0 }

func (s *Session) racer() Racer {
	racer, ok := s.lead.core.(Racer)
	if !ok && s.other != nil {
		racer, _ = s.other.core.(Racer)
	}
	return racer
}
