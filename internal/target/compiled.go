package target

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/target/platform"
	"github.com/concord-verify/concord/litmus"
)

// slowSize is the runs in a round on a slow platform, unless the user says.
const slowSize = 10

// compiled is a target that runs tests as machine code, on a platform.
type compiled struct {
	platform.Platform
	config  harness.Config
	options harness.Options
	caveats []string
	// lacking holds the forms of optional extensions that have proved illegal.
	// It spares each later test that has one a fresh start of the device.
	lacking map[*isa.Form]bool

	// waiting holds the prepared tests that a platform that gathers has yet to get.
	waiting []*task
	mutex   sync.Mutex
}

// A task is a prepared test, with what came of it if it has run ahead of its turn.
type task struct {
	*harness.Module
	ahead *outcome
}

// onPlatform returns the target that a platform makes.
func onPlatform(p platform.Platform, options Options) Target {
	c := &compiled{Platform: p, config: options.Config, options: options.Compile, lacking: map[*isa.Form]bool{}}
	traits := p.Traits()
	c.config.Lean, c.options.Lean, c.options.Heap = traits.Slow, traits.Slow, traits.Heap
	if traits.Slow && !options.Sized {
		c.config.Size = slowSize
	}
	if traits.Slow && c.config.Budget > 0 {
		c.config.Budget, c.caveats = 0, []string{"a slow device counts runs, and ignores -time; -s sets how many"}
	}
	return c
}

func (c *compiled) Config() harness.Config { return c.config }

func (c *compiled) Where(arch litmus.Arch) (string, []string) {
	machine, err := c.Machine(arch)
	if err != nil {
		return "nowhere", nil
	}
	return c.Describe(machine)
}

func (c *compiled) Prepare(program *litmus.Program) (*Test, error) {
	machine, err := c.Machine(program.Test.Arch)
	if err != nil {
		return nil, &litmus.Error{File: program.Test.File, Line: 1, Err: err}
	}
	module, err := harness.Compile(program, machine, &c.options)
	if err != nil {
		return nil, err
	}
	t := &task{Module: module}
	if c.Traits().Gathers {
		c.mutex.Lock()
		c.waiting = append(c.waiting, t)
		c.mutex.Unlock()
	}
	where, caveats := c.Describe(machine)
	run := func(ctx context.Context) (*Result, error) { return c.run(ctx, t) }
	return &Test{Describe(module, where, slices.Concat(caveats, c.caveats)...), module.CanShow, run}, nil
}

// Describe returns the description of a test that runs as machine code.
func Describe(module *harness.Module, where string, caveats ...string) Description {
	if module.Rewritten {
		caveats = append(slices.Clip(caveats), "its load-acquires and store-releases ran as AMOs (-amo), which may order more")
	}
	return Description{module.Program, module.Listing, where, caveats, module.Space.Flags()}
}

func (c *compiled) run(ctx context.Context, t *task) (*Result, error) {
	for step := range t.Steps() {
		if c.lacking[step.Instr.Form] {
			return &Result{Result: &harness.Result{Status: harness.IllegalInstruction, Fault: step}}, nil
		}
	}
	if t.ahead == nil {
		c.runAhead(ctx, c.gather(t))
	}
	o := *t.ahead
	t.ahead = nil
	if failure, failed := errors.AsType[*platform.Failure](o.err); failed && failure.Kind == platform.Hang && t.Loops {
		return &Result{Result: &harness.Result{Status: harness.Endless}}, nil
	}
	failed, err := c.blame(ctx, t.Program.Test.Arch, t.Machine, t.Parcel(c.config), o.err)
	if err != nil {
		return nil, err
	} else if failed != nil {
		return &Result{Result: &harness.Result{Status: harness.Killed}, DeviceFault: failed.Fault, Cycles: failed.Cycles}, nil
	}

	result, err := t.ReadResult(o.Report, c.config)
	if err != nil {
		c.Close() // the test may have spoilt the runtime
		return nil, err
	}
	if result.Status == harness.IllegalInstruction && result.Fault != nil && result.Fault.Instr.Form.Needs != "" {
		c.lacking[result.Fault.Instr.Form] = true
	}
	if c.config.Lean {
		result.Elapsed = o.elapsed
	}
	return &Result{Result: result, Cycles: o.Cycles}, nil
}

// gather returns a task, and then the others for its machine that wait. They
// are in the order of their files, which does not depend on which was prepared first.
func (c *compiled) gather(first *task) []*task {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	tasks := []*task{first}
	c.waiting = slices.DeleteFunc(c.waiting, func(t *task) bool {
		if t != first && t.Machine == first.Machine {
			tasks = append(tasks, t)
		}
		return t.Machine == first.Machine
	})
	slices.SortFunc(tasks[1:], func(a, b *task) int { return cmp.Compare(a.Program.Test.File, b.Program.Test.File) })
	return tasks
}

// runAhead runs the first task, and as many more as the platform takes with it.
func (c *compiled) runAhead(ctx context.Context, tasks []*task) {
	var parcels []harness.Parcel
	for _, t := range tasks {
		parcels = append(parcels, t.Parcel(c.config))
	}
	outcomes := c.send(ctx, tasks[0].Machine, parcels...)
	for i := range outcomes {
		tasks[i].ahead = &outcomes[i]
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.waiting = append(c.waiting, tasks[len(outcomes):]...)
}

// An outcome is a platform's answer for a module, or why it has none.
type outcome struct {
	platform.Answer
	err error
	// elapsed is its share of the time that the platform took.
	elapsed time.Duration
}

// send runs the first of some modules, at least one. Only the last outcome may be an error.
func (c *compiled) send(ctx context.Context, m *port.Machine, modules ...harness.Parcel) (outcomes []outcome) {
	start := time.Now()
	answers, err := c.Run(ctx, platform.Batch{Machine: m, Config: c.config, Modules: modules})
	for _, answer := range answers {
		outcomes = append(outcomes, outcome{Answer: answer, elapsed: time.Since(start) / time.Duration(len(answers))})
	}
	if err != nil { // if it came after the last report, that is not to be trusted
		outcomes = append(outcomes[:min(len(outcomes), len(modules)-1)], outcome{err: err})
	}
	return outcomes
}
