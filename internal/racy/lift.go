package racy

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// Lift is the inverse of [Test.Program]. Of a test that was written by hand it
// gives the nearest racy one: each store gets a value of its own, a dependency
// starts at the last read, and a variable with no address gets a line to itself.
// Any error is a [*litmus.Error].
func Lift(s *script.Script) (*Test, error) {
	t := &Test{Arch: s.Program.Test.Arch, Scene: s.Scene, Threads: make([][]Op, len(s.Program.Threads))}
	if t.Arch == litmus.X86 {
		t.Arch = litmus.X86_64
	}
	l := lifter{Script: s, deps: s.Trace.Deps, flushes: s.Flushes}
	err := l.placeCells()
	for id := 0; id < len(t.Threads) && err == nil; id++ {
		t.Threads[id], err = l.thread(id)
	}
	if err == nil {
		_, err = t.Program()
	}
	if err != nil {
		return nil, &litmus.Error{File: s.Program.Test.File, Err: err}
	}
	return t, nil
}

// A lifter goes through a script in order.
type lifter struct {
	*script.Script
	addresses []uint32 // by cell
	next      int      // the operation
	deps      []trace.Dep
	flushes   []script.Flush
}

func (l *lifter) placeCells() error {
	const line = 64
	starts, end := make([]uint64, len(l.Program.Memory)), uint64(0)
	for v, start := range l.Addresses {
		starts[v], end = start, max(end, start+uint64(l.Program.Memory[v].Size()))
	}
	for v, variable := range l.Program.Memory {
		if _, isFixed := l.Addresses[v]; !isFixed {
			starts[v] = (end + line - 1) / line * line
			end = starts[v] + uint64(variable.Size())
		}
	}
	for i, cell := range l.Cells {
		address := starts[cell.Variable] + uint64(cellSize*cell.Index)
		if address >= MaxAddress {
			return fmt.Errorf("unsupported: %s lies at %#x, which is not below %#x", l.CellName(i), address, MaxAddress)
		}
		l.addresses = append(l.addresses, uint32(address))
	}
	return nil
}

func (l *lifter) thread(id int) (ops []Op, err error) {
	branch := Free // since the last access
	for i, step := range l.Program.Threads[id] {
		last := &Op{Kind: Fence}
		if len(ops) > 0 {
			last = &ops[len(ops)-1]
		}
		switch {
		case len(l.flushes) > 0 && l.flushes[0].Thread == id && l.flushes[0].Step == i:
			ops, l.flushes = append(ops, Op{Kind: Flush, Address: l.addresses[l.flushes[0].Cell]}), l.flushes[1:]
		case isNop(step.Instr) && last.Kind == Delay && last.Cycles < math.MaxUint8:
			last.Cycles++
		case isNop(step.Instr):
			ops = append(ops, Op{Kind: Delay, Cycles: 1})
		case l.next < len(l.Steps) && l.Steps[l.next] == i && int(l.Trace.Ops[l.next].Thread) == id:
			event := l.Trace.Ops[l.next]
			tie := l.take(&branch)
			switch {
			case event.Kind == trace.ISB && branch == Free:
				return nil, fmt.Errorf("unsupported: P%d has an ISB that follows no branch", id)
			case event.Kind == trace.ISB:
				branch = ByISB
			case event.Kind == trace.Fence:
				ops = append(ops, Op{Kind: Fence, Orders: event.Orders})
			default:
				if ops, err = l.access(ops, event, cmp.Or(tie, branch)); err != nil {
					return nil, err
				}
				branch = Free
			}
		}
	}
	return ops, nil
}

func isNop(in isa.Instr) bool {
	return in.Form != nil && slices.Contains([]string{"nop", "NOP", "nopl", "nopw"}, in.Form.Mnemonic)
}

// take passes an operation. It notes a branch before it, and returns how else it depends.
func (l *lifter) take(branch *Dependency) (tie Dependency) {
	for ; len(l.deps) > 0 && int(l.deps[0].To) == l.next; l.deps = l.deps[1:] {
		switch l.deps[0].Kind {
		case trace.Addr:
			tie = ByAddress
		case trace.Data:
			tie = cmp.Or(tie, ByData)
		default:
			*branch = cmp.Or(*branch, ByControl)
		}
	}
	l.next++
	return tie
}

// access adds an access to a thread. A store-exclusive joins its load.
func (l *lifter) access(ops []Op, event trace.Op, tie Dependency) ([]Op, error) {
	op := Op{Kind: [...]Kind{trace.Load: Load, trace.Store: Store, trace.Atomic: Swap}[event.Kind], Dependency: tie}
	op.Address, op.Flags = l.addresses[event.Addr], event.Flags&^trace.Exclusive
	if op.Kind != Store || event.Flags&trace.Exclusive == 0 {
		return append(ops, op), nil
	}
	load := &ops[len(ops)-1]
	if load.Kind != Load || l.Trace.Ops[l.next-2].Flags&trace.Exclusive == 0 {
		return nil, fmt.Errorf("unsupported: P%d has something between a load-exclusive and its store", event.Thread)
	}
	load.Kind, load.Flags, load.Dependency = Exclusive, load.Flags|op.Flags, cmp.Or(load.Dependency, tie)
	return ops, nil
}
