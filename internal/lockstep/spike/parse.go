package spike

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
)

// A parser reads the lines of a log.
type parser struct {
	digits  int  // of a pc
	verbose bool // it was made with -l, so its traps have lines
	csrs    bool // it has shown a write to a CSR, as not all that imitate Spike do
	listed  int  // the instructions that -l has listed since the last step
	hart    []byte
	rest    []byte // of the line, which ends in a newline
}

var errLine = errors.New("expected a line of Spike's --log-commits")

// parse reads a line, and reports whether it has made r the record of a step.
func (p *parser) parse(line []byte, r, previous *lockstep.Record) (found bool, err error) {
	p.rest = line
	if len(p.hart) > 0 && bytes.HasPrefix(line, p.hart) {
		p.rest = line[len(p.hart):]
	} else if err := p.parseHart(); err != nil {
		return false, err
	}
	if p.skipSpaces(); len(p.rest) > 2 && p.rest[0]-'0' < 4 && p.rest[1] <= ' ' {
		p.listed = 0
		return true, p.parseCommit(r)
	}
	switch {
	case len(p.rest) == 0, p.has(">>>>"), p.has("Executed"), p.has("trigger action"), p.has("warning:"), p.has("*** "):
		return false, nil
	case p.has("0x"):
		if p.verbose, p.listed = true, p.listed+1; p.listed > 4 {
			return false, errors.New("the log lists instructions without their results; give Spike --log-commits")
		}
		return false, nil
	case p.has("exception"):
		p.listed = 0
		return true, p.parseTrap(r)
	case p.has("tval") && previous.Trapped:
		value, digits := p.hex()
		if previous.Shows, previous.TrapValue = previous.Shows|lockstep.TrapValues, value; digits == p.digits {
			return false, nil
		}
	}
	return false, errLine
}

// parseHart skips "core 0:", which old logs lack.
func (p *parser) parseHart() error {
	line := p.rest
	if p.skipSpaces(); !p.has("core") {
		return nil
	}
	p.skipSpaces()
	id, ok := p.decimal()
	switch {
	case !ok || !p.has(":"):
		return errLine
	case p.hart == nil:
		p.hart = bytes.Clone(line[:len(line)-len(p.rest)])
	case strings.Trim(string(p.hart), "core \t:") != strconv.Itoa(id):
		return errors.New("unsupported: the log has a second hart")
	}
	return nil
}

func (p *parser) parseCommit(r *lockstep.Record) error {
	r.Reset()
	r.Shows, r.Gaps, r.Priv, p.rest = retired, !p.verbose, rv.Priv(p.rest[0]-'0'), p.rest[1:]
	var digits int
	if r.PC, digits = p.hex(); digits != p.digits {
		if digits == 8 || digits == 16 {
			return fmt.Errorf("the log is of RV%d, and the image is run as RV%d", 4*digits, 4*p.digits)
		}
		return errLine
	}
	p.skipSpaces()
	opened := p.has("(")
	word, digits := p.hex()
	if r.Word = uint32(word); !opened || digits == 0 || digits > 8 || !p.has(")") {
		return errLine
	}
	for p.skipSpaces(); len(p.rest) > 0; p.skipSpaces() {
		if !p.parseEffect(r) {
			return errLine
		}
	}
	if p.csrs {
		r.Shows |= lockstep.CSRs
	}
	return nil
}

func (p *parser) parseEffect(r *lockstep.Record) bool {
	if p.has("mem") {
		return p.parseAccess(r)
	}
	class := p.rest[0]
	p.rest = p.rest[1:]
	p.skipSpaces()
	n, ok := p.decimal()
	for len(p.rest) > 0 && p.rest[0] > ' ' && class == 'c' { // its name
		p.rest = p.rest[1:]
	}
	value, digits := p.hex()
	switch {
	case !ok || digits != p.digits && (class != 'f' || digits != 8 && digits != 16):
		return false
	case class == 'x' && n < 32:
		if n > 0 {
			r.Regs = append(r.Regs, lockstep.Reg{Number: uint8(n), Value: value})
		}
	case class == 'f' && n < 32:
		if digits == 8 {
			value |= riscv.Box
		}
		r.Regs = append(r.Regs, lockstep.Reg{Number: riscv.F0 + uint8(n), Value: value})
	case class == 'c' && n < riscv.CSRs:
		if p.csrs, r.CSRs = true, append(r.CSRs, lockstep.CSR{Number: riscv.CSR(n), Value: value}); riscv.CSR(n) == riscv.Fcsr {
			r.CSRs = append(r.CSRs, lockstep.CSR{Number: riscv.Fflags, Value: value & 31}, lockstep.CSR{Number: riscv.Frm, Value: value >> 5})
		}
	default:
		return false
	}
	return true
}

// parseAccess reads a load, or with data a store. One that is logged in parts is put together.
func (p *parser) parseAccess(r *lockstep.Record) bool {
	address, digits := p.hex()
	if digits != p.digits {
		return false
	}
	value, digits := p.hex()
	switch store := &r.Store; {
	case digits%2 != 0:
		return false
	case digits == 0 && r.Load.Size == 0:
		r.Load = lockstep.Access{Address: address, Size: 1}
	case digits == 0:
	case store.Size == 0:
		*store = lockstep.Access{Address: address, Value: value, Size: uint8(digits / 2)}
	default:
		store.Value, store.Size = store.Value|value<<(8*uint(store.Size)), store.Size+uint8(digits/2)
	}
	return true
}

// exceptions holds Spike's names, in order of cause.
var exceptions = strings.Fields(`instruction_address_misaligned instruction_access_fault illegal_instruction breakpoint
	load_address_misaligned load_access_fault store_address_misaligned store_access_fault
	user_ecall supervisor_ecall virtual_supervisor_ecall machine_ecall instruction_page_fault load_page_fault - store_page_fault`)

func (p *parser) parseTrap(r *lockstep.Record) error {
	r.Reset()
	name, rest, _ := bytes.Cut(p.rest, []byte(", epc"))
	kind, number, numbered := strings.Cut(strings.TrimSpace(string(name)), " #")
	cause := slices.Index(exceptions, strings.TrimPrefix(kind, "trap_"))
	if n, err := strconv.ParseUint(number, 10, 7); numbered && err == nil {
		cause = int(n)
	}
	r.Shows, r.Trapped, r.Cause, p.rest = lockstep.Traps|lockstep.Causes, true, rv.Cause(cause), rest
	if kind == "interrupt" {
		r.Cause |= rv.Interrupt
	}
	var digits int
	if r.PC, digits = p.hex(); digits != p.digits || cause < 0 {
		return errors.New("unsupported: an exception that concord does not know")
	}
	return nil
}

func (p *parser) skipSpaces() {
	rest := p.rest
	for len(rest) > 0 && (rest[0] == ' ' || rest[0] >= '\t' && rest[0] <= '\r') {
		rest = rest[1:]
	}
	p.rest = rest
}

// has skips some text, if that comes next.
func (p *parser) has(text string) bool {
	if len(p.rest) < len(text) || string(p.rest[:len(text)]) != text {
		return false
	}
	p.rest = p.rest[len(text):]
	return true
}

func (p *parser) decimal() (n int, ok bool) {
	for ; len(p.rest) > 0 && p.rest[0]-'0' < 10 && n < 1<<20; p.rest = p.rest[1:] {
		n, ok = 10*n+int(p.rest[0]-'0'), true
	}
	return n, ok
}

// hex reads a number with 0x, of up to 16 digits. It has none if something else comes next.
func (p *parser) hex() (value uint64, digits int) {
	if p.skipSpaces(); len(p.rest) < 2 || p.rest[0] != '0' || p.rest[1]|0x20 != 'x' {
		return 0, 0
	}
	rest := p.rest[2:]
	for ; len(rest) >= 8 && digits < 16; rest, digits = rest[8:], digits+8 {
		eight, ok := eightDigits(binary.LittleEndian.Uint64(rest))
		if !ok {
			break
		}
		value = value<<32 | eight
	}
	for ; len(rest) > 0 && digits < 16; rest, digits = rest[1:], digits+1 {
		if c := rest[0]; c-'0' < 10 {
			value = value<<4 | uint64(c-'0')
		} else if c|0x20-'a' < 6 {
			value = value<<4 | uint64(c|0x20-'a'+10)
		} else {
			break
		}
	}
	p.rest = rest
	return value, digits
}

// eightDigits converts eight hexadecimal digits at once. The first is in the low byte.
func eightDigits(text uint64) (value uint64, ok bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	within := func(x uint64, low, high byte) uint64 {
		return (x + ones*uint64(0x80-low)) &^ (x + ones*uint64(0x7f-high)) & tops
	}
	letters := within(text|0x20*ones, 'a', 'f')
	if text&tops != 0 || within(text, '0', '9')|letters != tops {
		return 0, false
	}
	v := bits.ReverseBytes64(text&(0xf*ones) + letters>>7*9)
	v = (v | v>>4) & 0x00ff00ff00ff00ff
	v = (v | v>>8) & 0x0000ffff0000ffff
	return (v | v>>16) & 0xffffffff, true
}
