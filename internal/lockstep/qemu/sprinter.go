package qemu

import (
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// A sprinter follows the built-in core, on a board whose devices QEMU lacks. It
// is read through its log as a leader is. Its shadow looks ahead for the next
// instruction that it may have to be told, and it runs to a breakpoint there.
// While an interrupt could come, it is stepped.
type sprinter struct {
	leader
	point string // the breakpoint, if any
}

func (s *sprinter) Start(shadow *board.Board) error {
	s.point = ""
	err := s.leader.Start(shadow)
	s.mayRun = s.clearWay
	return err
}

// clearWay reports whether QEMU may run on, and if so sets the breakpoint that it needs.
func (s *sprinter) clearWay() (bool, error) {
	if s.point != "" {
		if err := s.Do("z" + s.point); err != nil {
			return false, err
		}
		s.point = ""
	}
	const horizon, shortest = 4 * lockstep.Interval, 4 // an inspection stops it well within the horizon
	b, h := s.Shadow, s.hart
	if h.CSRs[riscv.Mie] != 0 || b.HTIF != nil || s.isEvent() {
		return false, nil
	}
	here := b.Checkpoint()
	defer here.Close()
	h.Screen = s.isEvent
	traps := h.Exceptions
	b.Run(s.ctx, horizon)
	steps, stop := h.Steps-here.Steps(), h.PC
	if h.Screen = nil; h.Exceptions != traps {
		steps, stop = steps-1, h.FirstTrap.PC
	}
	if here.Rewind(); steps < shortest || stop == h.PC && steps < horizon {
		return false, nil
	} else if steps == horizon {
		return true, nil
	}
	s.point = fmt.Sprintf("0,%x,4", stop)
	return true, s.Do("Z" + s.point)
}

// isEvent reports whether the shadow's next instruction is privileged, an sc, or an access beyond RAM.
func (s *sprinter) isEvent() bool {
	h := s.hart
	in := s.instrs.Get(lockstep.Peek(h))
	return in.System || slices.ContainsFunc(in.Ops, func(op ir.Op) bool {
		if op.Kind != ir.Load && op.Kind != ir.Store {
			return op.Kind == ir.Claim
		}
		physical, _ := h.Translate((h.Regs[op.A] + uint64(op.Imm)) & (1<<s.spec.ISA.XLEN - 1))
		return !s.Shadow.Map.RAM.Contains(physical, 1) || h.CSRs[riscv.Mstatus]&riscv.StatusMPRV != 0
	})
}

func (s *sprinter) Adopt(step *lockstep.Record) (*lockstep.Record, error) {
	if !s.AtRest() {
		return nil, fmt.Errorf("%s has run past an instruction that only the other side can run, at %#x", s.title, step.PC)
	}
	s.take(step)
	s.changes.Reset()
	s.from, s.moved = s.pc, false
	s.dumps.forget()
	return s.leader.Adopt(step)
}
