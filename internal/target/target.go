// Package target runs tests on devices.
package target

import (
	"context"

	"github.com/concord-verify/concord/internal/bare"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/script"
	"github.com/concord-verify/concord/internal/search"
	"github.com/concord-verify/concord/internal/target/gem5"
	"github.com/concord-verify/concord/internal/target/sim"
	"github.com/concord-verify/concord/internal/target/ssh"
	"github.com/concord-verify/concord/litmus"
)

// A Target is a device that runs tests, one after another.
type Target interface {
	// Prepare readies a test, and may be called side by side. An error is a
	// [*litmus.Error] that says why the target cannot run it.
	Prepare(*litmus.Program) (*Test, error)
	// Recorder returns the device that records the scripts of an architecture.
	// It lasts until Close.
	Recorder(litmus.Arch) (script.Device, error)
	// Where says in a few words where the tests of an architecture run, and
	// what limits the worth of any result.
	Where(litmus.Arch) (where string, caveats []string)
	// Config returns how it runs tests, which may have defaults of its own.
	Config() harness.Config
	// Close ends whatever the target has started.
	Close()
}

// A Test is a program that is ready to run on a target.
type Test struct {
	Description
	// CanShow reports whether a run that ends in a state would be seen to.
	CanShow func(litmus.State) bool
	// Run runs the test. A fault of the test is a Status in the result, or a
	// [*litmus.Error]. Any other error is a fault of the target, or the end of
	// the context.
	Run func(context.Context) (*Result, error)
}

// A Description is what a log says of a test and its target before it has run.
type Description struct {
	Program *litmus.Program
	// Listing holds each thread's steps as they run, in the assembler's syntax.
	Listing [][]string
	// Where says in a few words where it runs.
	Where string
	// Caveats says what limits the worth of any result.
	Caveats []string
	// Setting spells the flags that repeat a result.
	Setting []search.Phrase
}

// A Result is what came of running a test.
type Result struct {
	*harness.Result
	// Inside is nil unless the target reports coherence order and coverage.
	Inside *sim.Report
	// Cycles is all that the test took, if the target counts them.
	Cycles uint64
	// DeviceFault is a finding: the test brings the device down. The status is then Killed.
	DeviceFault *script.Fault
}

// Options holds all that a target may be told. Each heeds its own part.
type Options struct {
	Config harness.Config
	// Sized is set if the size in Config is the user's choice.
	Sized bool
	// Compile is for the targets that run machine code.
	Compile harness.Options
	// Hinted is set if that fixes some parameter of the search.
	Hinted bool
	Sim    sim.Options
	Bare   bare.Options
	Gem5   gem5.Options
	SSH    ssh.Options
}
