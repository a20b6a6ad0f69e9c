package cat

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/concord-verify/concord/internal/rel"
)

// Choices is a set of the things that differ between the executions of the
// same events.
type Choices uint8

// The choices.
const (
	ReadsFrom Choices = 1 << iota
	Coherence
	allChoices = ReadsFrom | Coherence
)

// A Primitive is a set or a relation that executions provide.
type Primitive struct {
	Name     string
	Relation bool
	Varies   Choices
	Empty    bool // in every execution
}

// The names of primitives that models reach only through other means.
const (
	// CoherenceOrder is the order that `with co from generate_cos(...)` binds.
	CoherenceOrder = "(co)"
	// DifferentValues relates accesses whose values differ.
	DifferentValues = "(different values)"
)

// A Vocabulary is what the executions of one kind of test provide.
type Vocabulary struct {
	Primitives []Primitive
	// Prelude defines further names, in cat.
	Prelude string
	// Pieces names the relation between the pieces of one access, if accesses
	// are split. In a model that never uses it, each cycle check that spans
	// locations treats the pieces of an access as one event.
	Pieces string
}

// An Execution is a set of events, numbered from 0, with its primitives.
type Execution interface {
	Events() int
	// Primitive returns the primitive at an index of the vocabulary. It may
	// build it in room, which is zeroed if the primitive varies with nothing.
	// While choices are open, it returns what every way to make them would
	// hold, or if upper is set, what any would.
	Primitive(index int, upper bool, room rel.Bits) rel.Bits
}

// Options change what a model means.
type Options struct {
	Variants []string // the names that `if "name"` finds true
	Skip     []string // checks and calls to leave out, by name
	SkipAll  bool     // no check rejects an execution
}

// Undefined is the flag of an execution that fails an undefined_unless check.
const Undefined = "*undef*"

// A Program is a compiled model. It is safe for concurrent use.
type Program struct {
	body       block
	vocabulary Vocabulary
	options    Options

	nodes     int
	rules     []check             // those that reject
	notes     []check             // the others
	coherence *statement          // the `with` that binds CoherenceOrder, if any
	partial   bool                // some statements need to be run on each execution
	joined    map[*statement]bool // the checks that join the pieces of an access; nil if none may
	checkers  sync.Pool
}

// A check is a statement with a node that is empty if its test passes.
type check struct {
	*statement
	breach *node
}

// Compile prepares the model for the executions of a vocabulary.
func (m *Model) Compile(vocabulary Vocabulary, options Options) (p *Program, err error) {
	err = guard(func() {
		p = &Program{vocabulary: vocabulary, options: options}
		p.body = slices.Concat(parse("the prelude", vocabulary.Prelude, nil).body, m.body)
		if e := p.compile(); vocabulary.Pieces != "" && !p.partial && !p.uses(e.primitive(position{}, vocabulary.Pieces)) {
			p.rules, p.notes, p.coherence, p.joined = nil, nil, nil, map[*statement]bool{}
			p.compile()
		}
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// guard turns the panics that end an evaluation into its error.
func guard(f func()) (err error) {
	if stop := catch[aborted](func() { err = catch[*Error](f) }); stop != nil {
		return stop.(aborted).error
	}
	return err
}

func (p *Program) compile() *evaluator {
	e := p.newEvaluator(context.Background(), nil)
	e.run(p.body, branch{scope: e.initialScope()}, func(branch) {})
	p.nodes = e.count + 1
	return e
}

func (p *Program) uses(primitive *node) bool {
	return slices.ContainsFunc(p.rules, func(c check) bool { return c.breach.uses(primitive) })
}

// ChoosesCoherence reports whether the model counts each coherence order as
// an execution. If not, executions differ only in their final writes.
func (p *Program) ChoosesCoherence() bool { return p.coherence != nil }

// Rules yields the compiled checks that can reject an execution, each by its
// name or else its place.
func (p *Program) Rules() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, rule := range p.rules {
			if !yield(rule.title()) {
				return
			}
		}
	}
}

func (p *Program) newEvaluator(ctx context.Context, x Execution) *evaluator {
	e := &evaluator{ctx: ctx, program: p, execution: x, primitives: map[string]*node{}}
	if e.shared = map[shape]*node{}; x == nil {
		e.all = e.fresh(shape{op: opAll})
	} else {
		e.space = rel.NewSpace(x.Events())
		e.all = constant(false, e.space.All(make(rel.Bits, e.space.Width)))
	}
	return e
}

func (e *evaluator) initialScope() *scope {
	s := builtins().lazily("id", func() value { return e.identity(e.all) })
	for _, primitive := range e.program.vocabulary.Primitives {
		s = s.lazily(primitive.Name, func() value { return e.primitive(position{}, primitive.Name) })
	}
	return s
}

func (e *evaluator) primitive(at position, name string) *node {
	if n := e.primitives[name]; n != nil {
		return n
	}
	all := e.program.vocabulary.Primitives
	index := slices.IndexFunc(all, func(p Primitive) bool { return p.Name == name })
	if index < 0 {
		at.failf("unknown name %s", name)
	}
	n := empty(all[index].Relation)
	if !all[index].Empty {
		n = e.fresh(shape{op: opPrimitive, relation: n.relation, index: index})
		if n.name, n.varies = name, all[index].Varies; e.execution != nil {
			n.known, n.varies = true, 0
			n.bits = slices.Clone(e.execution.Primitive(index, false, make(rel.Bits, n.size(e.space))))
		}
	}
	e.primitives[name] = n
	return n
}

// title returns the name of a check, or else its place.
func (s *statement) title() string {
	if s.name != "" {
		return s.name
	}
	return fmt.Sprintf("%s:%d", s.file, s.line)
}
