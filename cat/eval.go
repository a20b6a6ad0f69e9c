package cat

import (
	"context"
	"slices"
	"strings"
)

// Limits on evaluation. They stop recursion that has no end.
const (
	maxCallDepth = 50_000
	maxSteps     = 1_000_000 // when compiling; a run on an execution has its context
)

// A scope is a list of names, innermost first. A value is computed when it is
// first used, so a definition that goes unused may hold unknown names.
type scope struct {
	name    string
	value   value
	compute func() value
	outer   *scope
}

func (s *scope) with(name string, v value) *scope { return &scope{name: name, value: v, outer: s} }

func (s *scope) lazily(name string, compute func() value) *scope {
	return &scope{name: name, compute: compute, outer: s}
}

func (e *evaluator) lookup(s *scope, at position, name string) value {
	for passed := 1; s != nil; s, passed = s.outer, passed+1 {
		if passed%64 == 0 {
			e.step(at)
		}
		if s.name != name {
			continue
		}
		if s.value == nil {
			s.value = s.compute()
		}
		return s.value
	}
	at.failf("unknown name %s", name)
	return nil
}

// match binds the names of a pattern to a value or its parts.
func (s *scope) match(at position, names pattern, v value) *scope {
	if len(names) == 1 {
		return s.with(names[0], v)
	}
	for i, part := range partsOf(at, "this pattern", v, len(names)) {
		s = s.with(names[i], part)
	}
	return s
}

func partsOf(at position, user string, v value, count int) tuple {
	parts := as[tuple](at, user, v)
	if len(parts) != count {
		at.failf("%s needs %d values, not %d", user, count, len(parts))
	}
	return parts
}

// An evaluator works out the expressions of a model. With an execution it
// computes them. With none it builds nodes, and is stuck where it cannot.
type evaluator struct {
	builder
	ctx          context.Context
	program      *Program
	execution    Execution
	primitives   map[string]*node
	depth, steps int
	fixpoints    int // that are being built
}

// aborted is the panic of an evaluation that may not go on, which try cannot catch.
type aborted struct{ error }

func (e *evaluator) step(at position) {
	e.steps++
	switch {
	case e.depth > maxCallDepth || e.execution == nil && e.steps > maxSteps:
		panic(aborted{catch[*Error](func() { at.failf("evaluation does not end, or is larger than the limit") })})
	case e.steps%1024 == 0 && e.ctx.Err() != nil:
		panic(aborted{e.ctx.Err()})
	}
}

// attempt runs f, and reports whether it ended without a panic of type E.
func attempt[E error](e *evaluator, f func()) bool {
	depth, fixpoints := e.depth, e.fixpoints
	err := catch[E](f)
	e.depth, e.fixpoints = depth, fixpoints
	return err == nil
}

func (e *evaluator) eval(x *expr, s *scope) value {
	e.step(x.position)
	e.depth++
	v := e.evalKind(x, s)
	e.depth--
	return v
}

func (e *evaluator) evalKind(x *expr, s *scope) (v value) {
	switch x.kind {
	case nameExpr:
		return e.lookup(s, x.position, x.text)
	case tagExpr:
		return tag(x.text)
	case emptyExpr:
		return nothing{}
	case universeExpr:
		return everything{}
	case setExpr:
		return e.gather(x.position, e.evalAll(x.args, s))
	case tupleExpr:
		return tuple(e.evalAll(x.args, s))
	case funExpr:
		return &closure{x, s}
	case callExpr:
		return e.call(x.position, e.eval(x.args[0], s), e.eval(x.args[1], s))
	case letExpr:
		return e.eval(x.args[0], e.define(x.group, s))
	case tryExpr:
		if attempt[*Error](e, func() { v = e.eval(x.args[0], s) }) {
			return v
		}
		return e.eval(x.args[1], s)
	case ifExpr:
		if e.holds(x.args[0], s) {
			return e.eval(x.args[1], s)
		}
		return e.eval(x.args[2], s)
	case matchTagExpr:
		return e.eval(x.args[1+e.clause(x.args[0], x.tags, s)], s)
	case matchSetExpr:
		return e.matchSet(x, s)
	}
	if len(x.args) == 1 {
		return e.unary(x, e.eval(x.args[0], s))
	}
	return e.binary(x, s)
}

func (e *evaluator) evalAll(exprs []*expr, s *scope) []value {
	values := make([]value, len(exprs))
	for i, x := range exprs {
		values[i] = e.eval(x, s)
	}
	return values
}

func (e *evaluator) call(at position, function, arg value) value {
	if f, ok := function.(builtinFunction); ok {
		return f(e, at, arg)
	}
	f := as[*closure](at, "a call", function)
	if pair, ok := arg.(tuple); ok && len(pair) == 2 && e.execution == nil && e.ordersByLocation(f) {
		return orders{e.node(at, f.text, pair[0], false), e.node(at, f.text, pair[1], true)}
	}
	return e.enter(at, f, arg)
}

func (e *evaluator) enter(at position, f *closure, arg value) value {
	return e.eval(f.args[0], f.scope.match(at, f.pattern, arg))
}

func (e *evaluator) unary(x *expr, v value) value {
	at, user := x.position, "`"+x.text+"`"
	switch x.text {
	case "[]":
		return e.identity(e.node(at, user, v, false))
	case "~":
		return e.combine(at, `\`, everything{}, v)
	case "^-1":
		if from, to, ok := asPair(v); ok {
			return tuple{to, from}
		}
		return e.inverse(e.node(at, user, v, true))
	case "+":
		return e.closure(e.node(at, user, v, true))
	case "*":
		return e.optional(e.closure(e.node(at, user, v, true)))
	}
	return e.optional(e.node(at, user, v, true))
}

func (e *evaluator) binary(x *expr, s *scope) value {
	at, left := x.position, e.eval(x.args[0], s)
	if x.text == ";" && isEmpty(left) {
		return emptyRelation // models count on the rest not being looked at
	}
	right := e.eval(x.args[1], s)
	switch x.text {
	case ";":
		return e.sequence(e.node(at, "`;`", left, true), e.node(at, "`;`", right, true))
	case "*":
		return e.product(e.node(at, "`*`", left, false), e.node(at, "`*`", right, false))
	case "++":
		members := e.members(at, "`++`", right)
		if i, found := e.search(at, members, left); !found {
			return e.setOf(at, slices.Insert(slices.Clip(members), i, left))
		}
		return right
	}
	return e.combine(at, x.text, left, right)
}

// combine applies |, & or \ to sets of any kind.
func (e *evaluator) combine(at position, operator string, left, right value) value {
	user := "`" + operator + "`"
	if _, none := right.(nothing); none && operator != "&" && certainty(left) < 2 {
		return left
	}
	if x, y, ok := e.nodes(at, user, left, right); ok {
		switch operator {
		case "|":
			return e.union(x, y)
		case "&":
			return e.intersection(x, y)
		}
		return e.difference(x, y)
	}
	first, second := e.members(at, user, left), e.members(at, user, right)
	if operator == "|" {
		return e.gather(at, slices.Concat(first, second))
	}
	return e.setOf(at, slices.DeleteFunc(slices.Clone(first), func(v value) bool {
		_, found := e.search(at, second, v)
		return found != (operator == "&")
	}))
}

// holds works out the condition of an if.
func (e *evaluator) holds(x *expr, s *scope) bool {
	if x.kind == variantExpr {
		return slices.ContainsFunc(e.program.options.Variants, func(v string) bool { return strings.EqualFold(v, x.text) })
	}
	switch x.text {
	case "not":
		return !e.holds(x.args[0], s)
	case "&&", "||":
		e.step(x.position)
		e.depth++
		defer func() { e.depth-- }()
		if first := e.holds(x.args[0], s); first == (x.text == "||") {
			return first
		}
		return e.holds(x.args[1], s)
	}
	at, left, right := x.position, e.eval(x.args[0], s), e.eval(x.args[1], s)
	switch x.text {
	case "=":
		return e.compare(at, left, right) == 0
	case "subset":
		return len(e.members(at, "subset", e.combine(at, `\`, left, right))) == 0
	}
	_, found := e.search(at, e.members(at, "in", right), left)
	return found
}

// clause returns the index of the first of tags that matches a subject.
func (e *evaluator) clause(subject *expr, tags []string, s *scope) int {
	t := string(as[tag](subject.position, "match", e.eval(subject, s)))
	i := slices.IndexFunc(tags, func(other string) bool { return other == t || other == wildcard })
	if i < 0 {
		subject.failf("no clause matches '%s", t)
	}
	return i
}

func (e *evaluator) matchSet(x *expr, s *scope) value {
	at := x.position
	members := e.members(at, "match", e.eval(x.args[0], s))
	if len(members) == 0 {
		return e.eval(x.args[1], s)
	}
	parts := tuple{members[0], e.setOf(at, members[1:])}
	if middle := len(members) / 2; len(x.pattern) == 3 {
		parts = tuple{e.setOf(at, members[:middle]), members[middle], e.setOf(at, members[middle+1:])}
	}
	return e.eval(x.args[2], s.match(at, x.pattern, parts))
}
