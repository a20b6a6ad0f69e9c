package script

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// ModelFor returns the model of an architecture.
func ModelFor(arch litmus.Arch) trace.Model {
	switch arch {
	case litmus.AArch64:
		return trace.Armv8
	case litmus.RISCV:
		return trace.RVWMO
	}
	return trace.TSO
}

// A Checker judges the runs of recordings. It is not safe for concurrent use.
type Checker struct {
	checker *trace.Checker
	trace   trace.Trace
	seed    maphash.Seed
	seen    map[uint64]int // by a hash of a run, the first that had it
}

// NewChecker returns a checker.
func NewChecker(model trace.Model) *Checker {
	return &Checker{checker: trace.NewChecker(trace.Options{Model: model}), seed: maphash.MakeSeed(), seen: map[uint64]int{}}
}

// Check returns the first run that the model forbids, explained, or nil if it
// allows all. An error means that some run has no verdict. It does not look
// at the recording's Fault.
func (c *Checker) Check(ctx context.Context, s *Script, r *Recording) (*Violation, error) {
	runs, err := c.Forbidden(ctx, s, r, 1)
	if len(runs) == 0 {
		return nil, err
	}
	return c.Explain(ctx, s, r, runs[0])
}

// Forbidden returns the first runs that the model forbids, up to the most. It
// is much faster than to explain them.
func (c *Checker) Forbidden(ctx context.Context, s *Script, r *Recording, most int) (runs []int, err error) {
	if len(r.Values) < r.Runs*len(s.Slots) || r.Replaced != nil && len(r.Replaced) < r.Runs*len(s.Trace.Ops) {
		return nil, fmt.Errorf("the device has recorded too few values for %d runs", r.Runs)
	}
	clear(c.seen)
	for run := 0; run < r.Runs && len(runs) < most; run++ {
		var isForbidden bool
		if twin := c.twin(s, r, run); twin < run {
			_, isForbidden = slices.BinarySearch(runs, twin)
		} else if isForbidden, err = c.judge(ctx, s, r, run); err != nil {
			return runs, err
		}
		if isForbidden {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// twin returns an earlier run that is just like this one, or else this one.
func (c *Checker) twin(s *Script, r *Recording, run int) int {
	values, replaced := s.Values(r, run), s.replaced(r, run)
	hash := c.hash(values) + 3*c.hash(replaced)
	earlier, known := c.seen[hash]
	if known && slices.Equal(values, s.Values(r, earlier)) && slices.Equal(replaced, s.replaced(r, earlier)) {
		return earlier
	}
	c.seen[hash] = run
	return run
}

func (c *Checker) hash(words []uint32) uint64 {
	return maphash.Bytes(c.seed, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words)))
}

// judge reports whether a run is forbidden.
func (c *Checker) judge(ctx context.Context, s *Script, r *Recording, run int) (bool, error) {
	s.Fill(&c.trace, r, run)
	if c.checker.Model <= trace.PSO {
		c.trace.Deps = c.trace.Deps[:0] // nothing passes a load anyway
	}
	verdict, err := c.checker.Check(ctx, &c.trace)
	if err != nil && !errors.Is(err, trace.ErrNeverStored) {
		return false, fmt.Errorf("run %d has no verdict: %w", run+1, err)
	}
	return verdict != trace.Allowed, nil
}

// Explain says why a run is forbidden.
func (c *Checker) Explain(ctx context.Context, s *Script, r *Recording, run int) (*Violation, error) {
	v := &Violation{Script: s, Model: c.checker.Model, Run: run, Values: slices.Clone(s.Values(r, run)), Trace: new(trace.Trace)}
	s.Fill(v.Trace, r, run)
	v.findOrigins()
	_, err := c.checker.Check(ctx, v.Trace)
	if fault, ok := errors.AsType[*trace.Error](err); ok && errors.Is(err, trace.ErrNeverStored) {
		v.Rule, v.Reader = NeverStored, fault.Line-1
		return v, nil
	}
	if err == nil {
		v.Explanation, err = c.checker.Explain(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("run %d cannot be explained: %w", run+1, err)
	}
	v.Rule = c.ruleOf(ctx, v.Trace, v.Explanation)
	return v, nil
}
