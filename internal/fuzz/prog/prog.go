// Package prog is a random program as plain data: lines of assembly and words
// of memory. It turns one into an image and into GNU assembly, which agree.
package prog

import (
	"cmp"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/device"
)

// A Program starts at its first line and has ended when it reaches [End],
// which follows its last.
type Program struct {
	Target *Target
	Lines  []Line
	Data   []Datum
}

// A Datum is eight bytes of the data, which is zero elsewhere.
type Datum struct {
	Offset int64 // from [Data]; a multiple of 8
	Value  uint64
}

// The parts of the data, by their offsets. Each is aligned to its size.
const (
	PageSize = 1 << 12

	Arena      = 0 // takes the random loads and stores
	ArenaPages = 4
	Stubs      = Arena + ArenaPages*PageSize // code that far jumps lead to
	StubPages  = 2
	Pool       = Stubs + StubPages*PageSize // a page of edge operands
	Pins       = Pool + PageSize            // a page for values that the shrinker fixes
	Tables     = Pins + PageSize            // page tables, if there is paging
	TablePages = 8
)

// A Label names an address.
type Label int32

// The labels with a name. All others are numbered from FirstFree.
const (
	NoLabel Label = iota
	Data
	End
	MachineTrap
	SupervisorTrap
	FirstFree
)

// A Line is one line of assembly.
type Line struct {
	Kind  Kind
	Role  Role
	Reg   uint8
	Word  uint32
	Label Label
	Piece int32 // lines with the same number, other than 0, are of no use apart
	Value int64
}

// A Kind says what a line is.
type Kind uint8

// The kinds.
const (
	Instruction Kind = iota // Word, with Label as its target if it has one
	Constant                // li Reg,Value
	Address                 // lla Reg,Label+Value
	Mark                    // the place of Label, aligned to Value if that is not 0
	Gap                     // Value bytes that never run
)

// A Role says what a line is for, where that matters to its rehearsal.
type Role uint8

// The roles.
const (
	Ordinary Role = iota
	Handler       // runs on behalf of the line that trapped
	Patch         // may store to code, page tables or a device
)

// Without returns a copy of the program that lacks the lines that drop picks. Marks stay.
func (p *Program) Without(drop func(line int) bool) *Program {
	lines := make([]Line, 0, len(p.Lines))
	for i, line := range p.Lines {
		if line.Kind == Mark || !drop(i) {
			lines = append(lines, line)
		}
	}
	return &Program{p.Target, lines, p.Data}
}

// Replacing returns a copy of the program with other lines in the place of one.
func (p *Program) Replacing(line int, others ...Line) *Program {
	return &Program{p.Target, slices.Concat(p.Lines[:line], others, p.Lines[line+1:]), p.Data}
}

// EndingAfter returns a copy of the program that goes to its end after a line. The handlers stay.
func (p *Program) EndingAfter(line int) *Program {
	cut := p.Without(func(i int) bool { return i > line && p.Lines[i].Role != Handler })
	if handlers := slices.IndexFunc(cut.Lines, func(l Line) bool { return l.Role == Handler }); handlers >= 0 {
		cut.Lines = slices.Insert(cut.Lines, handlers, p.Target.Jump(End))
	}
	return cut
}

// Length counts the lines that are not marks.
func (p *Program) Length() (n int) {
	for i := range p.Lines {
		if p.Lines[i].Kind != Mark {
			n++
		}
	}
	return n
}

// Renumbered returns a copy with only the labels that are in use, numbered in order.
func (p *Program) Renumbered() *Program {
	used, next := p.used(), FirstFree
	lines := slices.DeleteFunc(slices.Clone(p.Lines), func(l Line) bool { return l.Kind == Mark && !used[l.Label] })
	numbers := map[Label]Label{}
	for _, line := range lines {
		if line.Kind == Mark && line.Label >= FirstFree {
			numbers[line.Label], next = next, next+1
		}
	}
	for i := range lines {
		lines[i].Label = cmp.Or(numbers[lines[i].Label], lines[i].Label)
	}
	return &Program{p.Target, lines, p.Data}
}

// used returns whether some line refers to each label.
func (p *Program) used() []bool {
	last := FirstFree
	for i := range p.Lines {
		last = max(last, p.Lines[i].Label)
	}
	used := make([]bool, last+1)
	for i := range p.Lines {
		if line := &p.Lines[i]; line.Kind != Mark {
			used[line.Label] = true
		}
	}
	return used
}

// ending returns the lines from End on. They stop the board if it has a way
// to, and no comparison includes them.
func (p *Program) ending() []Line {
	const a0, a1 = 10, 11
	t, lines := p.Target, []Line{{Kind: Mark, Label: End}}
	if len(t.Board.Halt.Words) > 0 {
		return append(lines, Line{Kind: Constant, Reg: a0}, Line{Word: t.Board.Halt.Words[0]})
	}
	if t.finisher != 0 {
		lines = append(lines, Line{Kind: Constant, Reg: a0, Value: int64(t.finisher)}, Line{Kind: Constant, Reg: a1, Value: device.FinisherPass},
			t.Line("sw", riscv.X(a1), isa.At(a0, 0)))
	}
	return append(lines, t.Jump(End))
}
