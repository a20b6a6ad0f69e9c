package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// cellSize is the size in bytes of every access.
const cellSize = 4

// An UnfitError is the cause of an error for a sound test that has no script.
type UnfitError struct{ Why string }

func (e *UnfitError) Error() string { return "the trace checker cannot judge this test: " + e.Why }

// Of follows the meanings of a program's instructions. Any error is a
// [*litmus.Error], whose cause is an [*UnfitError] unless the metadata is bad.
func Of(p *litmus.Program) (*Script, error) {
	s := &Script{Program: p, shown: make([]value, len(p.Cells))}
	var err error
	if s.Scene, err = SceneOf(p.Test); err != nil {
		return nil, err
	}
	if s.Addresses, err = Addresses(p); err != nil {
		return nil, err
	}
	r := newReader(s)
	for id := 0; id < len(p.Threads) && r.err == nil; id++ {
		r.readThread(id)
	}
	for _, t := range r.trusting {
		if r.thread, r.code, r.step = t.thread, p.Threads[t.thread], t.step; r.greatest[s.Trace.Ops[t.load].Addr] != 0 {
			r.unfit(varyingAddress)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	for cell, greatest := range r.greatest {
		if greatest != 0 {
			s.Slots = append(s.Slots, Slot{Op: len(s.Trace.Ops), Lasts: true})
			s.Trace.Ops = append(s.Trace.Ops, trace.Op{Kind: trace.Final, Addr: uint64(cell)})
		}
	}
	return s, nil
}

// A reader is the sem.Machine that writes a script.
type reader struct {
	*Script
	err error

	variables map[string]int32
	firsts    []int32  // by variable: where its cells start in cells
	cells     []int32  // an index into Cells plus 1, or 0
	greatest  []uint32 // by index into Cells: of the values stored
	stored    map[[2]uint32]bool
	trusting  []trust
	zero      sem.Reg // the register that ignores writes

	thread    int
	code      litmus.Thread
	registers [sem.Regs]value
	holds     [sem.Regs]int // the slot whose value is still there, plus 1
	table     sourceTable
	branches  []int32 // the sources of those since the last operation
	reserved  int     // the cell of the last load-exclusive, or -1

	step   int
	first  int // the index in the trace of the step's operation, if it has one
	values []value
	holder sem.Reg // of that operation's result
}

// A trust is a step whose address is right if a load reads 0, as it must if
// nothing is stored there.
type trust struct{ thread, step, load int }

const varyingAddress = "has an address that is not the same variable in every run"

func newReader(s *Script) *reader {
	p := s.Program
	r := &reader{Script: s, firsts: make([]int32, len(p.Memory)), values: make([]value, 0, 64), zero: sem.Reg(p.Test.Arch.Set().Registers().Zero)}
	r.variables = make(map[string]int32, len(p.Memory))
	cells, steps := 0, 0
	for i := range p.Memory {
		r.variables[p.Memory[i].Name], r.firsts[i] = int32(i), int32(cells)
		cells += len(p.Memory[i].Init)
	}
	for _, thread := range p.Threads {
		for i := range thread {
			if form := thread[i].Instr.Form; form != nil && form.Width > 0 {
				steps++
			}
		}
	}
	used := min(cells, steps)
	steps += steps / 8 // for fences
	r.cells, r.greatest, s.Cells = make([]int32, cells), make([]uint32, 0, used), make([]Cell, 0, used)
	s.Trace.Ops, s.Steps, s.Slots = make([]trace.Op, 0, steps+used), make([]int, 0, steps), make([]Slot, 0, steps)
	for _, key := range []string{"MemoryType", "MT"} {
		if _, ok := p.Test.Lookup(key); ok {
			r.unfit("it has memory types")
		}
	}
	return r
}

// unfit notes why the test has no script, unless that is known.
func (r *reader) unfit(format string, args ...any) {
	if r.err != nil {
		return
	}
	why, line := fmt.Sprintf(format, args...), 0
	if r.step < len(r.code) {
		step := r.code[r.step]
		why, line = fmt.Sprintf("P%d's %s %s", r.thread, r.Program.Test.Arch.Set().Format(step.Instr, isa.Litmus), why), step.Line
	}
	r.err = &litmus.Error{File: r.Program.Test.File, Line: line, Err: &UnfitError{why}}
}

func (r *reader) readThread(id int) {
	r.thread, r.code, r.registers, r.branches, r.reserved = id, r.Program.Threads[id], [sem.Regs]value{}, r.branches[:0], -1
	for reg, v := range r.Program.Registers[id] {
		switch v.Kind {
		case litmus.Number:
			r.registers[reg] = value{n: v.Int}
		case litmus.Address:
			r.registers[reg] = value{kind: address, of: r.variables[v.Name], n: v.Int}
		default:
			r.registers[reg] = value{kind: unknown}
		}
	}
	m := sem.M{Machine: r}
	for r.step = 0; r.step < len(r.code) && r.err == nil; r.step++ {
		in := &r.code[r.step].Instr
		if in.Form == nil {
			continue
		}
		r.first, r.values, r.holder = len(r.Trace.Ops), r.values[:0], sem.Regs
		if in.Form.Meaning(m, in.Args); r.first < len(r.Trace.Ops) {
			r.addSlot()
		} else if len(in.Args) > 0 && in.Form.Width == 0 {
			r.addFlush(in)
		}
	}
	clear(r.holds[:])
	for i, cell := range r.Program.Cells {
		if cell.Kind == litmus.Register && cell.Thread == id {
			r.shown[i] = r.registers[cell.Reg]
		}
	}
}

func (v value) isResultOf(op int) bool { return int(v.of) == op && (v.isRead() || v.kind == status) }

// addSlot ends a step that made an operation.
func (r *reader) addSlot() {
	switch op := &r.Trace.Ops[r.first]; {
	case op.Kind >= trace.Fence || op.Kind == trace.Store && op.Flags&trace.Exclusive == 0:
	case r.holder == sem.Regs || !r.registers[r.holder].isResultOf(r.first):
		r.unfit("leaves its result in no register")
	default:
		r.Slots = append(r.Slots, Slot{Op: r.first, Reg: uint8(r.holder), Lasts: true, Until: int32(len(r.code))})
		r.holds[r.holder] = len(r.Slots)
	}
}

// addFlush notes an instruction that evicts a line, which no meaning tells.
func (r *reader) addFlush(in *isa.Instr) {
	if name := in.Form.Mnemonic; name != "DC" && name != "clwb" && !strings.HasPrefix(name, "clflush") {
		return
	}
	o := &in.Args[len(in.Args)-1]
	at := r.registers[o.Reg.Num]
	if !o.Reg.Valid() {
		at = value{kind: address, of: r.variables[o.Name]}
	}
	if at.n += o.Value; o.Index.Valid() {
		at = r.apply(sem.Add, at, r.apply(sem.Mul, r.registers[o.Index.Num], value{n: int64(o.Amount)}))
	}
	r.Flushes = append(r.Flushes, Flush{r.thread, r.step, r.cell(at)})
}

// cell returns the index in Cells of an address.
func (r *reader) cell(at value) int {
	if !at.isAddress() {
		r.unfit(varyingAddress)
		return 0
	}
	if at.kind == indexed {
		for _, load := range r.table.appendTo(nil, at.from) {
			r.trusting = append(r.trusting, trust{r.thread, r.step, int(load)})
		}
	}
	v, index := &r.Program.Memory[at.of], at.n/cellSize
	if v.Type.Size != cellSize || at.n%cellSize != 0 || index < 0 || index >= int64(len(v.Init)) {
		r.unfit("does not name a whole cell of %s, of %d bytes", v.Name, cellSize)
		return 0
	}
	known := &r.cells[r.firsts[at.of]+int32(index)]
	if *known == 0 {
		if init := &v.Init[index]; init.Kind != litmus.Number || init.Int != 0 {
			r.unfit("uses %s, which does not start at 0", v.Name)
		}
		r.Cells, r.greatest = append(r.Cells, Cell{int(at.of), int(index)}), append(r.greatest, 0)
		*known = int32(len(r.Cells))
	}
	return int(*known - 1)
}

// add appends the operation of the step.
func (r *reader) add(op trace.Op) {
	if r.first < len(r.Trace.Ops) {
		r.unfit("makes more than one access")
		return
	}
	op.Thread = uint32(r.thread)
	r.Trace.Ops, r.Steps = append(r.Trace.Ops, op), append(r.Steps, r.step)
	if len(r.branches) > 0 {
		slices.Sort(r.branches)
		r.addDeps(slices.Compact(r.branches), trace.Ctrl)
		r.branches = r.branches[:0]
	}
}

// depend ties the step's operation to the sources of a value.
func (r *reader) depend(on sources, kind trace.DepKind) {
	if on != 0 {
		var few [4]int32
		r.addDeps(r.table.appendTo(few[:0], on), kind)
	}
}

func (r *reader) addDeps(from []int32, kind trace.DepKind) {
	for _, op := range from {
		if int(op) != r.first {
			r.Trace.Deps = append(r.Trace.Deps, trace.Dep{From: op, To: int32(r.first), Kind: kind})
		}
	}
}

// noteStore checks that a value names its store.
func (r *reader) noteStore(cell int, v uint32) {
	if r.stored == nil && v > r.greatest[cell] {
		r.greatest[cell] = v // while values rise, they need no table
		return
	}
	if r.stored == nil {
		r.stored = map[[2]uint32]bool{}
		for _, op := range r.Trace.Ops[:r.first] {
			r.stored[[2]uint32{uint32(op.Addr), uint32(op.Value)}] = true
		}
	}
	key := [2]uint32{uint32(cell), v}
	if v == 0 {
		r.unfit("stores 0, which cannot be told from the initial value")
	} else if r.stored[key] {
		r.unfit("stores %d to %s, as does another store", int32(v), r.CellName(cell))
	}
	r.stored[key], r.greatest[cell] = true, max(v, r.greatest[cell])
}

// CellName returns a cell's name, as a condition writes it.
func (s *Script) CellName(cell int) string {
	c := s.Cells[cell]
	if v := s.Program.Memory[c.Variable]; v.IsArray {
		return fmt.Sprintf("%s[%d]", v.Name, c.Index)
	}
	return s.Program.Memory[c.Variable].Name
}
