package judge

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// A Dossier says whether the runs of a test can be recorded and judged one by one.
type Dossier struct {
	// Unfit is nil if they can be recorded, and else says why not.
	Unfit error
	// Unsupported is nil if the trace checker has the model, or none is asked.
	Unsupported error
	// IsPlaced is set if the test has addresses or a scene, and HasScene if a scene.
	IsPlaced, HasScene bool
	// IsLong is set if the test is fit, and likely too much for the cat engine.
	IsLong bool

	judge  *Judge
	script *script.Script
	view   *script.View
	model  trace.Model
	runs   int // that its Runs= line gives
}

// Study returns the dossier of a test. The judge may be nil. An error is a
// [*litmus.Error] for bad metadata.
func Study(j *Judge, p *litmus.Program) (*Dossier, error) {
	scene, err := script.SceneOf(p.Test)
	if err != nil {
		return nil, err
	}
	_, hasAddresses := p.Test.Lookup("Addresses")
	d := &Dossier{judge: j, HasScene: !scene.IsZero(), IsPlaced: !scene.IsZero() || hasAddresses}
	if text, ok := p.Test.Lookup("Runs"); ok {
		if d.runs, err = strconv.Atoi(text); err != nil || d.runs < 1 || d.runs > math.MaxInt32 {
			return nil, &litmus.Error{File: p.Test.File, Err: fmt.Errorf("in Runs=, expected a number from 1 to %d, found %+.48q", math.MaxInt32, text)}
		}
	}
	if d.script, err = script.Of(p); err == nil {
		d.view, err = d.script.View()
	}
	if unfit, ok := errors.AsType[*script.UnfitError](err); ok {
		d.Unfit = unfit
		return d, nil
	} else if err != nil {
		return nil, err
	}

	// The cat engine says more, and without a scene the usual harness provokes
	// more. So a test with none gets the benefit of the doubt.
	accesses, bits := len(d.script.Steps), executionBits(&d.script.Trace)
	if d.HasScene {
		d.IsLong = accesses > 64 || bits > 16
	} else {
		d.IsLong = j != nil && (accesses > 256 || bits > 64)
	}
	if j != nil {
		d.model, d.Unsupported = j.traceModel(p.Test)
	}
	return d, nil
}

// executionBits returns about the logarithm of how many executions a cat model
// would be shown: the ways to merge each cell's stores, and to pick what is read.
func executionBits(t *trace.Trace) (bits float64) {
	stores, own := map[uint64]float64{}, map[[2]uint64]float64{}
	for _, op := range t.Ops {
		if key := [2]uint64{op.Addr, uint64(op.Thread)}; op.Kind == trace.Store || op.Kind == trace.Atomic {
			stores[op.Addr]++
			own[key]++
			bits += math.Log2(stores[op.Addr] / own[key])
		}
	}
	for _, op := range t.Ops {
		if op.Kind == trace.Load {
			bits += math.Log2(1 + stores[op.Addr] - own[[2]uint64{op.Addr, uint64(op.Thread)}])
		}
	}
	return bits
}

// traceModel returns the trace checker's model that means what the judge's does for a test.
func (j *Judge) traceModel(t *litmus.Test) (trace.Model, error) {
	name, own := j.model.Name(t.Arch), script.ModelFor(t.Arch)
	m, err := trace.ParseModel(name)
	switch {
	case j.hasVariants || len(t.Variants()) > 0:
		name = "a variant of " + name
	case name == "x86-TSO" && own == trace.TSO:
		return own, nil
	case err == nil && (m == own || m <= trace.PSO):
		return m, nil
	}
	what := name + "; the trace checker has sc, tso, pso and the architecture's own"
	return 0, &litmus.Error{File: t.File, Err: &litmus.UnsupportedError{Feature: "other models for long tests", What: what}}
}
