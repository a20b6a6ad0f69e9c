package rvfi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

// Signals is a set of them.
type Signals uint32

// The signals, in the order of names.
const (
	order = iota
	insn
	pcRdata
	pcWdata
	rdAddr
	rdWdata
	trap
	halt
	intr
	mode
	rs1Addr
	rs1Rdata
	rs2Addr
	rs2Rdata
	memAddr
	memRmask
	memWmask
	memRdata
	memWdata
	valid
	signalCount
)

var names = [signalCount]string{
	"order", "insn", "pc_rdata", "pc_wdata", "rd_addr", "rd_wdata", "trap", "halt", "intr", "mode",
	"rs1_addr", "rs1_rdata", "rs2_addr", "rs2_rdata", "mem_addr", "mem_rmask", "mem_wmask", "mem_rdata", "mem_wdata", "valid",
}

var widths = [signalCount]uint8{64, 32, 64, 64, 5, 64, 1, 1, 1, 2, 5, 64, 5, 64, 64, 8, 8, 64, 64, 1}

// The groups of signals that text may leave out. It has all of a group, or none.
const (
	NextPCs  Signals = 1 << pcWdata
	Traps    Signals = 1 << trap
	Modes    Signals = 1 << mode
	Sources  Signals = 1<<rs1Addr | 1<<rs1Rdata | 1<<rs2Addr | 1<<rs2Rdata
	Accesses Signals = 1<<memAddr | 1<<memRmask | 1<<memWmask | 1<<memWdata

	required Signals = 1<<order | 1<<insn | 1<<pcRdata | 1<<rdAddr | 1<<rdWdata
	decimal  Signals = 1<<order | 1<<rdAddr | 1<<rs1Addr | 1<<rs2Addr
	all      Signals = 1<<signalCount - 1
)

func (s Signals) String() string {
	var list []string
	for ; s != 0; s &= s - 1 {
		list = append(list, names[bits.TrailingZeros32(uint32(s))])
	}
	return strings.Join(list, ", ")
}

// A textReader reads lines of NAME=VALUE, or a row of names and then rows of values.
type textReader struct {
	name    string
	lines   *bufio.Scanner
	line    int
	signals Signals // of every record
	columns []int   // the signal in each, or -1
	words   [][]byte
	seen    []string // the names on the last line of pairs, whose signals columns holds
	inRows  bool
}

func (t *textReader) read(r *Record) error {
	for t.lines.Scan() {
		t.line++
		if found, err := t.parse(t.lines.Bytes(), r); err != nil {
			return &textfile.Error{File: t.name, Line: t.line, Err: err}
		} else if found {
			return nil
		}
	}
	if err := t.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return textfile.Errorf(t.name, t.line+1, "the line is too long for an RVFI record")
	} else if err != nil {
		return err
	}
	return io.EOF
}

// signalOf returns the signal of a name, or -1.
func signalOf(name []byte) int {
	return slices.Index(names[:], strings.TrimPrefix(strings.ToLower(string(name)), "rvfi_"))
}

var separates = [256]bool{' ': true, '\t': true, '\r': true, ',': true, ';': true, '=': true, '"': true}

// parse reads a line, which may hold no record: it is a comment, the row of
// names, or other output of the simulation among lines of pairs.
func (t *textReader) parse(line []byte, r *Record) (found bool, err error) {
	line, _, _ = bytes.Cut(line, []byte("#"))
	t.words = t.words[:0]
	for i := 0; i < len(line); i++ {
		start := i
		for i < len(line) && !separates[line[i]] {
			i++
		}
		if i > start {
			t.words = append(t.words, line[start:i])
		}
	}
	switch {
	case len(t.words) == 0:
		return false, nil
	case t.inRows && len(t.words) != len(t.columns):
		return false, fmt.Errorf("expected %d values, found %d", len(t.columns), len(t.words))
	case t.inRows:
		return t.fill(r, t.words)
	case bytes.IndexByte(line, '=') >= 0:
		return t.parsePairs(r)
	case t.signals == 0 && slices.ContainsFunc(t.words, func(word []byte) bool { return signalOf(word) == pcRdata }):
		t.columns, t.inRows = nil, true
		for _, word := range t.words {
			t.columns = append(t.columns, signalOf(word))
		}
	}
	return false, nil
}

// parsePairs takes each word that follows the name of a signal as its value.
func (t *textReader) parsePairs(r *Record) (found bool, err error) {
	for i, word := range t.words {
		if i == len(t.seen) {
			t.seen, t.columns = append(t.seen, ""), append(t.columns, -1)
		}
		if i > 0 && t.columns[i-1] >= 0 {
			t.seen[i], t.columns[i] = "", -1
		} else if t.seen[i] != string(word) {
			t.seen[i], t.columns[i] = string(word), signalOf(word)
		}
		found = found || t.columns[i] == order || t.columns[i] == pcRdata
	}
	if !found {
		return false, nil
	}
	return t.fill(r, t.words[1:])
}

// fill makes a record of the values of the columns.
func (t *textReader) fill(r *Record, words [][]byte) (found bool, err error) {
	var v [signalCount]uint64
	var given, unknown Signals
	for i, word := range words {
		if s := t.columns[i]; s >= 0 {
			var known bool
			if v[s], known, err = parseValue(word, s); err != nil {
				return false, err
			}
			if given |= 1 << s; !known {
				unknown |= 1 << s
			}
		}
	}
	if given&(1<<valid) != 0 && v[valid] == 0 {
		return false, nil
	}
	if given != t.signals {
		if err := t.expect(given); err != nil {
			return false, err
		}
	}
	// Only what the record does not use may be x or z.
	used := required&^(1<<rdWdata) | NextPCs | Traps | Modes | 1<<memRmask | 1<<memWmask
	if v[rdAddr] != 0 {
		used |= 1 << rdWdata
	}
	if v[memRmask]|v[memWmask] != 0 {
		used |= 1 << memAddr
	}
	if unknown&used != 0 {
		return false, fmt.Errorf("%s has bits that are x or z", unknown&used)
	}
	for _, s := range [...]int{rs1Addr, rs2Addr} {
		if unknown>>s&3 != 0 {
			v[s] = 0
		}
	}
	*r = Record{
		Order: v[order], PC: v[pcRdata], Next: v[pcWdata], Word: uint32(v[insn]),
		RS1Value: v[rs1Rdata], RS2Value: v[rs2Rdata], Result: v[rdWdata], Address: v[memAddr], Loaded: v[memRdata], Stored: v[memWdata],
		ReadMask: uint8(v[memRmask]), WriteMask: uint8(v[memWmask]), RS1: uint8(v[rs1Addr]), RS2: uint8(v[rs2Addr]), RD: uint8(v[rdAddr]),
		Trap: uint8(v[trap]), Halt: uint8(v[halt]), Intr: uint8(v[intr]),
	}
	if given&Modes != 0 {
		r.Mode = uint8(v[mode]) + 1
	}
	return true, nil
}

// expect takes the signals of the first record as those of all.
func (t *textReader) expect(given Signals) error {
	wanted := required | t.signals
	for _, group := range []Signals{Sources, Accesses} {
		if given&group != 0 {
			wanted |= group
		}
	}
	if missing := wanted &^ given; missing != 0 {
		return fmt.Errorf("the record lacks %s", missing)
	} else if t.signals != 0 {
		return fmt.Errorf("the record has %s, which the first lacks", given&^t.signals)
	}
	t.signals = given
	return nil
}

// parseValue reads a number, in which x and z count as 0 and make it unknown.
func parseValue(word []byte, signal int) (value uint64, known bool, err error) {
	base, digits := uint64(16), word
	if len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' {
		digits = word[2:]
	} else if decimal>>signal&1 != 0 {
		base = 10
	}
	known = true
	var overflow uint64
	for _, c := range digits {
		digit := uint64(c - '0')
		switch c |= 0x20; {
		case digit < 10:
		case c == 'x' || c == 'z':
			digit, known = 0, false
		case c >= 'a' && c <= 'f' && base == 16:
			digit = uint64(c-'a') + 10
		default:
			return 0, false, fmt.Errorf("%s is %q; expected a number in base %d", names[signal], word, base)
		}
		high, low := bits.Mul64(value, base)
		value, low = bits.Add64(low, digit, 0)
		overflow |= high | low
	}
	if overflow != 0 || value>>widths[signal] != 0 || signal == mode && value == 2 {
		return 0, false, fmt.Errorf("%s is %s, which is out of range", names[signal], word)
	}
	return value, known, nil
}
