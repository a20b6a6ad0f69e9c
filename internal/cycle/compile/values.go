package compile

import (
	"cmp"

	"github.com/concord-verify/concord/internal/cycle"
)

// spareBits is the first value of each byte of a location, where updates
// need bits to clear. No write of a short cycle stores it.
const spareBits = 0x70

// assignValues makes the writes to each location store 1, 2 and so on, and
// works out what each access finds there. A write to a part stores its number
// in every byte. With clearable, each Clear takes a bit from the old value,
// and would take all of the next write's.
func (p *plan) assignValues(clearable bool) {
	for _, l := range p.locations {
		for _, w := range l.writes {
			if clearable && w.applies(cycle.Clear) {
				l.initial = repeat(spareBits, p.Size)
			}
		}
		value, count := l.initial, int64(0)
		for _, a := range l.accesses {
			if a.old = value; a.dir == cycle.Write {
				count++
				if a.operand = repeat(count, max(a.Size, 1)); clearable && a.applies(cycle.Clear) {
					a.operand = a.part(value)&-a.part(value) | repeat(count+1, max(a.Size, 1))
				}
				value = a.apply(value)
			}
			a.new = value
		}
	}
}

func repeat(b int64, size int) int64 { return b * (0x0101010101010101 >> (64 - 8*size)) }

func (a *access) applies(operation cycle.Operation) bool {
	return a.update() != nil && a.update().Operation == operation
}

// computes reports whether what a writes depends on the old value.
func (a *access) computes() bool { return a.update() != nil && a.update().Operation >= cycle.Add }

func (a *access) mask() int64 {
	if a.Size == 0 {
		return -1
	}
	return 1<<(8*a.Size) - 1
}

// part returns what a reads when its location holds whole.
func (a *access) part(whole int64) int64 { return whole >> (8 * a.Offset) & a.mask() }

// expected returns what a reads in an execution that has the cycle.
func (a *access) expected() int64 {
	if a.watches != nil {
		return a.watches.new
	}
	return a.part(a.old)
}

// apply returns what the location holds after the write a.
func (a *access) apply(whole int64) int64 {
	value := a.operand
	if a.computes() {
		switch old := a.part(whole); a.update().Operation {
		case cycle.Add:
			value = old + value
		case cycle.Xor:
			value = old ^ value
		case cycle.Set:
			value = old | value
		case cycle.Clear:
			value = old &^ value
		}
	}
	shift := 8 * a.Offset
	return whole&^(a.mask()<<shift) | value&a.mask()<<shift
}

// isOlder reports whether a is before b in the order of values, where a write
// is before its readers.
func (a *access) isOlder(b *access) bool {
	value := func(x *access) int64 {
		if x.dir == cycle.Write {
			return x.operand
		}
		return x.expected()
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a.dir, b.dir), a.Compare(b.Annotation)) < 0
}
