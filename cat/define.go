package cat

import "slices"

// define returns a scope with the names of a let.
func (e *evaluator) define(g *group, outer *scope) *scope {
	if g.recursive {
		return e.defineRecursive(g, outer)
	}
	s := outer
	for i, names := range g.names {
		x := g.values[i]
		if len(names) == 1 {
			s = s.lazily(names[0], func() value { return withName(e.eval(x, outer), names[0]) })
			continue
		}
		for j, name := range names {
			s = s.lazily(name, func() value { return partsOf(x.position, "this pattern", e.eval(x, outer), len(names))[j] })
		}
	}
	return s
}

func withName(v value, name string) value {
	if n, ok := v.(*node); ok {
		return named(n, name)
	}
	return v
}

// A recursion is the definitions of a let rec.
type recursion struct {
	*evaluator
	*group
	outer *scope
	data  []int // the definitions that are not functions
}

func (e *evaluator) defineRecursive(g *group, outer *scope) *scope {
	r := recursion{evaluator: e, group: g, outer: outer}
	for i, x := range g.values {
		if len(g.names[i]) != 1 {
			x.failf("a recursive definition needs a single name")
		}
		if x.kind != funExpr {
			r.data = append(r.data, i)
		}
	}
	var solution []value
	return r.scope(func(i int) value {
		if solution == nil {
			solution = r.solution()
		}
		return withName(solution[i], g.names[r.data[i]][0])
	})
}

// scope binds the functions to themselves, and the other names to what get says.
func (r recursion) scope(get func(i int) value) *scope {
	s := r.outer
	for i, x := range r.values {
		s = s.lazily(r.names[i][0], func() value {
			if x.kind == funExpr {
				return &closure{x, s}
			}
			return get(slices.Index(r.data, i))
		})
	}
	return s
}

// next returns the values of the definitions, given those of their names.
func (r recursion) next(current []value) []value {
	s := r.scope(func(i int) value { return current[i] })
	values := make([]value, len(r.data))
	for i, index := range r.data {
		values[i] = r.eval(r.values[index], s)
	}
	return values
}

// solution returns the least fixpoint.
func (r recursion) solution() (solution []value) {
	current := slices.Repeat([]value{nothing{}}, len(r.data))
	if attempt[stuck](r.evaluator, func() { solution = r.symbolic(r.samples(current)) }) {
		return solution
	}
	for at := r.values[0].position; ; {
		grown := false
		for i, v := range r.next(current) {
			v = r.combine(at, "|", current[i], v)
			grown = grown || r.compare(at, current[i], v) != 0
			current[i] = v
		}
		if !grown {
			return current
		}
	}
}

// samples takes enough rounds to tell sets from relations.
func (r recursion) samples(values []value) []value {
	for range r.data {
		if values = r.next(values); !slices.ContainsFunc(values, func(v value) bool { return certainty(v) == 0 }) {
			break
		}
	}
	return values
}

// symbolic finds the solution as a closure, or else leaves it to a checker.
func (r recursion) symbolic(samples []value) []value {
	if r.fixpoints == 64 {
		panic(errStuck)
	}
	fix, at := new(fixpoint), r.values[0].position
	var variables []value
	for _, v := range samples {
		n, isNode := v.(*node)
		if !isNode {
			panic(errStuck)
		}
		variable := r.fresh(shape{op: opVariable, relation: n.relation})
		variable.open = 1 << r.fixpoints
		fix.variables, variables = append(fix.variables, variable), append(variables, variable)
	}
	r.fixpoints++
	for i, body := range r.next(variables) {
		fix.bodies = append(fix.bodies, r.node(at, "let rec", body, fix.variables[i].relation))
	}
	r.fixpoints--

	if len(variables) == 1 {
		if n := r.asClosure(fix.variables[0], fix.bodies[0]); n != nil {
			return []value{n}
		}
	}
	if r.execution != nil || r.solve(fix) == nil {
		panic(errStuck)
	}
	for i, n := range fix.results {
		variables[i] = n
	}
	return variables
}
