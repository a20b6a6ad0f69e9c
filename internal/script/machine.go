package script

import (
	"strings"

	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/trace"
)

// This file makes a reader a sem.Machine.

// A sem.Value is an index into values or else, with this bit, a number of 32 bits.
const literal = 1 << 32

func (r *reader) name(v value) sem.Value {
	r.values = append(r.values, v)
	return sem.Value(len(r.values) - 1)
}

func (r *reader) value(v sem.Value) value {
	if v >= literal {
		return value{n: int64(int32(v))}
	}
	return r.values[v]
}

func (r *reader) Const(n int64) sem.Value {
	if n == int64(int32(n)) {
		return literal | sem.Value(uint32(n))
	}
	return r.name(value{n: n})
}

func (r *reader) Apply(op sem.Op, a, b sem.Value) sem.Value {
	if op == sem.Add && b == literal || op == sem.ZeroExtend && b == literal|cellSize && r.value(a).kind == read {
		return a // as for most of what an access computes
	}
	return r.name(r.apply(op, r.value(a), r.value(b)))
}

func (r *reader) apply(op sem.Op, a, b value) value {
	v := apply(op, a, b)
	if v.from = a.from | b.from; a.from != 0 && b.from != 0 && a.from != b.from {
		var ok bool
		if v.from, ok = r.table.union(a.from, b.from); !ok {
			r.unfit("depends on more than %d loads", maxSources)
		}
	}
	return v
}

func (r *reader) Variable(name string) sem.Value {
	return r.name(value{kind: address, of: r.variables[name]})
}

func (r *reader) Code(label string, offset int64) sem.Value {
	for _, step := range r.code[r.step+1:] {
		if !step.IsLabel() {
			break
		} else if step.Label == label && offset == 0 {
			return r.name(value{kind: nextStep})
		}
	}
	return r.name(value{kind: unknown})
}

func (r *reader) Reg(reg sem.Reg) sem.Value { return r.name(r.registers[reg]) }

func (r *reader) SetReg(reg sem.Reg, v sem.Value) {
	if reg == r.zero {
		return
	}
	if held := r.holds[reg]; held != 0 {
		r.Slots[held-1].Lasts, r.Slots[held-1].Until, r.holds[reg] = false, int32(r.step), 0
	}
	if r.registers[reg] = r.value(v); reg < sem.Negative && r.value(v).isResultOf(r.first) {
		r.holder = reg
	}
}

// flagsOf returns the flags of an access.
func flagsOf(mode sem.Mode) (flags trace.Flags) {
	for _, pair := range [...]struct {
		sem.Mode
		trace.Flags
	}{{sem.Acquire, trace.Acquire}, {sem.AcquirePC, trace.AcquirePC}, {sem.Release, trace.Release}, {sem.Exclusive, trace.Exclusive}} {
		if mode&pair.Mode != 0 {
			flags |= pair.Flags
		}
	}
	return flags
}

// access adds the step's operation, and reports whether all is well.
func (r *reader) access(kind trace.Kind, a sem.Access) bool {
	op, at := trace.Op{Kind: kind}, r.value(a.Address)
	if a.Size != cellSize {
		r.unfit("is an access of %d bytes, and only those of %d are recorded", a.Size, cellSize)
	}
	if a.Mode != 0 {
		if op.Flags = flagsOf(a.Mode); a.Mode&sem.NonTemporal != 0 {
			r.unfit("is non-temporal")
		}
	}
	op.Addr = uint64(r.cell(at))
	r.add(op)
	r.depend(at.from, trace.Addr)
	return r.err == nil
}

func (r *reader) Load(from sem.Access) sem.Value {
	r.access(trace.Load, from)
	return r.name(value{kind: read, of: int32(r.first), from: sources(r.first + 1)})
}

func (r *reader) Store(to sem.Access, v sem.Value) sem.Value {
	if to.Mode&sem.Atomic != 0 && r.first < len(r.Trace.Ops) {
		op := &r.Trace.Ops[r.first]
		op.Kind, op.Flags = trace.Atomic, op.Flags|flagsOf(to.Mode)
	} else {
		r.access(trace.Store, to)
	}
	data := r.value(v)
	if data.kind != number {
		r.unfit("stores a value that is not the same number in every run")
	}
	if r.err != nil {
		return r.name(value{kind: unknown})
	}
	op := &r.Trace.Ops[r.first]
	op.Value = uint64(uint32(data.n))
	r.noteStore(int(op.Addr), uint32(data.n))
	r.depend(data.from, trace.Data)
	return r.name(value{kind: status, of: int32(r.first), from: sources(r.first + 1)})
}

func (r *reader) Update(at sem.Access, change func(old sem.Value) (next, cond sem.Value)) sem.Value {
	old := r.Load(at)
	next, cond := change(old)
	r.If(cond, func() { r.Store(at, next) }, nil)
	return old
}

func (r *reader) Reserve(at sem.Value, _ int) { r.reserved = r.cell(r.value(at)) }
func (r *reader) Unreserve()                  { r.reserved = -1 }

func (r *reader) Claim(at sem.Value, _ int) sem.Value {
	if r.cell(r.value(at)) != r.reserved {
		r.unfit("follows no load-exclusive of its address")
	}
	r.Unreserve()
	return r.name(value{kind: claim, of: int32(r.first)})
}

// If takes a store-exclusive to succeed. A run in which it fails drops it.
func (r *reader) If(cond sem.Value, then, otherwise func()) {
	switch c := r.value(cond); {
	case c.kind != number && c.kind != claim:
		r.unfit("does what a value that was read decides")
	case c.isZero() && otherwise != nil:
		otherwise()
	case !c.isZero() && then != nil:
		then()
	}
}

func (r *reader) Choose() bool {
	r.unfit("may act in either of two ways")
	return false
}

func (r *reader) Pick(cond sem.Value) sem.Value {
	if r.value(cond).from != 0 {
		r.unfit("does what a value that was read decides")
	}
	return cond
}

func (r *reader) Control(v sem.Value) { r.branches = r.table.appendTo(r.branches, r.value(v).from) }

func (r *reader) Jump(cond, target sem.Value) {
	if !r.value(cond).isZero() && r.value(target).kind != nextStep {
		r.unfit("may go elsewhere than to the next instruction")
	}
}

func (r *reader) Return(sem.Value) {
	if r.step != len(r.code)-1 {
		r.unfit("may go elsewhere than to the next instruction")
	}
}

func (r *reader) Fence(name string) {
	if name == "ISB" {
		r.add(trace.Op{Kind: trace.ISB})
	} else if orders := ordersOf(name); orders != 0 {
		r.add(trace.Op{Kind: trace.Fence, Orders: orders})
	}
}

// ordersOf returns what a barrier keeps in order, by its name in memory models.
func ordersOf(name string) (orders trace.Orders) {
	family, option, _ := strings.Cut(name, ".")
	switch isArm := family == "DMB" || family == "DSB"; {
	case name == "LFENCE" || isArm && strings.HasSuffix(option, "LD"):
		return trace.DMBLD
	case family == "DSB" && strings.HasSuffix(option, "ST"):
		return trace.WriteRead | trace.WriteWrite
	case name == "SFENCE" || isArm && strings.HasSuffix(option, "ST"):
		return trace.DMBST
	case name == "MFENCE" || isArm:
		return trace.Full
	case name == "Fence.tso":
		return trace.FenceTSO
	}
	before, after, _ := strings.Cut(option, ".")
	for i, pair := range [...]trace.Orders{trace.ReadRead, trace.ReadWrite, trace.WriteRead, trace.WriteWrite} {
		if strings.IndexByte(before, "rw"[i/2]) >= 0 && strings.IndexByte(after, "rw"[i%2]) >= 0 {
			orders |= pair
		}
	}
	return orders
}
