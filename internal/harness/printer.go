package harness

import (
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// A Printer prints a log. The layout of logs is written once, as calls to a
// Printer: concord follows them at once, and a standalone runtime gets them
// as code.
type Printer interface {
	Text(text string)
	// Number prints a quantity, and then spaces up to a width.
	Number(q Quantity, width int)
	// Seconds prints the test's time with some decimals, at most six.
	Seconds(decimals int)
	// If calls then if a quantity has a value, and otherwise if it has not.
	// Either may be nil.
	If(q Quantity, value int, then, otherwise func())
	// Outcomes calls body for each line of the histogram.
	Outcomes(body func())
	// Cell prints a value of the line's state.
	Cell(index int)
	// Machine prints the name of the machine.
	Machine()
}

// A Quantity is a number that is known only once a test has run.
type Quantity int

// The quantities. Those of the Config may have changed on the command line.
const (
	States Quantity = -1 - iota
	Marked
	Unmarked
	Filtered
	Cores
	Crowded
	Size
	Repeats
	Avail     // 1 if it is not given, and 0 for all cores
	LineCount // of the line of the histogram
	LineHit
)

// Gene returns the quantity for a gene of the best setting.
func Gene(index int) Quantity { return Quantity(index) }

var quantityFields = map[Quantity]field{
	States: rootStates, Marked: rootMarked, Unmarked: rootUnmarked, Filtered: rootFiltered,
	Cores: rootCoresUsed, Crowded: rootCrowded, Size: rootSize, Repeats: rootRepeats, Avail: rootAvail,
}

// A printer is the Printer that makes code. It runs with the root as Self.
type printer struct {
	*port.Builder
	compiler *compiler // nil in the trailer
	describe func()    // nil outside the trailer
	entry    expr
	waiting  string // text to be printed before anything else
	texts    map[string]asm.Label
}

// printFunction adds a function that prints what layout describes.
func printFunction(b *port.Builder, at asm.Label, p *printer, layout func(Printer)) {
	p.Builder, p.texts = b, map[string]asm.Label{}
	b.Func(at, "print", func() { p.whole(func() { layout(p) })() })
	for _, text := range slices.Sorted(maps.Keys(p.texts)) {
		b.Mark(p.texts[text])
		b.Data(text)
	}
}

// logPrinter adds the function that prints the test's part of the log, and
// returns an exit status.
func (c *compiler) logPrinter(at asm.Label) {
	if c.options.Log == nil {
		c.Mark(at)
		return
	}
	p := &printer{compiler: c}
	printFunction(c.Builder, at, p, func(Printer) {
		c.options.Log(c.Module, p)
		p.flush()
		status, fails := c.judgeStates(p), p.value(Marked).NonZero()
		if c.Program.Test.Quantifier == litmus.Exists {
			fails = fails.Not()
		}
		c.If(c.Self.At(rootExit).NonZero(), func() { c.ReturnIf(fails, k(exitConditionFails)) })
		c.Return(status)
	})
}

func (p *printer) Text(text string) { p.waiting += text }

func (p *printer) flush() {
	if p.waiting == "" {
		return
	}
	if p.texts[p.waiting] == 0 {
		p.texts[p.waiting] = p.Label()
	}
	p.CallAddress(p.Self.At(rootPutText), port.AddressOf(p.texts[p.waiting]), k(len(p.waiting)))
	p.waiting = ""
}

// whole returns a function that calls body, if there is one, and leaves no text waiting.
func (p *printer) whole(body func()) func() {
	return func() {
		if body != nil {
			body()
		}
		p.flush()
	}
}

func (p *printer) value(q Quantity) expr {
	switch {
	case q >= 0:
		return gene(p.Self.At(rootBest), int(q))
	case q == LineCount:
		return p.entry.At(entryCount)
	case q == LineHit:
		return p.entry.At(entryHit)
	}
	return p.Self.At(quantityFields[q])
}

// number prints a number from its halves and returns how many digits it has.
func (p *printer) number(low, high expr, style numberStyle) expr {
	p.flush()
	p.Set(p.Self.U32(numberBuffer), low)
	p.Set(p.Self.U32(numberBuffer+4), high)
	return p.CallAddress(p.Self.At(rootPutNumber), p.Self.Plus(numberBuffer), k(style))
}

func (p *printer) word(value expr) expr { return p.number(value, value.Shr(31).Shr(1), unsigned) }

func (p *printer) Number(q Quantity, width int) {
	p.flush()
	p.Scope(func() {
		value := p.Var(p.value(q))
		if q == Avail {
			p.Builder.IfElse(value.Zero(), func() { p.Set(value, k(1)) }, func() { p.Inc(value, k(-1)) })
		}
		if p.Set(value, p.word(value)); width > 0 {
			p.Range(value, k(width), k(1), func(expr) { p.whole(func() { p.Text(" ") })() })
		}
	})
}

func (p *printer) Seconds(decimals int) {
	p.Scope(func() {
		unit, last := 1_000_000, 1_000_000
		for range decimals {
			last /= 10
		}
		time := p.Var(p.Self.At(rootMicroseconds).Plus(last / 2))
		p.word(time.Div(k(unit)))
		p.Text(".")
		for ; unit > last; unit /= 10 {
			p.word(time.Mod(k(unit)).Div(k(unit / 10)))
		}
	})
}

func (p *printer) If(q Quantity, value int, then, otherwise func()) {
	p.flush()
	p.IfElse(p.value(q).Eq(k(value)), p.whole(then), p.whole(otherwise))
}

func (p *printer) Outcomes(body func()) {
	p.flush()
	entries(p.Builder, p.Self.Plus(rootTable.Offset()), func(entry expr) {
		p.entry = entry
		p.whole(body)()
	})
}

func (p *printer) Machine() {
	p.flush()
	p.describe()
}

func (p *printer) Cell(index int) {
	p.flush()
	c := p.compiler
	cell, done := c.key.cells[index], p.Label()
	piece := func(i int) expr { return p.entry.S32(entryKey.Offset() + cell.offset + 4*i) }
	named := func(when port.Cond, value litmus.Value, offset bool) {
		p.Builder.If(when, func() {
			p.whole(func() { p.Text(value.Format(cell.Type, false)) })()
			if offset {
				p.GotoIf(piece(0).Zero(), done)
				p.Builder.If(piece(0).Negative().Not(), p.whole(func() { p.Text("+") }))
				p.number(piece(0), piece(1), signed)
			}
			p.Goto(done)
		})
	}
	if cell.isTagged {
		for i, r := range c.referees {
			named(piece(2).Eq(k(i+1)), r.Value, true)
		}
	}
	if cell.Type.Code {
		for _, code := range slices.Sorted(maps.Keys(c.instructions)) {
			named(piece(0).Eq(k(int(int32(code)))), litmus.Value{Kind: litmus.Instruction, Name: c.instructions[code]}, false)
		}
	}

	low, high, style := piece(0), k(0), unsigned
	switch {
	case c.options.Hex:
		p.Text("0x")
		low, style = p.entry.Load(entryKey.Offset()+cell.offset, min(cell.Type.Size, 4), false), hexadecimal
	case cell.Type.Signed:
		high, style = low.Sar(31), signed
	}
	if cell.Type.Size == 8 {
		high = piece(1)
	}
	p.number(low, high, style)
	p.Mark(done)
}
