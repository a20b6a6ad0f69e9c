package trace

import (
	"context"
	"fmt"

	"github.com/concord-verify/concord/internal/schedule"
)

// A Verdict is what a model says of a trace.
type Verdict uint8

// The verdicts. Unknown is never a pass.
const (
	Unknown Verdict = iota
	Allowed
	Forbidden
)

// String returns UNKNOWN, OK or NO.
func (v Verdict) String() string { return [...]string{"UNKNOWN", "OK", "NO"}[v] }

// Options say how to judge traces.
type Options struct {
	Model Model
	// IgnoreTimes is Axe's -i.
	IgnoreTimes bool
	// GlobalClock is Axe's -g: all threads share a clock, which orders their
	// full fences under POW.
	GlobalClock bool
}

// A Checker checks one trace at a time. It keeps its memory, so that it stops
// allocating once it has seen traces as large. It is not safe for concurrent use.
type Checker struct {
	Options

	trace   *Trace
	verdict Verdict
	flaw    []Step // a cycle within one address, which needed no graph

	census
	memory
	program
	// graph has node i for operation i, or for its write if it is split.
	graph schedule.Solver
}

// NewChecker returns a checker.
func NewChecker(options Options) *Checker { return &Checker{Options: options} }

// Check reports whether the model allows a trace. The verdict is Unknown
// exactly if there is an error: an [*Error] for a fault in the trace, or else
// why the search stopped, such as the context's error.
func (c *Checker) Check(ctx context.Context, t *Trace) (verdict Verdict, err error) {
	c.trace, c.flaw = t, c.flaw[:0]
	allowed, err := c.check(ctx)
	switch {
	case err != nil:
		c.verdict = Unknown
	case allowed:
		c.verdict = Allowed
	default:
		c.verdict = Forbidden
	}
	return c.verdict, err
}

func (c *Checker) check(ctx context.Context) (allowed bool, err error) {
	if int(c.Model) >= len(modelNames) {
		return false, fmt.Errorf("there is no model %d", c.Model)
	}
	if err := c.validate(); err != nil {
		return false, err
	}
	if err := c.match(); err != nil {
		return false, err
	}
	if c.chain(); len(c.flaw) > 0 {
		return false, nil
	}
	c.placeValues()
	if c.placeOps(); len(c.flaw) > 0 {
		return false, nil
	}
	return c.graph.Solve(ctx)
}

// none is no operation, value or node.
const none = schedule.None

type node = schedule.Node

// A link is a kind of edge. An edge is labelled with its link and the
// operation that called for it.
type link uint32

const (
	ordered     link = iota // the thread keeps the source before the operation
	fenced                  // the operation is a fence after the source
	depends                 // the operation, or a later one, depends on the source
	ended                   // the source ended before the operation began
	readsFrom               // the source is the store that the operation saw
	outlived                // the source saw a value that the target ends
	overwritten             // the source is a value that the target ends
	observed                // the thread of the operation saw one value and then another
	guards                  // POW: the source is before the operation, whose value the target ends
	publishes               // POW: the target is a fence after the operation, which saw the source

	linkBits = 4
)

func (c *Checker) edge(from, to node, l link, op int32) {
	c.graph.Edge(from, to, schedule.Label(uint32(op)<<linkBits|uint32(l)))
}

func unpack(label schedule.Label) (l link, op int) {
	return link(label & (1<<linkBits - 1)), int(label >> linkBits)
}
