// Package rvfi reads records of the RISC-V Formal Interface, the wires on which
// a core tells of each instruction that it retires. docs/rvfi.md has the formats.
package rvfi

import "encoding/binary"

// A Record holds the signals of one retired instruction. Its bytes are the binary format.
type Record struct {
	Order, PC, Next     uint64
	Word                uint32
	Mode                uint8 // the privilege plus 1, or 0 if it is not given
	_                   [3]uint8
	RS1Value, RS2Value  uint64
	Result              uint64
	Address             uint64
	Loaded, Stored      uint64
	ReadMask, WriteMask uint8
	RS1, RS2, RD        uint8
	Trap, Halt, Intr    uint8
}

const (
	// Size is that of a binary record, and HaltAt the offset of Halt in it.
	Size, HaltAt = 88, 86
	// Variable is the environment variable that tells a bench where to write its records.
	Variable = "CONCORD_RVFI"
)

func (r *Record) decode(b []byte) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	r.Order, r.PC, r.Next, r.Word, r.Mode = word(0), word(1), word(2), uint32(word(3)), b[28]
	r.RS1Value, r.RS2Value, r.Result, r.Address, r.Loaded, r.Stored = word(4), word(5), word(6), word(7), word(8), word(9)
	r.ReadMask, r.WriteMask, r.RS1, r.RS2, r.RD, r.Trap, r.Halt, r.Intr = b[80], b[81], b[82], b[83], b[84], b[85], b[86], b[87]
	if word(3)>>32 == 1<<32-1 { // the word is extended with its sign
		r.Mode = 0
	}
}
