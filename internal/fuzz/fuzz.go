// Package fuzz runs random programs on two cores in lock-step, and shrinks the
// first on which they differ.
package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/concord-verify/concord/internal/fuzz/gen"
	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/fuzz/vet"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/lockstep"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
	"github.com/concord-verify/concord/internal/shard"
)

// Options says what to compare, and on what programs.
type Options struct {
	lockstep.Setup           // its cores and Hart
	Board          string    // a built-in name or a file; empty for virt
	Shape          gen.Shape // a field that is 0 is chosen to suit the cores
	Workers        int       // 0 for one on each CPU
	// JIT runs a built-in device by its JIT, and compares it with the built-in reference at checkpoints.
	JIT bool
	// Avoid names instructions and extensions to leave out, and Allow hazards to run into.
	Avoid, Allow []string
}

// A Budget says which programs to run. Program number i has the seed Seed+i.
type Budget struct {
	Seed     uint64
	Programs uint64        // 0 for no limit
	Time     time.Duration // after which no program begins; 0 for no limit
	Shard    shard.Shard   // which of the programs to run here
}

// A Campaign is a pair of open cores for each worker.
type Campaign struct {
	Options
	Target *prog.Target
	// Compares says what the cores show.
	Compares *lockstep.Coverage

	ctx     context.Context
	layout  *board.Map
	workers []*worker
}

// Open prepares the first pair of cores. All end with the context, or with Close.
func Open(ctx context.Context, options Options) (c *Campaign, err error) {
	c = &Campaign{Options: options, ctx: ctx}
	for _, name := range c.Allow {
		if !slices.ContainsFunc(vet.Hazards(), func(h *vet.Hazard) bool { return h.Name == name }) {
			return nil, fmt.Errorf("-allow: unknown hazard %q; there are %s", name, strings.Join(hazardNames(), ", "))
		}
	}
	if c.layout, err = board.ReadMap(cmp.Or(c.Board, "virt")); err != nil {
		return nil, err
	}
	c.NewBoard, c.Hasty = c.newBoard, true
	session, err := lockstep.Open(ctx, c.Setup)
	if err != nil {
		return nil, err
	}
	if c.twoPeers() && c.Hart.ISA.XLEN == 0 { // the first to start may have an extension that the other lacks
		session.Close()
		c.Hart.ISA = session.Coverage.ISA
		if session, err = lockstep.Open(ctx, c.Setup); err != nil {
			return nil, err
		}
	}
	c.Compares, c.workers = &session.Coverage, []*worker{{Campaign: c, session: session}}
	if err := c.aim(session); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Campaign) twoPeers() bool {
	return c.DUT.Kind != lockstep.Builtin && c.REF.Kind != lockstep.Builtin
}

func hazardNames() (names []string) {
	for _, h := range vet.Hazards() {
		names = append(names, h.Name)
	}
	return names
}

func (c *Campaign) newBoard(config rv.Config) (*board.Board, error) {
	if config.ISA.XLEN == 0 {
		config.ISA = riscv.Everything(cmp.Or(c.DUT.ISA.XLEN, c.REF.ISA.XLEN, 64))
	}
	if config.Modes == "" {
		config.Choices = rv.DefaultChoices()
	}
	return board.Empty(c.layout, config)
}

// aim settles the target and the size of programs, from what the cores have said of themselves.
func (c *Campaign) aim(session *lockstep.Session) (err error) {
	if !session.Repeats() {
		return errors.New("a log or a stream holds one run; fuzz needs cores that it can start again with each program")
	}
	peers := peersOf(c.DUT.Kind, c.Compares.DUT) | peersOf(c.REF.Kind, c.Compares.REF)
	if c.JIT && peers != 0 {
		return errors.New("-jit compares the built-in core with itself, so it needs builtin on both sides")
	}
	if c.JIT {
		shown := lockstep.NextPC | lockstep.Registers | lockstep.Floats | lockstep.NextMode | lockstep.CSRs | lockstep.Memory
		c.Compares.DUT, c.Compares.REF, c.Compares.Every = "builtin, by its JIT", "builtin, step by step", longestInterval/2
		c.Compares.Always, c.Compares.Sometimes, c.Compares.Never = 0, shown, 0
	}
	if c.Target, err = prog.NewTarget(session.Config(), c.layout, peers); err != nil {
		return err
	}
	c.Target.TwoPeers = c.twoPeers()
	if first := c.workers[0]; peers&prog.Stranger != 0 && c.Target.Traps {
		if err := first.prepare(); err != nil {
			return err
		}
		if err := (survey{first}).run(); err != nil {
			return err
		}
	}
	for _, name := range c.Avoid {
		if err := c.Target.Avoid(name); err != nil {
			return fmt.Errorf("-avoid: %w", err)
		}
	}
	// A built-in core takes far longer to decode a new word than to run it again.
	turns := 4
	if c.JIT {
		turns = gen.MostTurns
	} else if peers == 0 {
		turns = 48
	}
	c.Shape = gen.Shape{Pieces: cmp.Or(c.Shape.Pieces, 1000), Turns: cmp.Or(c.Shape.Turns, turns)}
	if c.Workers = cmp.Or(c.Workers, runtime.GOMAXPROCS(0)); c.DUT.Kind.Name == "gdb" || c.REF.Kind.Name == "gdb" {
		c.Workers = 1 // there is one core at the address
	}
	return nil
}

// peersOf tells a core by its kind and its title, such as "QEMU 7.2.22".
func peersOf(kind *lockstep.Kind, title string) prog.Peers {
	switch kind.Name {
	case lockstep.Builtin.Name:
		return 0
	case "spike":
		return prog.Spike
	case "qemu":
		var major int
		if _, err := fmt.Sscanf(title, "QEMU %d", &major); err == nil && major >= 10 {
			return prog.NewQEMU
		} else if major == 7 {
			return prog.OldQEMU
		}
		return prog.QEMU // it may have the deviations of either
	}
	return prog.Stranger
}

// Close ends all cores.
func (c *Campaign) Close() {
	for _, w := range c.workers {
		if w.session != nil {
			w.session.Close()
		}
	}
}

// A Result is what a campaign has done.
type Result struct {
	Programs uint64 // on which the cores agreed
	Compared uint64
	Coverage vet.Coverage // of those programs
	Adopted  lockstep.Counts
	// Avoided counts the lines that each hazard has cost, by its name.
	Avoided map[string]uint64
	// Finding is the failing program with the lowest seed, or nil.
	Finding *Finding
}

// Run goes on until the budget is spent or a program fails. With an error, the result says how far it came.
func (c *Campaign) Run(b Budget) (*Result, error) {
	var (
		start   = time.Now()
		result  = &Result{Coverage: vet.NewCoverage(c.Target), Avoided: map[string]uint64{}}
		next    atomic.Uint64
		stopped atomic.Bool
		guard   sync.Mutex
		group   errgroup.Group
	)
	for len(c.workers) < c.Workers && (b.Programs == 0 || uint64(len(c.workers)) < b.Shard.Share(b.Programs)) {
		c.workers = append(c.workers, &worker{Campaign: c})
	}
	for _, w := range c.workers {
		group.Go(func() (err error) {
			defer func() { stopped.CompareAndSwap(false, err != nil) }()
			if err := w.prepare(); err != nil {
				return err
			}
			for !stopped.Load() && c.ctx.Err() == nil {
				begun := next.Add(1) - 1
				i := b.Shard.Item(begun)
				if b.Programs != 0 && i >= b.Programs || begun > 0 && b.Time != 0 && time.Since(start) > b.Time {
					break
				}
				t, err := w.try(b.Seed + i)
				if err != nil {
					return err
				}
				guard.Lock()
				result.add(t, b.Seed)
				stopped.CompareAndSwap(false, result.Finding != nil)
				guard.Unlock()
			}
			return nil
		})
	}
	err := group.Wait()
	return result, cmp.Or(c.ctx.Err(), err)
}

func (r *Result) add(t *trial, firstSeed uint64) {
	r.Compared += t.Compared
	for rule, n := range t.Adopted {
		r.Adopted[rule] += n
	}
	for _, h := range t.avoided {
		r.Avoided[h.Name]++
	}
	if t.Mismatch == nil && t.Trouble == nil {
		r.Programs++
		r.Coverage.Add(&t.Rehearsal.Coverage)
	} else if r.Finding == nil || t.precedes(r.Finding, firstSeed) {
		r.Finding = &t.Finding
	}
}
