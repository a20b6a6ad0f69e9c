package enum

import (
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/litmus"
)

// locate returns the address of an access. If that comes from memory, each
// aligned place that it could be gets a path of its own.
func (t *tracer) locate(address sem.Value, size int) datum {
	id := unpack(address).term
	d, ok := t.resolve(id, func() (all []datum) {
		base, based := t.test.variableAt(datum{symbol: t.base(id, 4)})
		for variable := range t.test.Memory {
			for offset := 0; (!based || variable == base) && t.test.fits(variable, int64(offset), size); offset += size {
				all = append(all, t.test.variableAddress(variable, offset))
			}
		}
		return all
	})
	if !ok {
		t.failf("its address can be outside the test's variables, or misaligned")
	}
	return d
}

// access emits a memory event, unless its address is bad.
func (t *tracer) access(kind Kind, a sem.Access, data handle) inputs {
	d := t.locate(a.Address, a.Size)
	variable, ok := t.test.variableAt(d)
	_, _, isCode := t.test.codeAt(d)
	switch {
	case isCode:
		t.failf("%w", &isa.UnsupportedError{Feature: isa.CodeChanges, What: "an access to a label"})
	case d.symbol == 0:
		t.failf("it accesses the address %d, which is outside the test's variables", d.n)
	case !ok:
		t.failf("its address is not that of a variable plus an offset")
	case !t.test.fits(variable, d.n, a.Size):
		v := t.test.Memory[variable]
		t.failf("it accesses %d bytes at %s%+d, outside %[2]s, which has %[4]d", a.Size, v.Name, d.n, v.Size())
	}
	return t.emit(event{
		kind: kind, mode: a.Mode, variable: int32(variable), offset: int32(d.n), size: int32(a.Size),
		address: unpack(a.Address).from, data: data.from, stored: data.term,
	})
}

// Load implements sem.Machine.
func (t *tracer) Load(from sem.Access) sem.Value {
	d, _ := t.known(unpack(from.Address).term)
	if thread, index, ok := t.test.codeAt(d); ok && index < len(t.test.code[thread].steps) && from.Size == instructionSize {
		// Code never changes, so there is only one write to read from.
		return handle{t.constant(t.test.instruction(thread, index)), unpack(from.Address).from, true}.pack()
	}
	self := t.access(Read, from, handle{})
	if t.stopped {
		return 0
	}
	last := len(t.events) - 1
	value, known := t.forwarded()
	if !known {
		value = t.add(term{kind: loaded, a: termID(last)})
	}
	t.events[last].loaded = value
	return handle{value, self, true}.pack()
}

// Store implements sem.Machine.
func (t *tracer) Store(to sem.Access, v sem.Value) sem.Value {
	return handle{from: t.access(Write, to, unpack(v)), late: true}.pack()
}

// Update implements sem.Machine.
func (t *tracer) Update(at sem.Access, change func(sem.Value) (next, cond sem.Value)) sem.Value {
	index := len(t.events)
	old := t.Load(at)
	if len(t.events) == index {
		return t.Store(at, old) // to say what is wrong with the address
	}
	next, cond := change(old)
	if e, h := &t.events[index], unpack(next); t.decide(unpack(cond).term) {
		e.kind, e.stored, e.data = Memory, h.term, h.from&^unpack(old).from
		e.onlyData = t.options.AMOData && t.test.Test.Arch == litmus.RISCV
	} else {
		e.mode &^= sem.Release
	}
	return old
}

// Reserve implements sem.Machine.
func (t *tracer) Reserve(address sem.Value, size int) {
	last := len(t.events) - 1
	for last > 0 && t.events[last].kind != Read {
		last--
	}
	if t.reservation = (reservation{t.locate(address, size), size, last}); t.tears(t.reservation) {
		t.events[last].mode &^= sem.Joined
	}
}

// tears reports whether the halves of a load are atomic together only if its
// store succeeds.
func (t *tracer) tears(r reservation) bool { return t.options.TearPairs && r.size > 8 && !t.stopped }

// Unreserve implements sem.Machine.
func (t *tracer) Unreserve() { t.reservation.size = 0 }

// Claim implements sem.Machine. On AArch64 a store must match its load. On
// RISC-V a reservation may be wider than the load, and is taken to be as wide
// as the variable.
func (t *tracer) Claim(address sem.Value, size int) sem.Value {
	held, granted := t.reservation, false
	if t.Unreserve(); held.size > 0 && t.Choose() {
		d := t.locate(address, min(size, 8))
		matches := d == held.address && size == held.size
		granted = matches || t.options.ReserveAll || t.test.Test.Arch == litmus.RISCV && d.symbol == held.address.symbol
		if matches && t.tears(held) {
			t.events[held.last].mode |= sem.Joined
		}
		if !granted {
			t.assume(0, true) // the other choice has this failure already
		}
	}
	h := handle{late: true}
	if granted {
		h.term = t.constant(number(1))
	}
	return h.pack()
}
