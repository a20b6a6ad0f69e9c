package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// A Host is an operating system, a C library or a bare machine. It supplies
// the code that starts the runtime and the functions that the runtime calls.
type Host interface {
	// Define adds the entry point, which must come first, and the hooks.
	Define(b *port.Builder, hooks *Hooks)
}

// Hooks holds the labels of the functions between the runtime and its host.
// The host defines all but Main and Faulted.
type Hooks struct {
	// Main(start) never returns. Its argument is a Start record.
	Main asm.Label
	// Faulted(buffer, signal, pc) reports a fault and exits. It needs 128
	// bytes of buffer. It is 0 for a standalone runtime.
	Faulted asm.Label

	// Write(stream, bytes, n) writes all bytes to stream 1 or 2, or exits.
	Write asm.Label
	// Exit(status) ends all threads.
	Exit asm.Label
	// Clock() returns nanoseconds or, to a lean runtime, cycles. It may wrap around.
	Clock asm.Label
	// Yield() lets other threads run.
	Yield asm.Label
	// Cores(list) stores the usable CPUs, a field each, and returns how many.
	Cores asm.Label
	// Pin(cpu) moves this thread to a CPU. It returns 0 on success.
	Pin asm.Label
	// Spawn(function, argument, area) starts a thread and returns 0 on
	// success. The area is ThreadArea bytes for the host to use.
	Spawn asm.Label
	// Join(area) waits until the thread has ended and its area is free.
	Join asm.Label
	// Watch(milliseconds) ends the program with SIGPROF once it has used that
	// much CPU time, unless Watch is called again. 0 turns that off.
	Watch asm.Label
	// Next(previous) returns the module after one, or the first after 0, or
	// 0 after the last. A module starts with its size.
	Next asm.Label

	// Refetch(address) drops this core's copy of a word that it has long been
	// polling. So a cache that misses an invalidation fails a test, and does not
	// just stop the harness. It is 0 unless the host sets it.
	Refetch asm.Label

	// Arena() returns the memory in which tests fix their addresses. It need
	// not be zeroed, and is aligned as well as the host can. X86 tests need it
	// below 2 GiB. Only a served runtime has it.
	Arena asm.Label

	// Isolate(function, argument) calls a function so that a fault does not
	// end the caller. It returns the function's result, or Signalled plus
	// Linux's number of the signal. Only a standalone runtime has it.
	Isolate asm.Label
	// Describe(buffer) stores the name of the machine as a C string, in at
	// most 512 bytes. Only a standalone runtime has it.
	Describe asm.Label
}

// RefetchTurns is how often a word is polled between two calls of Refetch.
const RefetchTurns = 509

// Signalled is what Isolate adds to a signal.
const Signalled = 256

// The Start record that a host passes to Main.
const (
	// StartHeap is aligned to 16 KiB, and its first KiB is zeroed. X86 tests need it below 4 GiB.
	StartHeap port.Field = iota
	StartHeapSize
	StartArgc
	StartArgv // an array of words
	StartFields
)

// StartRecord returns the record that the host passed to Main, for its hooks.
func StartRecord(b *port.Builder) port.Expr { return b.Self.At(theRoot).At(rootHost) }
