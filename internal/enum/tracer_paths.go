package enum

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/concord-verify/concord/internal/sem"
	"github.com/concord-verify/concord/internal/textfile"
)

// Limits on the paths of a test, which keep it within about 150 MB.
const (
	maxPathLength = 1 << 14 // events, and instructions
	maxTraced     = 1 << 19 // events and terms on all paths
)

// A tooManyWays is the thread whose paths pass a limit.
type tooManyWays int

func (thread tooManyWays) Error() string {
	return fmt.Sprintf("P%d has too many ways through its code; if it loops, try a lower -unroll", int(thread))
}

// trace fills in the paths of each thread. If they are many and the model is
// causal, it starts again and forwards the loads that have only one value.
func (t *tracer) trace(ctx context.Context, paths [][]path, test *test, options *Search) (err error) {
	t.test, t.options, t.zero, t.writers = test, options, sem.Reg(test.Test.Arch.Set().Registers().Zero), nil
	if !options.Causal {
		return t.traceOnce(ctx, paths, maxTraced)
	}
	err = t.traceOnce(ctx, paths, fewTraced)
	if _, again := errors.AsType[tooManyWays](err); again {
		for t.writers = slices.Repeat([]int{noWriter}, len(test.Memory)); again; {
			err, again = t.traceOnce(ctx, paths, maxTraced), false
			for thread := 0; thread < len(paths) && err == nil; thread++ {
				again = t.noteWriters(thread, paths[thread]) || again
			}
		}
	}
	return err
}

func (t *tracer) traceOnce(ctx context.Context, paths [][]path, limit int) (err error) {
	t.kept.events, t.kept.terms, t.kept.constraints = t.kept.events[:0], t.kept.terms[:0], t.kept.constraints[:0]
	for t.thread = 0; t.thread < len(paths) && err == nil; t.thread++ {
		paths[t.thread], err = t.appendPaths(ctx, paths[t.thread][:0], limit)
	}
	return err
}

// appendPaths adds the paths of the thread in hand.
func (t *tracer) appendPaths(ctx context.Context, paths []path, limit int) ([]path, error) {
	for t.choices = t.choices[:0]; ; t.choices[len(t.choices)-1].taken++ {
		t.run()
		p := t.path
		p.events, p.terms = keep(&t.kept.events, p.events), keep(&t.kept.terms, p.terms)
		p.constraints = keep(&t.kept.constraints, p.constraints)
		paths = append(paths, p)

		for n := len(t.choices); n > 0 && t.choices[n-1].taken == t.choices[n-1].of-1; n-- {
			t.choices = t.choices[:n-1]
		}
		switch {
		case len(t.choices) == 0:
			return paths, nil
		case len(t.kept.events)+len(t.kept.terms) > limit:
			return nil, &textfile.Error{File: t.test.Test.File, Err: tooManyWays(t.thread)}
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
	}
}

// keep copies items to the end of a store and returns the copy.
func keep[E any](store *[]E, items []E) []E {
	*store = append(*store, items...)
	return (*store)[len(*store)-len(items):]
}
