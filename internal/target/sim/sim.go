// Package sim runs litmus tests on the simulator of package uarch: many runs
// of each, in scenes that vary with the seed.
package sim

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/uarch"
	"github.com/concord-verify/concord/internal/uarch/protocol"
	"github.com/concord-verify/concord/internal/uarch/uop"
	"github.com/concord-verify/concord/litmus"
)

// Options says what to simulate, beside the design, and what to report.
type Options struct {
	// Parameters holds the values of the [uarch.Parameters] that are given, by name.
	Parameters map[string]int
	// Executions asks for an execution for each state, and Messages for the
	// transitions of each execution.
	Executions, Messages bool
}

// A Device is a design with its sizes. It is safe for concurrent use.
type Device struct {
	design  *protocol.Design
	options Options
	config  harness.Config
	cells   func() []string // their names
}

// Open returns the device with a design that [protocol.Open] knows. Of the
// config it heeds the number of runs, the budget, Until and the seed.
func Open(design string, options Options, config harness.Config) (*Device, error) {
	d, err := protocol.Open(design)
	return New(d, options, config), err
}

// New returns a device of any design, which it only reads.
func New(design *protocol.Design, options Options, config harness.Config) *Device {
	cells := func() (names []string) {
		for p := range design.Positions() {
			names = append(names, design.Name(p))
		}
		return names
	}
	return &Device{design, options, config, sync.OnceValue(cells)}
}

// machine returns the sizes of the chip. It has more cores than by default if a test has more threads.
func (d *Device) machine(threads int) uarch.Config {
	c := uarch.DefaultConfig()
	c.Cores = min(max(c.Cores, threads), uarch.MaxCores)
	for _, p := range uarch.Parameters {
		if value, given := d.options.Parameters[p.Name]; given {
			*p.Field(&c) = value
		}
	}
	return c
}

// A Test is a program that is ready to run on a device.
type Test struct {
	*uop.Program
	*Device
	Machine uarch.Config
	scene   script.Scene
	fixed   map[int]uint64 // the addresses that the test gives, by variable
}

// Prepare readies a test. Any error is a [*litmus.Error].
func (d *Device) Prepare(program *litmus.Program) (*Test, error) {
	scene, err := script.SceneOf(program.Test)
	if err != nil {
		return nil, err
	}
	fixed, err := script.Addresses(program)
	if err != nil {
		return nil, err
	}
	return d.prepare(program, scene, fixed)
}

func (d *Device) prepare(program *litmus.Program, scene script.Scene, fixed map[int]uint64) (*Test, error) {
	code, err := uop.Compile(program)
	if err != nil {
		return nil, err
	}
	t := &Test{code, d, d.machine(len(code.Code)), scene, fixed}
	if len(code.Code) > t.Machine.Cores {
		err = fmt.Errorf("it has more threads than the simulator's %d cores", t.Machine.Cores)
	}
	if err = cmp.Or(err, t.checkAddresses()); err != nil {
		return nil, &litmus.Error{File: program.Test.File, Err: err}
	}
	return t, nil
}

// Flags returns the flags of run that give the device its seed and its sizes.
func (d *Device) Flags() string {
	words := []string{"-seed", fmt.Sprint(d.config.Seed)}
	for _, p := range uarch.Parameters {
		if value, given := d.options.Parameters[p.Name]; given {
			words = append(words, "-"+p.Name, strconv.Itoa(value))
		}
	}
	return strings.Join(words, " ")
}
