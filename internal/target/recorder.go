package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/parallel"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
)

// moduleBytes is about the most code and log of a module that holds many
// trials. It spreads the cost of starting one, and still fits a cache.
const moduleBytes = 4 << 20

// About what a run costs in cycles beside its test, and more for each core,
// if its trial has only a few.
const runOverhead, coreOverhead = 500, 125

// A recorder is the script.Device of a platform.
type recorder struct {
	*compiled
	arch    litmus.Arch
	machine *port.Machine
	traits  platform.Traits
	seeds   *rand.Rand
	// compilers holds one for each core, while it is not in use.
	compilers chan *harness.ScriptCompiler
}

func (c *compiled) Recorder(arch litmus.Arch) (script.Device, error) {
	machine, err := c.Machine(arch)
	if err != nil {
		return nil, err
	}
	r := &recorder{
		compiled: c, arch: arch, machine: machine, traits: c.Traits(),
		seeds: rand.New(rand.NewPCG(uint64(c.config.Seed), 0)), compilers: make(chan *harness.ScriptCompiler, runtime.GOMAXPROCS(0)),
	}
	if r.traits.Slow && r.traits.Overhead == 0 {
		r.traits.Overhead = runOverhead + coreOverhead*r.traits.Cores
	}
	for range cap(r.compilers) {
		r.compilers <- nil // made when it is first needed
	}
	return r, nil
}

func (r *recorder) Traits() script.Traits { return r.traits.Traits }

// A parcel is a module, with the index of the trial that each of its own is part of.
type parcel struct {
	trials  []harness.Trial
	indexes []int
	// These are the bytes of its logs and of its code.
	log, code int
}

func (r *recorder) Record(ctx context.Context, trials []script.Trial) ([]*script.Recording, error) {
	l := &ledger{trials: trials, recordings: make([]*script.Recording, len(trials))}
	parcels, unfit := r.pack(l)
	err := cmp.Or(r.deliver(ctx, l, parcels), unfit)
	for i := range trials {
		if !l.isFinished(i) {
			return l.recordings[:i], err
		}
	}
	return l.recordings, err
}

// pack compiles the trials on all cores, up to the first that cannot run, and
// shares them out among modules. A trial that logs too much takes several.
func (r *recorder) pack(l *ledger) (parcels []*parcel, err error) {
	open := map[int]*parcel{} // by the number of threads
	codes, err := r.compile(l.trials)
	for i, code := range codes {
		threads, seed := len(code.Program.Threads), code.Scene.Seed
		if seed == 0 && !r.traits.Exact {
			seed = r.seeds.Uint32()
		}
		room := r.options.LogRoom(threads)
		most := room / max(harness.Trial{Compiled: code, Runs: 1}.LogBytes(), 1)
		if most < 1 {
			return parcels, &litmus.Error{File: code.Program.Test.File, Err: errors.New("the target has too little memory to record the test")}
		}
		if l.trials[i].Runs <= 0 {
			l.add(i, new(script.Recording))
		}
		for left := l.trials[i].Runs; left > 0; left, seed = left-most, seed+1 {
			t := harness.Trial{Compiled: code, Runs: min(left, most), Seed: seed}
			p, log := open[threads], t.LogBytes()
			if p == nil || r.traits.Slow || p.log+log > room || p.log+p.code+log+t.CodeBytes() > moduleBytes {
				p = new(parcel)
				parcels, open[threads] = append(parcels, p), p
			}
			p.trials, p.indexes, p.log, p.code = append(p.trials, t), append(p.indexes, i), p.log+log, p.code+t.CodeBytes()
		}
	}
	return parcels, err
}

func (r *recorder) compile(trials []script.Trial) (codes []*harness.Compiled, err error) {
	type result struct {
		codes []*harness.Compiled
		err   error
	}
	work := func(trials []script.Trial) (out result) {
		compiler := <-r.compilers
		if compiler == nil {
			compiler = harness.NewScriptCompiler(r.machine, r.traits.Span, &r.options)
		}
		defer func() { r.compilers <- compiler }()
		for _, t := range trials {
			test := t.Program.Test
			if harness.MachineFor(test.Arch) != harness.MachineFor(r.arch) {
				return result{out.codes, &litmus.Error{File: test.File, Err: fmt.Errorf("this recorder is for %s, not %s", r.arch, test.Arch)}}
			}
			code, err := compiler.Compile(t.Script)
			if err != nil {
				return result{out.codes, err}
			}
			out.codes = append(out.codes, code)
		}
		return out
	}
	const pieces = 64 // enough to keep the cores busy, and few enough to cost nothing
	for out := range parallel.Map(slices.Chunk(trials, len(trials)/pieces+1), work) {
		if codes = append(codes, out.codes...); out.err != nil {
			return codes, out.err
		}
	}
	return codes, nil
}

// deliver runs some modules and enters their recordings.
func (r *recorder) deliver(ctx context.Context, l *ledger, parcels []*parcel) error {
	modules, sent := make([]*harness.RecordingModule, len(parcels)), make([]harness.Parcel, len(parcels))
	for i, p := range parcels {
		modules[i] = harness.Pack(p.trials, &r.options)
		sent[i] = modules[i].Parcel
	}
	for next := 0; next < len(parcels); {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, o := range r.send(ctx, r.machine, sent[next:]...) {
			if err := r.enter(ctx, l, parcels[next], modules[next], o); err != nil {
				return err
			}
			next++
		}
	}
	return nil
}

// enter adds the outcome of a module to the ledger.
func (r *recorder) enter(ctx context.Context, l *ledger, p *parcel, module *harness.RecordingModule, o outcome) error {
	if _, failed := errors.AsType[*platform.Failure](o.err); failed && len(p.trials) > 1 {
		return r.isolate(ctx, l, p, o.err)
	}
	failed, err := r.blame(ctx, r.arch, r.machine, module.Parcel, o.err)
	if err != nil {
		return err
	} else if failed != nil {
		l.add(p.indexes[0], failed)
		return nil
	}
	recordings, err := module.Read(o.Report, o.Cycles, o.Stores)
	if len(recordings) == 1 {
		recordings[0].Coverage = o.Coverage
	}
	for i, recording := range recordings {
		l.add(p.indexes[i], recording)
	}
	return err
}

// isolate runs the trials of a module one by one, to find which made it fail.
func (r *recorder) isolate(ctx context.Context, l *ledger, p *parcel, failure error) error {
	var singles []*parcel
	for i := range p.trials {
		singles = append(singles, &parcel{trials: p.trials[i : i+1], indexes: p.indexes[i : i+1]})
	}
	if err := r.deliver(ctx, l, singles); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.indexes, func(i int) bool { return l.recordings[i].Fault != nil }) {
		return notAgain(failure)
	}
	return nil
}
