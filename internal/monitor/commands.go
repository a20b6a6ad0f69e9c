package monitor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
)

type command struct {
	names, arguments, help string
	run                    func(m *Monitor, ctx context.Context, arguments string) error
}

func commands() []command {
	return []command{
		{"c continue", "", "run until the guest ends or something stops it", func(m *Monitor, ctx context.Context, _ string) error { return m.resume(ctx, Forever) }},
		{"si stepi", "[N]", "run N instructions, and show them if they are fewer than 10", (*Monitor).stepi},
		{"info i", "r|f|csr|w|b", "show the registers, FP registers, CSRs, watchpoints or breakpoints", (*Monitor).info},
		{"x", "N EXPR", "show N words of 32 bits", (*Monitor).examine},
		{"dis", "[N [EXPR]]", "disassemble N instructions, from pc by default", (*Monitor).disassemble},
		{"p print", "EXPR", "show a value", (*Monitor).print},
		{"w watch", "EXPR", "stop when a value changes", (*Monitor).watch},
		{"b break", "EXPR", "stop before the instruction at an address", (*Monitor).breakAt},
		{"d delete", "N", "delete a watchpoint or a breakpoint", (*Monitor).delete},
		{"save", "FILE", "write a snapshot of the machine", withPath(func(s *Session, path string) error { return s.Board.Save(path) })},
		{"load", "FILE", "go back to a snapshot", withPath((*Session).load)},
		{"help h", "", "show this list", (*Monitor).help},
		{"q quit", "", "leave", func(*Monitor, context.Context, string) error { return errQuit }},
	}
}

// mostShown bounds the words and instructions that one command prints.
const mostShown = 1 << 20

func (m *Monitor) printf(format string, args ...any) { fmt.Fprintf(m.Screen, format, args...) }

func (m *Monitor) help(context.Context, string) error {
	for _, c := range commands() {
		m.printf("%-18s %s\n", strings.Fields(c.names)[0]+" "+c.arguments, c.help)
	}
	m.printf("An expression has numbers, $registers, symbols and C's operators. * reads %d bytes.\n", m.Board.XLEN()/8)
	return nil
}

func withPath(run func(*Session, string) error) func(*Monitor, context.Context, string) error {
	return func(m *Monitor, _ context.Context, path string) error {
		if path == "" {
			return errors.New("expected a file")
		}
		return run(m.Session, path)
	}
}

func parseCount(text string, usual, most uint64) (uint64, error) {
	if text == "" {
		return usual, nil
	}
	n, err := strconv.ParseUint(text, 0, 64)
	if err != nil || n == 0 || n > most {
		return 0, fmt.Errorf("expected a count from 1 to %d, not %q", most, text)
	}
	return n, nil
}

func (m *Monitor) evaluate(text string) (uint64, error) {
	e, err := parseExpression(text, m.Session)
	if err != nil {
		return 0, err
	}
	return e()
}

func (m *Monitor) stepi(ctx context.Context, count string) error {
	n, err := parseCount(count, 1, Forever)
	if err != nil {
		return err
	}
	if m.last = "si " + count; n < 10 {
		m.Traces = append(m.Traces, echo(m.Screen))
		defer func() { m.Traces = m.Traces[:len(m.Traces)-1] }()
	}
	return m.resume(ctx, n)
}

func (m *Monitor) info(_ context.Context, what string) error {
	b, h := m.Board, m.Board.Hart
	switch what = strings.ToLower(what); what {
	case "r", "reg", "registers":
		for r := range uint8(riscv.F0) {
			m.printf("%-4s %s %d\n", riscv.RegisterNames[r], hex(b, h.Reg(r)), int64(h.Regs[r]))
		}
		m.printf("pc   %s%s\npriv %v\n", hex(b, h.PC), label(b, h.PC), h.Priv)
	case "f", "float":
		for r := uint8(riscv.F0); r < riscv.F0+32; r++ {
			var value any = math.Float64frombits(h.Reg(r))
			if h.Reg(r)>>32 == math.MaxUint32 {
				value = math.Float32frombits(uint32(h.Reg(r)))
			}
			m.printf("%-4s 0x%016x %g\n", riscv.RegisterNames[r], h.Reg(r), value)
		}
	case "csr":
		for csr := range riscv.CSR(riscv.CSRs) {
			// The numbered families are long, and mostly unused.
			if value, ok := h.CSR(csr); ok && (value != 0 || !strings.ContainsAny(csr.String(), "0123456789")) {
				m.printf("%-13v %s\n", csr, hex(b, value))
			}
		}
	case "w", "watchpoints", "b", "breakpoints":
		for _, p := range m.points {
			if p.isBreakpoint() {
				m.printf("%-3d breakpoint %s\n", p.number, place(b, p.address))
			} else {
				m.printf("%-3d watchpoint %s = %s\n", p.number, p.text, m.show(p.value))
			}
		}
		if len(m.points) == 0 {
			m.printf("No watchpoints or breakpoints.\n")
		}
	default:
		return errors.New("expected info r, f, csr, w or b")
	}
	return nil
}

func (m *Monitor) examine(_ context.Context, arguments string) error {
	count, text := cutWord(arguments)
	if text == "" {
		return errors.New("expected x N EXPR")
	}
	n, err := parseCount(count, 1, mostShown)
	if err != nil {
		return err
	}
	address, err := m.evaluate(text)
	defer m.Screen.EndLine()
	for i := uint64(0); i < n && err == nil; i, address = i+1, (address+4)&m.mask() {
		var word uint64
		if word, err = m.number(address, 4); err != nil {
			break
		}
		if i%4 == 0 {
			m.Screen.EndLine()
			m.printf("%s:", hex(m.Board, address))
		}
		m.printf(" 0x%08x", word)
	}
	return err
}

func (m *Monitor) disassemble(_ context.Context, arguments string) error {
	count, text := cutWord(arguments)
	n, err := parseCount(count, 10, mostShown)
	address := m.Board.Hart.PC
	if err == nil && text != "" {
		address, err = m.evaluate(text)
	}
	for ; n > 0 && err == nil; n-- {
		var word uint32
		if word, err = m.instructionAt(address); err == nil {
			m.printf("%s", listing(m.Board, address, word))
			address += uint64(riscv.Length(word))
		}
	}
	return err
}

func (m *Monitor) print(_ context.Context, text string) error {
	value, err := m.evaluate(text)
	if err == nil {
		m.printf("%s%s\n", m.show(value), label(m.Board, value))
	}
	return err
}

func (m *Monitor) watch(_ context.Context, text string) (err error) {
	p := &point{text: text}
	if p.watched, err = parseExpression(text, m.Session); err != nil {
		return err
	}
	if p.value, err = p.watched(); err != nil {
		return err
	}
	m.add(p)
	m.printf("Watchpoint %d: %s\n", p.number, text)
	return nil
}

func (m *Monitor) breakAt(_ context.Context, text string) (err error) {
	p := new(point)
	if p.address, err = m.evaluate(text); err != nil {
		return err
	}
	m.add(p)
	m.printf("Breakpoint %d set at %s\n", p.number, place(m.Board, p.address))
	return nil
}

func (m *Monitor) delete(_ context.Context, number string) error {
	if !m.remove(func(p *point) bool { return strconv.Itoa(p.number) == number }) {
		return fmt.Errorf("no watchpoint or breakpoint has the number %q", number)
	}
	return nil
}
