package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/fuzz/shrink"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// A worker has a pair of cores, and a stage to rehearse on.
type worker struct {
	*Campaign
	session    *lockstep.Session
	engines    *engines // with JIT, in place of the session
	stage      *vet.Stage
	interrupts [64]uint64 // that the leader took in the latest run
}

func (w *worker) prepare() (err error) {
	if w.session == nil {
		if w.session, err = lockstep.Open(w.ctx, w.Setup); err != nil {
			return err
		}
	}
	if w.Target.Peers != 0 {
		w.session.OnStep = func(_ *board.Board, c *rv.Commit) {
			if c.Trapped && c.Trap.Cause.IsInterrupt() {
				w.interrupts[c.Trap.Cause.Number()%64]++
			}
		}
	}
	if w.JIT {
		if w.engines, err = newEngines(w.ctx, w.Target, w.Hart.Fault); err != nil {
			return err
		}
	}
	w.stage, err = vet.NewStage(w.Target, w.Allow...)
	return err
}

// A Finding is a program on which the cores differ, or one of them broke down.
type Finding struct {
	Seed      uint64
	Program   *prog.Program
	Rehearsal *vet.Rehearsal
	// Exactly one of these is set.
	Mismatch *lockstep.Mismatch
	Trouble  error
	// Hazards holds those that the shrunk program was allowed to run into.
	Hazards []*vet.Hazard

	worker *worker
}

// precedes puts a mismatch before trouble, and then the earlier program first.
func (f *Finding) precedes(other *Finding, firstSeed uint64) bool {
	if (f.Mismatch == nil) != (other.Mismatch == nil) {
		return f.Mismatch != nil
	}
	return f.Seed-firstSeed < other.Seed-firstSeed
}

// A trial is the run of one program.
type trial struct {
	Finding
	Compared uint64
	Adopted  lockstep.Counts
	avoided  []*vet.Hazard
}

func (w *worker) try(seed uint64) (t *trial, err error) {
	const mostPerLine = 32 // instructions, with a handler's
	t = &trial{Finding: Finding{Seed: seed, worker: w}}
	p := gen.Generate(w.Target, w.Shape, seed)
	t.Program, t.Rehearsal, err = w.stage.Steer(p, uint64(mostPerLine*w.Shape.Turns*len(p.Lines)), func(h *vet.Hazard) { t.avoided = append(t.avoided, h) })
	if err != nil {
		return nil, fmt.Errorf("the program of seed %d: %w", seed, err)
	}
	clear(w.interrupts[:])
	result, err := w.compare(t.Rehearsal)
	if t.Compared, t.Adopted, t.Mismatch = result.Compared, result.Adopted, result.Mismatch; t.Mismatch == nil && w.ctx.Err() == nil {
		t.Trouble = err
	}
	if w.session.OnStep != nil {
		t.Rehearsal.Coverage.SetInterrupts(w.interrupts[:])
	}
	return t, w.ctx.Err()
}

// compare runs a program on both cores, for as long as its rehearsal took.
func (w *worker) compare(r *vet.Rehearsal) (lockstep.Result, error) {
	program := board.Segment{Range: board.Range{Base: w.Target.Base, Size: uint64(len(r.Image.Bytes))}, Data: r.Image.Bytes}
	if w.JIT {
		return w.engines.compare(program, r.Steps)
	}
	if w.session.Limit = r.Steps; w.Target.Peers != 0 { // with other interrupts, they may get there sooner
		program.Data = w.Target.Spinning(r.Image)
	}
	result, err := w.session.Run(program)
	if err == nil && result.Mismatch == nil && result.Stop == board.Stuck {
		err = fmt.Errorf("both cores are stuck in a trap after %d instructions, where concord's own hart is not; check -isa and -profile", result.Compared)
	}
	return result, err
}

// Shrink replaces the program of a mismatch with a small one. When its time is
// up, or the campaign's context ends, it keeps the smallest so far.
func (f *Finding) Shrink(most time.Duration) error {
	w, start := f.worker, time.Now()
	mismatches := map[*vet.Rehearsal]*lockstep.Mismatch{f.Rehearsal: f.Mismatch}
	f.Program, f.Rehearsal = shrink.Shrink(w.stage, f.Program, f.Rehearsal, f.Mismatch.Index+1, func(r *vet.Rehearsal) (uint64, bool, error) {
		if time.Since(start) > most || w.ctx.Err() != nil {
			return 0, false, context.DeadlineExceeded
		}
		result, _ := w.compare(r) // a core that breaks down has not shown the mismatch
		if mismatches[r] = result.Mismatch; result.Mismatch == nil {
			delete(mismatches, r)
			return 0, false, nil
		}
		return result.Mismatch.Index + 1, true, nil
	})
	if f.Mismatch = mismatches[f.Rehearsal]; f.Mismatch.Since < f.Mismatch.Index && time.Since(start) < most {
		w.session.Hasty = false // it is short enough now to look for the very instruction
		result, _ := w.compare(f.Rehearsal)
		f.Mismatch = cmp.Or(result.Mismatch, f.Mismatch)
	}

	strict, err := vet.NewStage(w.Target)
	if err != nil {
		return err
	}
	r, err := strict.Rehearse(f.Program, f.Rehearsal.Steps)
	if err != nil {
		return err
	}
	for _, o := range r.Offences {
		if o.Hazard != nil && !slices.Contains(f.Hazards, o.Hazard) {
			f.Hazards = append(f.Hazards, o.Hazard)
		}
	}
	return nil
}

// Save writes the program's source and image into a folder, and returns their paths.
func (f *Finding) Save(dir string) (source, image string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", "", err
	}
	stem := filepath.Join(dir, fmt.Sprint("seed-", f.Seed))
	source, image = stem+".s", stem+".bin"
	return source, image, errors.Join(os.WriteFile(source, []byte(f.Program.Source()), 0o666), os.WriteFile(image, f.Rehearsal.Image.Bytes, 0o666))
}
