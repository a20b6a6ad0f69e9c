package cat

import (
	"maps"
	"slices"
)

// A branch is the state of one way through the statements of a model. Each
// `with` statement starts a branch for each member of its set.
type branch struct {
	scope    *scope
	coherent bool // the coherence order is bound
	flags    []string
	shown    map[string]func() value
	// failed, if not nil, hears of each check that rejects the branch, which
	// then goes on.
	failed   func(*evaluator, *statement, *node)
	rejected bool
}

// run carries out statements, and calls next for each branch that passes them.
func (e *evaluator) run(statements block, b branch, next func(branch)) {
	e.depth++
	defer func() { e.depth-- }()
	for i, s := range statements {
		e.step(s.position)
		rest := func(b branch) { e.run(statements[i+1:], b, next) }
		switch s.kind {
		case letStatement:
			b.scope = e.define(s.group, b.scope)
		case procedureStatement:
			p := &procedure{s, b.scope}
			if b.scope = b.scope.with(s.name, p); s.recursive {
				p.scope = b.scope
			}
		case showStatement, unshowStatement:
			b = e.show(s, b)
		case checkStatement:
			if !e.check(s, &b) {
				return
			}
		default:
			e.fork(s, b, rest)
			return
		}
	}
	next(b)
}

// resolves runs f and reports whether it could do without an execution.
func (e *evaluator) resolves(f func()) bool {
	ok := attempt[stuck](e, f)
	if !ok {
		e.program.partial = true
	}
	return ok
}

func (e *evaluator) skips(s *statement) bool {
	return s.name != "" && slices.Contains(e.program.options.Skip, s.name)
}

// fork carries out a statement that runs others.
func (e *evaluator) fork(s *statement, b branch, next func(branch)) {
	// local runs statements whose definitions end with them.
	local := func(body block, inner *scope, b branch, next func(branch)) {
		outer := b.scope
		b.scope = inner
		e.run(body, b, func(b branch) {
			b.scope = outer
			next(b)
		})
	}
	switch s.kind {
	case includeStatement:
		e.run(s.blocks[0], b, next)
	case ifStatement:
		if e.holds(s.value, b.scope) {
			e.run(s.blocks[0], b, next)
		} else {
			e.run(s.blocks[1], b, next)
		}
	case withStatement:
		e.choose(s, b, next)
	case matchStatement:
		var body block
		if e.resolves(func() { body = s.blocks[e.clause(s.value, s.tags, b.scope)] }) {
			e.run(body, b, next)
		}
	case callStatement:
		var body block
		inner := b.scope
		if !e.skips(s) {
			e.resolves(func() {
				p := as[*procedure](s.position, "call", e.eval(s.value.args[0], b.scope))
				inner, body = p.scope.match(s.position, p.pattern, e.eval(s.value.args[1], b.scope)), p.blocks[0]
			})
		}
		local(body, inner, b, next)
	case forallStatement:
		var members []value
		e.resolves(func() { members = e.members(s.position, "forall", e.eval(s.value, b.scope)) })
		var each func(members []value, b branch)
		each = func(members []value, b branch) {
			if len(members) == 0 {
				next(b)
				return
			}
			local(s.blocks[0], b.scope.with(s.name, members[0]), b, func(b branch) { each(members[1:], b) })
		}
		each(members, b)
	}
}

// choose carries out a `with`. The one that lists the coherence orders binds
// the order that the execution has, and checks that it is on the list.
func (e *evaluator) choose(s *statement, b branch, next func(branch)) {
	outer := b.scope
	var members []value
	if e.execution != nil && s == e.program.coherence && !b.coherent {
		b.coherent, members = true, []value{named(e.primitive(s.position, CoherenceOrder), s.name)}
	} else if !e.resolves(func() {
		set := e.eval(s.value, outer)
		if o, ok := set.(orders); ok && !b.coherent && o.set == e.primitive(s.position, "W") {
			b.coherent, set = true, collection{e.bindCoherence(s, o)}
		}
		if members = e.members(s.position, "with", set); e.execution == nil && len(members) != 1 {
			panic(errStuck)
		}
	}) {
		b.scope = outer.lazily(s.name, func() value { panic(errStuck) })
		next(b)
		return
	}
	for _, member := range members {
		b.scope = outer.with(s.name, member)
		next(b)
	}
}

// bindCoherence leaves the choice of co to the search, and adds the rule that
// it holds the pairs which all the listed orders do.
func (e *evaluator) bindCoherence(s *statement, o orders) *node {
	co := e.primitive(s.position, CoherenceOrder)
	against := e.union(e.identity(o.set), e.inverse(co))
	listed := &statement{position: s.position, name: s.name, rule: rule{test: Empty}}
	e.program.coherence, e.program.rules = s, append(e.program.rules, check{listed, e.intersection(o.base, against)})
	return co
}

func (e *evaluator) show(s *statement, b branch) branch {
	if b.shown == nil {
		return b
	}
	b.shown = maps.Clone(b.shown)
	if b.shown[s.name] = nil; s.kind == showStatement {
		b.shown[s.name] = func() value { return e.eval(s.value, b.scope) }
	}
	return b
}

// check reports whether a branch goes on after a check. With no execution it
// always does, and the check joins the program.
func (e *evaluator) check(s *statement, b *branch) bool {
	p := e.program
	var r *node
	if e.skips(s) || p.options.SkipAll && s.effect == rejects || !e.resolves(func() { r = e.subject(s, b.scope) }) {
		return true
	}
	switch c := (check{s, e.breach(s.test, r)}); {
	case c.breach.isEmpty() && !s.fires(true):
	case e.execution == nil && s.effect == rejects:
		p.rules = append(p.rules, c)
	case e.execution == nil:
		p.notes = append(p.notes, c)
	case !s.fires(c.breach.isEmpty()):
	case s.effect != rejects && b.rejected:
	case s.effect != rejects:
		b.flags = append(slices.Clip(b.flags), s.flag())
	case b.failed == nil:
		return false
	default:
		b.failed(e, s, r)
		b.rejected = true
	}
	return true
}

// subject returns what a check tests, with the pieces of each access joined
// where [Vocabulary.Pieces] asks for that.
func (e *evaluator) subject(s *statement, in *scope) *node {
	v := e.eval(s.value, in)
	if _, values := v.(collection); values && s.test == Empty {
		return e.everything(false)
	}
	n, isNode := v.(*node)
	r := e.node(s.position, string(s.test), v, s.test != Empty || isNode && n.relation)
	joined := e.program.joined
	if joined != nil && e.execution == nil {
		joined[s] = (s.test == Acyclic || s.test == Irreflexive && r.op == opClosure) && !withinLocation(r, map[*node]bool{})
	}
	if !joined[s] {
		return r
	}
	if r = e.sequence(r, e.primitive(s.position, e.program.vocabulary.Pieces)); s.test == Irreflexive {
		return e.closure(r)
	}
	return r
}

func unnamed(n *node) *node {
	for n.op == opNamed {
		n = n.a
	}
	return n
}

// withinLocation reports whether a relation can be seen to stay at one location.
func withinLocation(n *node, done map[*node]bool) (within bool) {
	if within, ok := done[n]; ok {
		return within
	}
	switch n.op {
	case opPrimitive:
		within = n.name == "loc" || n.name == "rf" || n.name == CoherenceOrder
	case opUnion, opSequence:
		within = withinLocation(n.a, done) && withinLocation(n.b, done)
	case opIntersection:
		within = withinLocation(n.a, done) || withinLocation(n.b, done)
	case opFrom:
		within = withinLocation(n.b, done)
	case opDifference, opTo, opInverse, opClosure:
		within = withinLocation(n.a, done)
	default:
		within = n.op == opIdentity || n.isEmpty()
	}
	done[n] = within
	return within
}

// fires reports whether a check has its effect, given whether its test passes.
func (r rule) fires(passes bool) bool { return (passes != r.negated) == (r.effect == flags) }

// flag returns the flag that a check raises. A failed assertion is an error.
func (s *statement) flag() string {
	switch s.effect {
	case asserts:
		s.failf("this assertion fails")
	case undefines:
		return Undefined
	}
	return s.name
}
