// Package enum lists the executions of a litmus test that a model allows.
//
// It runs each thread symbolically to list its paths. For each way to take one
// path of each thread, it builds coherence orders from the front and picks a
// write for each read, and turns back as soon as the values or the model's
// rules show that no way to go on can be allowed.
package enum

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/concord-verify/concord/cat"
	"github.com/concord-verify/concord/internal/rel"
	"github.com/concord-verify/concord/internal/room"
	"github.com/concord-verify/concord/internal/textfile"
	"github.com/concord-verify/concord/litmus"
)

// A Search says which executions to list.
type Search struct {
	Program *litmus.Program
	// Compile returns the model, compiled for the [Vocabulary] of the test.
	Compile func(mixed bool) (*cat.Program, error)
	// Registers says whether the model sees register events.
	Registers bool
	// Causal says that the model keeps each location coherent, and each write
	// after the reads that decide whether and where it happens.
	Causal bool
	// Unroll is how often a thread may jump back to one place.
	Unroll int
	// ReserveAll lets a store-exclusive succeed whatever its address.
	ReserveAll bool
	// TearPairs lets an exclusive load read two doublewords apart, unless the
	// store that goes with it succeeds.
	TearPairs bool
	// AMOData keeps the operand of a RISC-V AMO from counting as an address too.
	AMOData bool
	// Goal, if not nil, is what the final state must satisfy.
	Goal *litmus.Check
	// Waived, if not nil, names the rules that need not hold. Paths that end
	// early are then passed over.
	Waived func(rule string) bool
}

// ErrStop is the error by which a visitor ends a search that has not failed.
var ErrStop = errors.New("the search was stopped")

// A searcher holds the memory that one search after another uses.
type searcher struct {
	Execution
	Search
	ctx     context.Context
	visit   func(*Execution) error
	numbers test
	tracer  tracer
	paths   [][]path // by thread
	models  [2]model // without and with mixed sizes
	tally   tally
	explorer
}

// A model is a compiled model as one search uses it.
type model struct {
	program *cat.Program
	checker *cat.Checker
	waived  []bool
}

var searchers = sync.Pool{New: func() any { return new(searcher) }}

// Run calls visit for each execution that passes the model's compiled rules.
// If some path goes round a loop more often than it may, executions can be
// missing, and cut is the jump at which it was given up.
func (search Search) Run(ctx context.Context, visit func(*Execution) error) (cut *litmus.Step, err error) {
	s := searchers.Get().(*searcher)
	defer s.close()
	return s.run(ctx, search, visit)
}

func (s *searcher) run(ctx context.Context, search Search, visit func(*Execution) error) (cut *litmus.Step, err error) {
	s.Search, s.ctx, s.visit, s.test = search, ctx, visit, &s.numbers
	s.primitives = primitives[search.Program.Test.Arch]()
	s.test.reset(search.Program)
	s.paths, s.threads = room.Of(s.paths, len(search.Program.Threads)), room.Of(s.threads, len(search.Program.Threads))
	if err = s.tracer.trace(ctx, s.paths, s.test, &s.Search); err != nil {
		return nil, err
	}
	if err = s.combine(0, nil, nil, &cut); err == ErrStop {
		err = nil
	}
	return cut, err
}

func (s *searcher) close() {
	for _, m := range s.models {
		if m.checker != nil {
			m.checker.Close()
		}
	}
	s.models = [2]model{}
	searchers.Put(s)
}

// combine tries each path for the threads from one on. Cut and fault are how
// the paths of the earlier threads end.
func (s *searcher) combine(thread int, cut *litmus.Step, fault error, reached **litmus.Step) error {
	switch {
	case cut != nil && *reached != nil, (cut != nil || fault != nil) && s.Waived != nil:
		return nil
	case thread < len(s.threads):
		for i := range s.paths[thread] {
			p := &s.paths[thread][i]
			s.threads[thread].path = p
			if err := s.combine(thread+1, cmp.Or(cut, p.cut), cmp.Or(fault, p.fault), reached); err != nil {
				return err
			}
		}
		return nil
	}
	if err := s.prepare(); err != nil {
		return err
	}
	switch {
	case cut != nil:
		// What the model says of part of an execution does not bind the whole.
		err := s.explore(aim{steps: 100_000, leaf: func(*Execution) error { return ErrStop }})
		if err == ErrStop {
			*reached, err = cut, nil
		}
		return err
	case fault != nil:
		return s.explore(aim{checked: true, leaf: func(x *Execution) error {
			if count, err := x.Count(s.ctx, func(string) {}); count == 0 {
				return err
			}
			return fault
		}})
	}
	return s.explore(aim{checked: true, goal: s.Goal, leaf: s.visit})
}

// prepare lays out the chosen paths and turns the model to them.
func (s *searcher) prepare() (err error) {
	if s.arrange(s.Registers); len(s.nodes) > rel.MaxEvents {
		return textfile.Errorf(s.Program.Test.File, 0, "an execution has %d events, more than the limit of %d", len(s.nodes), rel.MaxEvents)
	}
	m := &s.models[0]
	if s.mixed {
		m = &s.models[1]
	}
	if m.program == nil {
		if m.program, err = s.Compile(s.mixed); err != nil {
			return err
		}
		m.checker = m.program.NewChecker()
		for rule := range m.program.Rules() {
			if s.Waived != nil {
				m.waived = append(m.waived, s.Waived(rule))
			}
		}
	}
	s.program, s.checker, s.waived = m.program, m.checker, m.waived
	s.checker.Start(&s.Execution)
	s.start()
	return s.ctx.Err()
}

// Count returns how many times the model accepts the execution, which is once
// for most models, and calls raise for each flag.
func (x *Execution) Count(ctx context.Context, raise func(flag string)) (uint64, error) {
	return x.checker.Count(ctx, raise)
}

// Model returns the model that the execution was held against.
func (x *Execution) Model() *cat.Program { return x.program }

func (x *Execution) needsAddress(what string) error {
	return textfile.Errorf(x.test.Test.File, 0, "%s depends on where a variable or an instruction lies in memory", what)
}
