package qemu

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
)

// A dumpReader reads what `-d cpu` prints before each instruction. It learns their
// layout, and then looks only at what has changed. The layout changes only where
// QEMU leaves out a CSR that the present mode may not read, such as satp under TVM.
type dumpReader struct {
	last   string // the label of the last register
	lastAt int    // where it stands
	fields []field
	seen   []byte // the latest dump
}

// A field is the text before a value, and the value.
type field struct {
	start, value, end int
	what              lockstep.Fields // NextPC, Registers, Floats or CSRs; 0 for none
	number            uint16
}

var fieldPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:V += +\d\s+)?(?:([xf])(\d+)/\w+|(\w+)) +([0-9a-f]{8,16})\b`)
})

var errGarbage = errors.New("its log is not what -d cpu prints")

// longestDump bounds the search for the end of the first.
const longestDump = 16 << 10

// learn finds the layout, if some text starts with a whole dump.
func (d *dumpReader) learn(text []byte) (whole bool, err error) {
	at := bytes.Index(text, []byte(d.last))
	length := bytes.IndexByte(text[max(at, 0):], '\n') + 1
	if at < 0 || length == 0 {
		if len(text) > longestDump {
			return false, errGarbage
		}
		return false, nil
	}
	text, d.lastAt, d.fields = text[:at+length], at, d.fields[:0]
	for start := 0; len(bytes.TrimSpace(text[start:])) > 0; {
		rest := text[start:]
		m := fieldPattern().FindSubmatchIndex(rest)
		if m == nil {
			return false, errGarbage
		}
		f := field{start: start, value: start + m[8], end: start + m[9]}
		var csr riscv.CSR
		if m[2] >= 0 {
			n, _ := strconv.ParseUint(string(rest[m[4]:m[5]]), 10, 5)
			if f.what, f.number = lockstep.Registers, uint16(n); rest[m[2]] == 'f' {
				f.what, f.number = lockstep.Floats, uint16(n)+uint16(riscv.F0)
			}
		} else if name := rest[m[6]:m[7]]; string(name) == "pc" {
			f.what = lockstep.NextPC
		} else if csr.UnmarshalText(name) == nil {
			f.what, f.number = lockstep.CSRs, uint16(csr)
		}
		d.fields, start = append(d.fields, f), f.end
	}
	d.seen = bytes.Clone(text)
	d.forget()
	return true, nil
}

// forget makes every value of the next dump count as a change.
func (d *dumpReader) forget() {
	for _, f := range d.fields {
		d.seen[f.value] = '?'
	}
}

// read gives the values that have changed to a state, if some text starts with
// a whole dump, and returns the length of that.
func (d *dumpReader) read(text []byte, s *state) (int, error) {
	if d.seen == nil || len(text) < len(d.seen) || text[len(d.seen)-1] != '\n' || !bytes.HasPrefix(text[d.lastAt:], []byte(d.last)) {
		if whole, err := d.learn(text); err != nil || !whole {
			return 0, err
		}
	}
	for i := range d.fields {
		f := &d.fields[i]
		if string(text[f.start:f.end]) == string(d.seen[f.start:f.end]) {
			continue
		}
		value, err := strconv.ParseUint(string(text[f.value:f.end]), 16, 64)
		if err != nil || string(text[f.start:f.value]) != string(d.seen[f.start:f.value]) {
			return 0, errGarbage
		}
		copy(d.seen[f.value:], text[f.value:f.end])
		switch f.what {
		case lockstep.NextPC:
			s.pc = value
		case lockstep.Registers, lockstep.Floats:
			s.setReg(uint8(f.number), value)
		case lockstep.CSRs:
			s.setCSR(riscv.CSR(f.number), value)
		}
	}
	return len(d.seen), nil
}

// A state is QEMU's as last seen, with the changes that no record has yet.
type state struct {
	pc      uint64
	regs    [64]uint64
	csrs    [riscv.CSRs]uint64
	changes lockstep.Record
	moved   bool // something has changed that only an instruction or a trap can
}

func (s *state) setReg(n uint8, value uint64) {
	if s.regs[n] != value {
		s.regs[n], s.changes.Regs, s.moved = value, append(s.changes.Regs, lockstep.Reg{Number: n, Value: value}), true
	}
}

func (s *state) setCSR(n riscv.CSR, value uint64) {
	if s.csrs[n] != value {
		s.csrs[n], s.changes.CSRs, s.moved = value, append(s.changes.CSRs, lockstep.CSR{Number: n, Value: value}), s.moved || n != riscv.Mip
	}
}

// trapPrefix starts what `-d int` prints.
const trapPrefix = "riscv_cpu_do_interrupt: "

// parseTrap returns the record of a trap, as far as its line tells.
func parseTrap(line []byte) (lockstep.Record, error) {
	r := lockstep.Record{Shows: lockstep.Traps | lockstep.Causes | lockstep.TrapValues, Trapped: true}
	var hart, async, cause uint64
	if _, err := fmt.Sscanf(string(line), trapPrefix+"hart:%d, async:%d, cause:%x, epc:0x%x, tval:0x%x,", &hart, &async, &cause, &r.PC, &r.TrapValue); err != nil {
		return r, errGarbage
	}
	r.Cause = rv.Cause(cause)&^rv.Interrupt | rv.Cause(async)*rv.Interrupt
	return r, nil
}
