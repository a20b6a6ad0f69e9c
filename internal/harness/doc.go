// Package harness generates the program that runs litmus tests. It is
// written once, in the portable assembler of package port, and assumes no
// word size and no operating system.
//
// The program has two parts. The runtime is the same for all tests, and gets
// threads, time and output from a [Host]. A [Module] holds one test: its
// instructions, its memory layouts and its condition. Modules are
// position-independent, so they can follow the runtime in one image or be
// sent to it while it runs.
//
// A served runtime also takes a [RecordingModule], which runs scripts and
// reports every value of every run. A lean runtime is for slow devices: it
// spends cycles and memory on nothing but the runs.
//
// The work on a litmus test is nested like this:
//
//	team   one thread for each of the test's; teams run side by side
//	leg    some milliseconds with one placement of threads on cores
//	sweep  up to 2048 runs with one setting: reset, run, collect, score
//	batch  the runs between two barriers
//	run    one execution of the test, on locations of its own
package harness
