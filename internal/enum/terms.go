package enum

import "github.com/concord-verify/concord/internal/sem"

// A handle is the tracer's sem.Value, unpacked.
type handle struct {
	term termID
	from inputs
	late bool // it comes from memory or from a choice, even if its term is constant
}

func (h handle) pack() sem.Value {
	v := sem.Value(h.term)<<33 | sem.Value(h.from)
	if h.late {
		v |= 1 << 32
	}
	return v
}

func unpack(v sem.Value) handle { return handle{termID(v >> 33), inputs(v), v>>32&1 != 0} }

func (t *tracer) add(x term) termID {
	t.terms = append(t.terms, x)
	return termID(len(t.terms) - 1)
}

func (t *tracer) constant(d datum) termID {
	if d == number(0) {
		return 0
	}
	return t.add(term{value: d})
}

func (t *tracer) known(id termID) (datum, bool) {
	return t.terms[id].value, t.terms[id].kind == constant
}

// Const implements sem.Machine.
func (t *tracer) Const(n int64) sem.Value { return handle{term: t.constant(number(n))}.pack() }

// Apply implements sem.Machine.
func (t *tracer) Apply(op sem.Op, a, b sem.Value) sem.Value {
	x, y := unpack(a), unpack(b)
	return handle{t.simplify(op, x.term, y.term), x.from | y.from, x.late || y.late}.pack()
}

// simplify returns a term for an operation. It sees through the idioms by
// which tests make a dependency that leaves an address as it was.
func (t *tracer) simplify(op sem.Op, a, b termID) termID {
	x, knowsX := t.known(a)
	y, knowsY := t.known(b)
	switch {
	case op == sem.First:
		return a
	case op == sem.Second:
		return b
	case knowsX && knowsY:
		if result := apply(op, x, y); result != x {
			return t.constant(result)
		}
		return a
	case knowsX && commutes(op):
		return t.simplify(op, b, a)
	case knowsY && absorbs(op, y), cancels(op) && t.same(a, b, 4):
		return 0
	case knowsY && isNeutral(op, y), op == sem.ZeroExtend && t.width(a) <= y.n,
		op == sem.And && y == number(1) && knowsY && t.terms[a].kind == applied && t.terms[a].op == sem.Equal:
		return a
	case op == sem.Equal && t.same(a, b, 4):
		return t.constant(number(1))
	}
	return t.add(term{kind: applied, op: op, a: a, b: b})
}

// same reports whether two terms can be seen to be equal within some depth.
func (t *tracer) same(a, b termID, depth int) bool {
	x, y := &t.terms[a], &t.terms[b]
	if *x == *y || depth == 0 || x.kind != applied || y.kind != applied || x.op != y.op {
		return *x == *y
	}
	return t.same(x.a, y.a, depth-1) && t.same(x.b, y.b, depth-1) ||
		x.op == sem.Equal && t.same(x.a, y.b, depth-1) && t.same(x.b, y.a, depth-1)
}

// width returns a number of bytes above which a term is zero.
func (t *tracer) width(id termID) int64 {
	switch x := &t.terms[id]; {
	case x.kind == loaded:
		return int64(t.events[x.a].size)
	case x.kind == applied && x.op == sem.ZeroExtend:
		return t.terms[x.b].value.n
	}
	return 8
}

// base returns the symbol that a term is an offset from, or 0 if none shows.
func (t *tracer) base(id termID, depth int) symbol {
	x := &t.terms[id]
	if x.kind == applied && depth > 0 && (x.op == sem.Add || x.op == sem.ZeroExtend) {
		return max(t.base(x.a, depth-1), t.base(x.b, depth-1))
	}
	return x.value.symbol
}

// assume records that the path needs a term to be 1, or to be 0.
func (t *tracer) assume(id termID, want bool) {
	t.constraints = append(t.constraints, constraint{id, want})
}

// implied returns the value of a term, if the latest constraints settle it
// within some depth. So the branch after a compare-and-swap adds no paths.
func (t *tracer) implied(id termID, depth int) (datum, bool) {
	x := &t.terms[id]
	if x.kind != applied {
		return t.known(id)
	}
	const latest = 8
	for _, c := range t.constraints[max(0, len(t.constraints)-latest):] {
		if t.same(c.term, id, 4) {
			return boolean(c.want), true
		}
	}
	if depth == 0 {
		return datum{}, false
	}
	a, knowsA := t.implied(x.a, depth-1)
	b, knowsB := t.implied(x.b, depth-1)
	return apply(x.op, a, b), knowsA && knowsB
}

// decide returns the truth of a term, trying both if it is not known.
func (t *tracer) decide(id termID) bool {
	if d, ok := t.implied(id, 2); ok && d != undefined {
		return d != number(0)
	}
	want := t.Choose()
	t.assume(id, want)
	return want
}

// resolve returns the value of a term, trying each candidate if it is not
// known. One more path stands for all other values, and gets false.
func (t *tracer) resolve(id termID, candidates func() []datum) (datum, bool) {
	if d, ok := t.known(id); ok || t.stopped {
		return d, ok
	}
	if t.made == len(t.choices) { // they may be many, so replays do not list them again
		values := candidates()
		t.choices = append(t.choices, choice{of: len(values) + 1, values: values})
	}
	all, original := t.choices[t.made].values, t.add(t.terms[id])
	equals := func(d datum) termID { return t.simplify(sem.Equal, original, t.constant(d)) }
	i := t.choose(len(all) + 1)
	if i == len(all) {
		for _, d := range all {
			t.assume(equals(d), false)
		}
		return datum{}, false
	}
	// The constraint keeps a copy of the term, whose other users now know its value.
	t.assume(equals(all[i]), true)
	t.terms[id] = term{value: all[i]}
	return all[i], true
}
