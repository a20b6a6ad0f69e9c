package harness

import "fmt"

// A Status says how a test ended.
type Status uint8

// The ways for a test to end. Only Done gives a histogram.
const (
	Done Status = iota
	TooManyThreads
	TooManyStates
	NoThread
	BadCPU
	IllegalInstruction
	BadAccess
	Endless
	Killed
	statuses
)

func (s Status) String() string {
	return [statuses]string{
		Done:               "it ran",
		TooManyThreads:     "it has more threads than -a allows",
		TooManyStates:      fmt.Sprintf("it has more final states than the limit of %d, or %d MiB (%d KiB on a slow device)", MaxStates, maxStateBytes>>20, leanStateBytes>>10),
		NoThread:           "the system would not start its threads",
		BadCPU:             "a CPU that -p names cannot be used",
		IllegalInstruction: "it uses an instruction that this CPU lacks",
		BadAccess:          "it faulted on a bad or misaligned address",
		Endless:            "it loops forever, or one run takes longer than -hang allows",
		Killed:             "a signal ended it",
	}[s]
}

// Linux's numbers of the signals that a test can cause.
const (
	sigILL  = 4
	sigBUS  = 7
	sigSEGV = 11
	sigPROF = 27
)

// FaultSignals lists the signals for which a host should call Faulted.
var FaultSignals = []int{sigILL, sigBUS, sigSEGV}

var signalStatuses = [32]Status{sigILL: IllegalInstruction, sigBUS: BadAccess, sigSEGV: BadAccess, sigPROF: Endless}

// StatusOfSignal returns the status of a test that a signal has ended.
func StatusOfSignal(signal int) Status {
	if signal >= len(signalStatuses) || signalStatuses[signal] == Done {
		return Killed
	}
	return signalStatuses[signal]
}

// statusOfSignal sets a variable as StatusOfSignal would.
func (r *runtime) statusOfSignal(status, signal expr) {
	r.Set(status, k(Killed))
	for number, s := range signalStatuses {
		if s != Done {
			r.SetIf(signal.Eq(k(number)), status, k(s))
		}
	}
}
