package vet

import (
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa"
)

// A word is a decoded instruction.
type word struct {
	bits       uint32
	known      bool
	legal      bool
	fencesCode bool
	row        *prog.Row // nil unless it is one of the target's
	index      int       // of the row
	reads      uint64    // a bit for each register
	base       uint8     // of its address
	offset     int64
}

// words remembers recent ones.
type words struct {
	target *prog.Target
	rows   map[*isa.Form]int
	recent [1 << wordBits]word
	room   [5]isa.Operand
}

const wordBits = 12

func newWords(t *prog.Target) *words {
	w := &words{target: t, rows: map[*isa.Form]int{}}
	for i, row := range t.Rows {
		w.rows[row.Form] = i
	}
	return w
}

func (w *words) get(bits uint32) *word {
	found := &w.recent[bits*0x9e3779b1>>(32-wordBits)]
	if !found.known || found.bits != bits {
		*found = w.decode(bits)
	}
	return found
}

func (w *words) decode(bits uint32) word {
	in, legal := w.target.ISA.Decode(bits, w.room[:]...)
	d := word{bits: bits, known: true, legal: legal}
	if !legal {
		return d
	}
	d.fencesCode = in.Form.Mnemonic == "fence.i"
	if index, used := w.rows[in.Form]; used {
		d.row, d.index = &w.target.Rows[index], index
	}
	for i := range in.Args {
		o := &in.Args[i]
		if o.Kind == isa.Memory {
			d.base, d.offset = o.Reg.Num, o.Value
		}
		if o.Reg.Valid() && (i > 0 || d.row != nil && !d.row.Writes) {
			d.reads |= 1 << o.Reg.Num
		}
	}
	for _, r := range in.Form.Implicit {
		d.reads |= 1 << r
	}
	return d
}
