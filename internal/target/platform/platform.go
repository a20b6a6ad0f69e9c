// Package platform is the seam between a target and whatever runs the
// harness's machine code for it. A platform only carries modules to a served
// runtime and brings its reports back. Package target compiles the modules,
// reads the reports and decides what is a finding.
package platform

import (
	"context"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/litmus"
)

// A Platform runs modules. Only Traits, Machine and Describe are called side by side.
type Platform interface {
	Traits() Traits
	// Machine returns the one that runs the tests of an architecture, or says why there is none.
	Machine(litmus.Arch) (*port.Machine, error)
	// Describe says in a few words where tests run, and what limits the worth of any result.
	Describe(*port.Machine) (where string, caveats []string)
	// Run runs the first modules of a batch, in order, and answers each. It
	// answers at least one, or else fails. An error says why the module after
	// the answered ones has no report: it is a [*Failure], a broken back end or
	// the end of the context. The next call then starts the device afresh.
	Run(context.Context, Batch) ([]Answer, error)
	// Counters names the coverage counters that it has reported. The list only grows.
	Counters() []string
	// Close ends whatever it has started.
	Close()
}

// Traits holds what a platform declares of itself. A slow one gets the lean
// harness, and one trial in each module.
type Traits struct {
	script.Traits
	// Heap is the size of the heap that its host gives the runtime.
	Heap int
	// Gathers is set if each call of Run is dear, or runs modules side by side.
	// It then gets all tests that are ready.
	Gathers bool
}

// A Batch is some modules for one machine.
type Batch struct {
	Machine *port.Machine
	// Config is the same for as long as the target is open.
	Config  harness.Config
	Modules []harness.Parcel
}

// Runtime returns the runtime that serves the batch.
func (b Batch) Runtime(host harness.Host) *asm.Unit { return harness.Served(b.Machine, host, b.Config) }

// An Answer is what came of a module. All but the report may be missing.
type Answer struct {
	Report harness.Report
	// Cycles is all that the module took.
	Cycles uint64
	// Coverage holds the module's count for each of the first counters.
	Coverage []uint64
	// Stores lists every store to the arena, in coherence order for each address.
	Stores []harness.Store
}

// A Failure is a panic, a failed assertion or a hang of the device. It is a
// finding only if the same test causes it again, and a trivial one does not.
type Failure struct {
	Kind, Cause string
	// Cycles is how many the module took up to then, if that is known.
	Cycles uint64
}

// The usual kinds of failure.
const (
	Panic     = "panic"
	Assertion = "assertion"
	Hang      = "hang"
)

func (f *Failure) Error() string { return f.Kind + ": " + f.Cause }
