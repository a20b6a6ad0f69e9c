package trace

import (
	"fmt"
	"strings"
)

// A Model is a memory model.
type Model uint8

// The models. The first five are Axe's, each weaker than the last.
const (
	SC    Model = iota // all stays in program order
	TSO                // a load may pass a store; the model of x86
	PSO                // so may a store to another address
	WMO                // loads may be passed too, unless their times say otherwise
	POW                // a store may reach the threads at different times
	RVWMO              // RISC-V
	Armv8              // AArch64
)

var modelNames = [...]string{"SC", "TSO", "PSO", "WMO", "POW", "RVWMO", "Armv8"}

func (m Model) String() string { return modelNames[m] }

// ParseModel returns the model of a name, in either case.
func ParseModel(name string) (Model, error) {
	for m, known := range modelNames {
		if strings.EqualFold(name, known) {
			return Model(m), nil
		}
	}
	return 0, fmt.Errorf("unknown model %q; expected one of %s", name, strings.Join(modelNames[:], ", "))
}

// readsFirst reports whether nothing passes a load.
func (m Model) readsFirst() bool { return m <= PSO }

// timed reports whether a load precedes what begins after it has ended. Such
// models also keep the loads of one address in order.
func (m Model) timed() bool { return m == WMO || m == POW }
