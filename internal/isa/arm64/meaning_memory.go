package arm64

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
)

// A transfer describes the accesses of an instruction: count of them, each of
// size bytes, at consecutive addresses.
type transfer struct {
	size, count int
	mode        sem.Mode
}

// address returns the address of the memory operand, and a function that
// writes it back to the base register if the operand asks for that.
func (c core) address() (address sem.Value, writeBack func()) {
	o := &c.args[c.last()]
	base := c.read(o.Reg)
	if o.Index.Valid() {
		return c.Apply(sem.Add, base, c.modified(o.Index, o)), func() {}
	}
	moved := c.With(sem.Add, base, o.Value)
	writeBack = func() {
		if o.Mode != isa.Offset {
			c.SetReg(sem.Reg(o.Reg.Num), moved)
		}
	}
	if o.Mode == isa.PostIndex {
		return base, writeBack
	}
	return moved, writeBack
}

// nth returns access i of a transfer that starts at an address. Only an
// exclusive pair is single-copy atomic as a whole.
func (c core) nth(t transfer, address sem.Value, i int) sem.Access {
	if i > 0 && t.mode&sem.Exclusive != 0 {
		t.mode |= sem.Joined
	}
	return sem.Access{Address: c.With(sem.Add, address, int64(i*t.size)), Size: t.size, Mode: t.mode}
}

func (t transfer) with(mode sem.Mode) transfer {
	t.mode |= mode
	return t
}

func (t transfer) loads() isa.Meaning       { return t.loadsWith(sem.M.Low) }
func (t transfer) loadsSigned() isa.Meaning { return t.loadsWith(sem.M.Signed) }

func (t transfer) loadsWith(extend sem.Extension) isa.Meaning {
	return does(func(c core) {
		address, writeBack := c.address()
		for i := range t.count {
			c.set(i, extend(c.M, c.Load(c.nth(t, address, i)), t.size))
		}
		if t.mode&sem.Exclusive != 0 {
			c.Reserve(address, t.count*t.size)
		}
		writeBack()
	})
}

func (t transfer) stores() isa.Meaning {
	return does(func(c core) {
		address, writeBack := c.address()
		for i := range t.count {
			if c.args[c.last()].Mode == isa.PreIndex {
				i = t.count - 1 - i // a push goes downwards
			}
			c.Store(c.nth(t, address, i), c.get(i))
		}
		writeBack()
	})
}

// storesExclusively is STXR and STXP, whose status depends on nothing.
func (t transfer) storesExclusively() isa.Meaning {
	return does(func(c core) {
		address, _ := c.address()
		claimed := c.Claim(address, t.count*t.size)
		c.If(claimed, func() {
			for i := range t.count {
				c.Store(c.nth(t.with(sem.Exclusive), address, i), c.get(1+i))
			}
		}, nil)
		c.set(0, c.Not(claimed))
	})
}

// halves returns the read and the write of an atomic. If its result is not
// kept, the read does not acquire.
func (t transfer) halves(keepsResult bool) (read, write transfer) {
	read, write = t.with(sem.Atomic), t.with(sem.Atomic)
	read.mode &^= sem.Release
	write.mode &^= sem.Acquire
	if !keepsResult {
		read.mode = sem.Atomic | sem.NoReturn
	}
	return read, write
}

// updates is SWP, whose operation is sem.Second, and LDADD and its like.
func (t transfer) updates(op sem.Op) isa.Meaning {
	return does(func(c core) {
		keeps := len(c.args) == 3 && !c.args[1].Reg.Is(ZR)
		read, write := t.halves(keeps)
		address, _ := c.address()
		next, old := c.get(0), c.Load(c.nth(read, address, 0))
		if op == sem.Second {
			write.mode |= sem.Ordered
		} else {
			next = c.Narrow(op, old, next, t.size)
		}
		c.Store(c.nth(write, address, 0), next)
		if keeps {
			c.set(1, old)
		}
	})
}

// comparesAndSwaps is CAS and CASP. A success may return the compared value
// without waiting for the read. A failure may write the old value back.
func (t transfer) comparesAndSwaps() isa.Meaning {
	return does(func(c core) {
		read, write := t.halves(t.count > 1 || !c.args[0].Reg.Is(ZR))
		address, _ := c.address()
		var old, expected, next [2]sem.Value
		equal := c.Const(1)
		for i := range t.count {
			expected[i], next[i] = c.Low(c.get(i), t.size), c.get(t.count+i)
			old[i] = c.Load(c.nth(read, address, i))
			equal = c.Apply(sem.And, equal, c.Apply(sem.Equal, old[i], expected[i]))
		}
		picked, eager := c.Pick(equal), c.Choose()

		// each passes on values that depend on one another, as a pair is one unit.
		each := func(values [2]sem.Value, use func(int, sem.Value)) {
			for i := range t.count {
				use(i, c.Tied(values[i], values[t.count-1-i]))
			}
		}
		store := func(i int, v sem.Value) { c.Store(c.nth(write, address, i), c.Tied(v, picked)) }
		c.If(picked, func() {
			each(next, store)
			if eager {
				each(expected, func(i int, v sem.Value) { c.set(i, c.Tied(v, picked)) })
			} else {
				each(old, c.set)
			}
		}, func() {
			if eager {
				each(old, store)
			}
			each(old, c.set)
		})
	})
}
