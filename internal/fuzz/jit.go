package fuzz

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// An engines compares the built-in core with itself: the device runs by its JIT,
// and the reference one step at a time. All of their state is compared at checkpoints.
type engines struct {
	ctx      context.Context
	dut, ref engine
}

type engine struct {
	*board.Board
	reset *board.Checkpoint
}

// Checkpoints are at most longestInterval instructions apart.
const longestInterval = 1 << 11

func newEngines(ctx context.Context, t *prog.Target, fault rv.Fault) (*engines, error) {
	e, compiled := &engines{ctx: ctx}, t.Config
	compiled.Interpret, compiled.Fault = false, fault
	for side, config := range map[*engine]rv.Config{&e.dut: compiled, &e.ref: t.Config} {
		b, err := board.Empty(t.Board, config)
		if err != nil {
			return nil, err
		}
		*side = engine{b, b.Checkpoint()}
	}
	if !e.dut.Hart.Compiles() && fault.Kind == rv.NoFault {
		return nil, errors.New("unsupported: -jit on a host for which concord has no JIT")
	}
	return e, nil
}

// compare runs the first so many instructions of a program.
func (e *engines) compare(program board.Segment, steps uint64) (r lockstep.Result, err error) {
	for _, side := range []engine{e.dut, e.ref} {
		side.reset.Rewind()
		side.Hart.Memory().Write(program.Base, program.Data)
	}
	var last rv.Commit
	for r.Compared < steps && e.ctx.Err() == nil {
		// Intervals differ, so that they end at all places in a block of translated code.
		next := min(steps, r.Compared+1+(r.Compared+steps)*0x9e3779b97f4a7c15>>32%longestInterval)
		if steps <= longestInterval {
			next = steps
		}
		e.dut.Run(e.ctx, next-r.Compared)
		for e.ref.Hart.Steps < next {
			e.ref.Step(e.ctx, &last)
		}
		if differences := e.differences(program); differences != nil && e.ctx.Err() == nil {
			r.Mismatch = lockstep.MismatchAfter(e.ref.Hart.Config().ISA, r.Compared, next-1, last, differences)
			break
		}
		r.Compared = next
	}
	return r, e.ctx.Err()
}

// differences returns those of the harts and of the program's memory.
func (e *engines) differences(program board.Segment) (list []lockstep.Difference) {
	ref, dut := e.ref.Hart, e.dut.Hart
	add := func(field lockstep.Fields, right, wrong uint64, name string) {
		if right != wrong {
			list = append(list, lockstep.Difference{Name: name, Field: field, Right: right, Wrong: wrong})
		}
	}
	add(lockstep.NextPC, ref.PC, dut.PC, "pc")
	add(lockstep.NextMode, uint64(ref.Priv), uint64(dut.Priv), "privilege")
	for r, name := range riscv.RegisterNames {
		add(lockstep.Registers, ref.Regs[r], dut.Regs[r], name)
	}
	add(0, ref.Steps, dut.Steps, "instructions")
	add(0, ref.Exceptions, dut.Exceptions, "exceptions")
	add(0, ref.Reserved, dut.Reserved, "reservation")
	if ref.CSRs != dut.CSRs {
		for c := range riscv.CSR(riscv.CSRs) {
			add(lockstep.CSRs, ref.CSRs[c], dut.CSRs[c], c.String())
		}
	}
	right, wrong := ref.Memory().Bytes(program.Base, program.Size), dut.Memory().Bytes(program.Base, program.Size)
	if !bytes.Equal(right, wrong) {
		for at := uint64(0); at < program.Size; at += 8 {
			word := func(h *rv.Hart) uint64 { return binary.LittleEndian.Uint64(h.Memory().Bytes(program.Base+at, 8)) }
			if word(ref) != word(dut) {
				add(lockstep.Memory, word(ref), word(dut), fmt.Sprintf("memory[%#x]", program.Base+at))
			}
		}
	}
	return list
}
