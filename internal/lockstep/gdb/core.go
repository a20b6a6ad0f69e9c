package gdb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/concord-verify/concord/internal/gdbrsp"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/proc"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Kind is a stub that the user has started.
var Kind = &lockstep.Kind{Name: "gdb", Arg: "ADDRESS", Role: lockstep.PrefersToFollow, Open: open}

// A Stepper steps a target. Its methods are those of a Follower and an Inspector.
type Stepper struct {
	*Target
	Shadow *board.Board
	// Explain restates an error.
	Explain func(error) error

	watched, all []riscv.CSR
	record       lockstep.Record
}

// Begin gives the target the registers of its shadow.
func (s *Stepper) Begin(shadow *board.Board) error {
	s.Shadow, s.all = shadow, s.Common(shadow.Hart)
	s.watched = slices.DeleteFunc(s.Has(Watched), func(n riscv.CSR) bool { return !slices.Contains(s.all, n) })
	return s.Explain(s.Copy(shadow.Hart))
}

// Next takes a step.
func (s *Stepper) Next() (*lockstep.Record, error) {
	h := s.Shadow.Hart
	word := lockstep.Peek(h)
	if s.waits(word) { // a step might never return
		return &s.record, s.Explain(s.skip(h.PC + 4))
	}
	switch reply, err := s.Ask("s"); {
	case gdbrsp.IsExit(reply):
		return nil, io.EOF
	case err != nil:
		return nil, s.Explain(err)
	case !gdbrsp.IsStop(reply):
		return nil, s.Explain(fmt.Errorf("the GDB stub answers a step with %.40q", reply))
	}
	in, _ := h.Config().ISA.Decode(word)
	floats := in.Form == nil || in.Form.Needs == riscv.F || in.Form.Needs == riscv.D
	err := s.Read(&s.record, s.watched, floats)
	s.record.PC = h.PC
	return &s.record, s.Explain(err)
}

// waits reports whether an instruction is a wfi that does not trap.
func (s *Stepper) waits(word uint32) bool {
	h := s.Shadow.Hart
	return word == lockstep.WFI && (h.Priv == rv.Machine || h.Priv == rv.Supervisor && h.CSRs[riscv.Mstatus]&riscv.StatusTW == 0)
}

func (s *Stepper) skip(next uint64) error {
	s.record.Reset()
	s.record.PC, s.record.Next = s.Shadow.Hart.PC, next
	return s.Write(&s.record)
}

// Adopt writes the results of a step.
func (s *Stepper) Adopt(step *lockstep.Record) (*lockstep.Record, error) {
	given := *step
	given.CSRs = slices.DeleteFunc(slices.Clone(step.CSRs), func(c lockstep.CSR) bool { return c.Number == riscv.Mip })
	return nil, s.Explain(s.Write(&given))
}

// Inspect reads all registers and CSRs.
func (s *Stepper) Inspect() (*lockstep.Record, error) {
	state := new(lockstep.Record)
	err := s.Read(state, s.all, true)
	state.Shows &^= lockstep.NextPC
	return state, s.Explain(err)
}

func (s *Stepper) ReadMemory(address uint64, data []byte) error {
	return s.Explain(s.physically(s.Shadow.Hart, func() error { return s.Target.ReadMemory(address, data) }))
}

func (s *Stepper) WriteMemory(address uint64, data []byte) error {
	return s.Explain(s.physically(s.Shadow.Hart, func() error { return s.Target.WriteMemory(address, data) }))
}

// A remote is the core of Kind.
type remote struct {
	Stepper
	address string
	noPMP   bool
	conn    io.Closer
}

func open(ctx context.Context, spec lockstep.Spec) (lockstep.Core, error) {
	conn, err := gdbrsp.Dial(ctx, spec.Arg, spec.Patience)
	if err != nil {
		return nil, fmt.Errorf("no GDB stub answers at %s: %w", spec.Arg, err)
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	r := &remote{address: spec.Arg, noPMP: spec.NoPMP, conn: conn}
	r.Explain = func(err error) error {
		if errors.Is(err, io.EOF) {
			err = errors.New("the connection was closed")
		}
		if err != nil {
			err = fmt.Errorf("gdb:%s: %w", spec.Arg, err)
		}
		return err
	}
	if r.Target, err = NewTarget(&proc.Watched{Stream: conn, Patience: spec.Patience}, spec.ISA); err != nil {
		conn.Close()
		return nil, r.Explain(err)
	}
	return r, nil
}

func (r *remote) Traits() lockstep.Traits {
	t := lockstep.Traits{
		Title: "the GDB stub at " + r.address, Profile: "any", Once: true,
		Shows: r.Shows, Inspects: r.Shows&^lockstep.NextPC | lockstep.Memory, CSRs: r.Has(Watched),
	}
	if r.IsQEMU {
		t.Profile = "qemu7"
	}
	return t
}

// Start loads the image. The rest of the RAM must be zero.
func (r *remote) Start(shadow *board.Board) error {
	r.Shadow = shadow
	if err := r.clearTree(); err != nil {
		return r.Explain(err)
	}
	for _, s := range shadow.Loaded {
		if err := r.load(s.Base+uint64(len(s.Data)), make([]byte, s.Size-uint64(len(s.Data)))); err != nil {
			return err
		}
	}
	for address, data := range lockstep.Contents(shadow) {
		if err := r.load(address, data); err != nil {
			return err
		}
	}
	if r.noPMP { // the nearest that a stub comes is an entry that allows everything
		open := lockstep.Record{Next: shadow.Hart.PC, CSRs: []lockstep.CSR{{Number: riscv.Pmpaddr0, Value: 1<<54 - 1}, {Number: riscv.Pmpcfg0, Value: riscv.PMPAligned | riscv.PMPRead | riscv.PMPWrite | riscv.PMPRun}}}
		if err := r.Write(&open); err != nil {
			return r.Explain(err)
		}
	}
	return r.Begin(shadow)
}

// load writes RAM and reads some of it back, since a stub may ignore a write to nothing.
func (r *remote) load(address uint64, data []byte) error {
	if !r.Shadow.Map.RAM.Contains(address, 1) || len(data) == 0 {
		return nil
	}
	if err := r.Target.WriteMemory(address, data); err != nil {
		return r.Explain(err)
	}
	back := make([]byte, min(len(data), 1024))
	if err := r.Target.ReadMemory(address+uint64(len(data)-len(back)), back); err != nil || !slices.Equal(back, data[len(data)-len(back):]) {
		return r.Explain(errors.Join(err, fmt.Errorf("the target has no RAM for the image at %#x; see -m and -board", address)))
	}
	return nil
}

// clearTree erases the device tree that QEMU has put in its RAM.
func (r *remote) clearTree() error {
	const pointer, magic = 0x1020, 0xd00dfeed
	var address, header [8]byte
	if !r.IsQEMU || r.Target.ReadMemory(pointer, address[:]) != nil {
		return nil
	}
	tree := binary.LittleEndian.Uint64(address[:])
	if r.Target.ReadMemory(tree, header[:]) != nil || binary.BigEndian.Uint32(header[:]) != magic {
		return nil
	}
	return r.Target.WriteMemory(tree, make([]byte, min(binary.BigEndian.Uint32(header[4:]), 1<<20)))
}

func (r *remote) Written() []uint64 { return nil }
func (r *remote) Close()            { r.conn.Close() }
