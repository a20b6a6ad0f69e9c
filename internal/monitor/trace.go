package monitor

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Kinds is a set of what a trace shows.
type Kinds uint8

// The kinds.
const (
	Instructions Kinds = 1 << iota
	Memory
	Devices
	Calls
	Traps
)

// KindNames names the kinds, in order.
var KindNames = []string{"instr", "mem", "device", "call", "trap"}

// Add adds the kinds in a list with commas.
func (k *Kinds) Add(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(KindNames, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return fmt.Errorf("expected some of %s", strings.Join(KindNames, ","))
		}
		*k |= 1 << i
	}
	return nil
}

// A Trace records the steps from one count of instructions up to another.
type Trace struct {
	From, To uint64
	w        *bufio.Writer // flushed when the session stops; it keeps any error
	record   func(*board.Board, *rv.Commit)
}

// Record adds a step that something other than a session has taken.
func (t *Trace) Record(b *board.Board, c *rv.Commit) { t.record(b, c) }

// NewTrace returns a trace for people to read.
func NewTrace(w *bufio.Writer, kinds Kinds) *Trace {
	t := &tracer{w: w, kinds: kinds}
	return &Trace{To: Forever, w: w, record: t.record}
}

type tracer struct {
	w     *bufio.Writer
	kinds Kinds
	depth int // of calls
	seen  [1 << 12]seenInstruction
}

// A seenInstruction saves a loop from being disassembled each time round.
type seenInstruction struct {
	pc   uint64
	word uint32
	line string
	link link
}

// A link is what a jump does to the stack of calls.
type link uint8

const (
	noLink link = iota
	call
	ret
)

func (t *tracer) record(b *board.Board, c *rv.Commit) {
	seen := &t.seen[c.PC/2%uint64(len(t.seen))]
	if seen.line == "" || seen.pc != c.PC || seen.word != c.Word {
		*seen = seenInstruction{c.PC, c.Word, listing(b, c.PC, c.Word), linkOf(b, c.Word)}
	}
	if fetched := !c.Trapped || c.Word != 0 || c.Trap.Cause == rv.IllegalInstruction; t.kinds&Instructions != 0 && fetched {
		t.w.WriteString(seen.line)
	}
	t.access(b, c.PC, "load ", c.Load)
	t.access(b, c.PC, "store", c.Store)
	switch {
	case c.Trapped && t.kinds&Traps != 0:
		fmt.Fprintf(t.w, "%s: trap %s, from %v to %v at %s\n", hex(b, c.PC), c.Trap.String(), c.Priv, c.NextPriv, place(b, c.Next))
	case c.Trapped || t.kinds&Calls == 0:
	case seen.link == call:
		t.nest(b, c.PC, "call", c.Next)
		t.depth++
	case seen.link == ret:
		t.depth = max(t.depth-1, 0)
		t.nest(b, c.PC, "ret ", c.PC)
	}
}

func (t *tracer) access(b *board.Board, pc uint64, verb string, a rv.Access) {
	if a.Size == 0 || t.kinds&Memory == 0 && (t.kinds&Devices == 0 || !a.Device) {
		return
	}
	digits := b.XLEN() / 4
	fmt.Fprintf(t.w, "0x%0*x: %s 0x%0*x = 0x%0*x", digits, pc, verb, digits, a.Address, 2*int(a.Size), a.Value)
	if a.Physical != a.Address {
		fmt.Fprintf(t.w, ", physical %#x", a.Physical)
	}
	if a.Device {
		p, _ := b.Map.At(a.Physical)
		fmt.Fprintf(t.w, " <%s+%#x>", p.Kind, a.Physical-p.Base)
	}
	t.w.WriteByte('\n')
}

func (t *tracer) nest(b *board.Board, pc uint64, verb string, function uint64) {
	const deepest = 64
	name, _, _ := strings.Cut(b.Symbols.Describe(function), "+")
	if name == "" {
		name = "???"
	}
	if verb == "call" {
		name += fmt.Sprintf("@%#x", function)
	}
	fmt.Fprintf(t.w, "%s: %*s%s [%s]\n", hex(b, pc), 2*min(t.depth, deepest), "", verb, name)
}

// linkOf follows the specification's hints: ra and t0 hold return addresses.
func linkOf(b *board.Board, word uint32) link {
	in, ok := b.Hart.Config().ISA.Decode(word)
	if !ok {
		return noLink
	}
	form := in.Form
	if c, short := form.Encoding.(riscv.Compressed); short {
		form = c.Full
	}
	links := func(operand int) bool { return in.Args[operand].Reg.Num == 1 || in.Args[operand].Reg.Num == 5 }
	switch name := form.Mnemonic; {
	case (name == "jal" || name == "jalr") && links(0):
		return call
	case name == "ret", name == "jr" && links(0), name == "jalr" && links(1):
		return ret
	}
	return noLink
}

// listing returns the line for an instruction, as NEMU prints it: the address, the bytes from the highest, and the text.
func listing(b *board.Board, pc uint64, word uint32) string {
	bytes := []byte{byte(word >> 24), byte(word >> 16), byte(word >> 8), byte(word)}[4-riscv.Length(word):]
	text := b.Hart.Config().ISA.Disassemble(word, func(distance int64) string {
		return place(b, (pc+uint64(distance))&(1<<b.XLEN()-1))
	})
	return fmt.Sprintf("%s: %-11s %s\n", hex(b, pc), fmt.Sprintf("% x", bytes), text)
}

// hex returns a value with all the digits of a register.
func hex(b *board.Board, value uint64) string { return fmt.Sprintf("0x%0*x", b.XLEN()/4, value) }

// place returns an address with its symbol.
func place(b *board.Board, address uint64) string {
	return fmt.Sprintf("%#x%s", address, label(b, address))
}

func label(b *board.Board, address uint64) string {
	if name := b.Symbols.Describe(address); name != "" {
		return " <" + name + ">"
	}
	return ""
}

// echo returns a trace of instructions and traps that goes straight to w.
func echo(w io.Writer) *Trace {
	buffer := bufio.NewWriter(w)
	t := &tracer{w: buffer, kinds: Instructions | Traps}
	return &Trace{To: Forever, w: buffer, record: func(b *board.Board, c *rv.Commit) {
		t.record(b, c)
		buffer.Flush()
	}}
}
