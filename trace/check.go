package trace

import (
	"context"
	"errors"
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

	piece   Trace // what it takes next: a piece of a file, or as a helper a part of a trace
	planned int   // how many operations there is room for
	ready   bool  // it has taken a whole trace, and not yet judged it
	verdict Verdict
	flaw    []Step // a cycle within one address, which needed no graph
	// helpers check parts of the trace, to explain or shrink it.
	helpers *[2]Checker

	entries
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
	c.reset()
	if err := c.takeLast(t); err != nil {
		return Unknown, err
	}
	return c.Judge(ctx)
}

// Judge is Check for the trace that [Checker.Read] has just taken. The options
// must not have changed since.
func (c *Checker) Judge(ctx context.Context) (verdict Verdict, err error) {
	if !c.ready {
		return Unknown, errors.New("no trace awaits a verdict")
	}
	c.ready = false
	switch allowed, err := c.allows(ctx); {
	case err != nil:
		return Unknown, err
	case allowed:
		c.verdict = Allowed
	default:
		c.verdict = Forbidden
	}
	return c.verdict, nil
}

func (c *Checker) allows(ctx context.Context) (bool, error) {
	if int(c.Model) >= len(modelNames) {
		return false, fmt.Errorf("there is no model %d", c.Model)
	}
	for _, stage := range [...]func(*Checker){(*Checker).chain, (*Checker).placeValues, (*Checker).placeOps} {
		if len(c.flaw) == 0 {
			stage(c)
		}
	}
	if len(c.flaw) > 0 {
		return false, nil
	}
	return c.graph.Solve(ctx)
}

// none is no operation, value or node.
const none = schedule.None

type node = schedule.Node

// A link is a kind of edge, and its label.
type link = schedule.Label

// The links. Their operation is the one that called for the edge.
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
)
