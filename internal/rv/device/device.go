// Package device has the memory-mapped devices of RISC-V boards. They know no
// addresses and no host clock, so they behave alike in every run.
package device

import "github.com/concord-verify/concord/internal/arith"

// A Device answers the accesses to its part of the address space. Both methods
// report false for an access that faults.
type Device interface {
	Load(offset uint64, size int) (uint64, bool)
	Store(offset uint64, size int, value uint64) bool
}

// A Stateful device keeps its state in one value of a fixed size, which a
// snapshot reads and writes through package encoding/binary.
type Stateful interface {
	// State returns a pointer to that value.
	State() any
}

// A Line is an interrupt request, which a device sets to its level.
type Line func(high bool)

// A Terminal is the far end of a serial port.
type Terminal interface {
	// Put prints a byte.
	Put(b byte)
	// Ready reports whether a typed byte waits.
	Ready() bool
	// Get takes the next typed byte, or returns 0.
	Get() byte
}

// Memory is the RAM, as a device sees it. Both methods report false unless the
// whole range is in it.
type Memory interface {
	Read(address uint64, data []byte) bool
	Write(address uint64, data []byte) bool
}

// A Clock counts the ticks of the board's timebase.
type Clock interface {
	Ticks() uint64
	SetTicks(ticks uint64)
	Nanoseconds() uint64
}

// Zero reads as zero and ignores stores. It stands for a device that is idle or absent.
type Zero struct{}

func (Zero) Load(uint64, int) (uint64, bool) { return 0, true }
func (Zero) Store(uint64, int, uint64) bool  { return true }

// part returns some bytes of a 64-bit register.
func part(register, offset uint64, size int) uint64 {
	return register >> (offset % 8 * 8) & arith.LowBytes(size)
}

// withPart returns a 64-bit register with some bytes replaced.
func withPart(register, offset uint64, size int, value uint64) uint64 {
	shift, mask := offset%8*8, arith.LowBytes(size)
	return register&^(mask<<shift) | value&mask<<shift
}

// flag returns bits if they are on, and else zero.
func flag[T uint8 | uint64](on bool, bits T) T {
	if on {
		return bits
	}
	return 0
}
