package riscv

import (
	"errors"
	"math/bits"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// sizeLetters names the access sizes by their logarithm, which is also funct3.
var sizeLetters = [...]string{"b", "h", "w", "d"}

// orderings names the suffixes by their aq and rl bits.
var orderings = [...]string{"", ".rl", ".aq", ".aqrl"}

const (
	release = 1
	acquire = 2
)

func atomic(funct5 uint32, size, ordering int) isa.Opcode {
	return opcode(opAtomic, uint32(size), funct5<<2|uint32(ordering))
}

// Unencodable is the Encoding of accesses that litmus tests can write and
// RISC-V does not have. It holds the reason.
type Unencodable string

// Append implements isa.Encoding.
func (why Unencodable) Append(code []byte, _ isa.Instr) ([]byte, error) {
	return code, errors.New(string(why))
}

func (t rows) addAccesses() {
	const both = acquire | release
	for size, letter := range sizeLetters[:bits.Len(uint(t.xlen))] {
		width := 1 << size
		load := func(sign string, ordering int, e isa.Encoding, address *isa.Slot) *isa.Form {
			extend := sem.M.Signed
			if sign == "u" {
				extend = sem.M.Low
			}
			return t.Add("l"+letter+sign+orderings[ordering], e, rd, address).Access(width).Means(loads(width, extend, ordering))
		}
		store := func(ordering int, e isa.Encoding, address *isa.Slot) *isa.Form {
			return t.Add("s"+letter+orderings[ordering], e, rs2, address).Access(width).Means(stores(width, ordering))
		}
		load("", 0, opcode(opLoad, uint32(size), 0), loadAddress)
		store(0, opcode(opStore, uint32(size), 0), storeAddress)
		load("", acquire, atomic(6, size, acquire), atomicAddress).Need(Zalasr)
		load("", both, atomic(6, size, both), atomicAddress).Need(Zalasr)
		store(release, atomic(7, size, release), atomicAddress).Need(Zalasr)
		store(both, atomic(7, size, both), atomicAddress).Need(Zalasr)
		load("", release, Unencodable("a load can only release if it also acquires"), atomicAddress)
		store(acquire, Unencodable("a store can only acquire if it also releases"), atomicAddress)
		if width < t.xlen {
			signedOnly := Unencodable("Zalasr's loads all extend the sign")
			load("u", 0, opcode(opLoad, 4|uint32(size), 0), loadAddress)
			load("u", acquire, signedOnly, atomicAddress)
			load("u", both, signedOnly, atomicAddress)
		}
	}
}

func (t rows) addAtomics() {
	operations := []struct {
		name   string
		funct5 uint32
		op     sem.Op
	}{
		{"amoadd", 0, sem.Add}, {"amoswap", 1, sem.Second}, {"amoxor", 4, sem.Xor}, {"amoor", 8, sem.Or}, {"amoand", 12, sem.And},
		{"amomin", 16, sem.Min}, {"amomax", 20, sem.Max}, {"amominu", 24, sem.MinU}, {"amomaxu", 28, sem.MaxU},
	}
	for size, letter := range sizeLetters[:bits.Len(uint(t.xlen))] {
		for ordering, order := range orderings {
			suffix, width := "."+letter+order, 1<<size
			add := func(name string, funct5 uint32, slots ...*isa.Slot) *isa.Form {
				return t.Add(name+suffix, atomic(funct5, size, ordering), slots...).Access(width).Need(t.common(A))
			}
			for _, op := range operations {
				form := add(op.name, op.funct5, rd, rs2, atomicAddress).Means(updates(op.op, width, ordering))
				if width < 4 {
					form.Need(Zabha)
				}
			}
			if width >= 4 {
				add("amocas", 5, rd, rs2, atomicAddress).Need(Zacas).Means(comparesAndSwaps(width, ordering))
				add("lr", 2, rd, atomicAddress).With(isa.Exclusive).Means(loadsReserved(width, ordering))
				add("sc", 3, rd, rs2, atomicAddress).With(isa.Exclusive).Means(storesConditionally(width, ordering))
			}
		}
	}
}
