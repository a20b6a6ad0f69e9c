package racy

import (
	"github.com/concord-verify/concord/litmus"
	"github.com/concord-verify/concord/trace"
)

// Features lists what an instruction set has, so that a generator need draw
// nothing else. The lists are shared, and must not be changed.
type Features struct {
	Kinds []Kind
	// Fences holds the weaker before the stronger, and ends with trace.Full.
	Fences []trace.Orders
	// Flags holds, for each kind that takes any, each set of them but the empty one.
	Flags [Flush][]trace.Flags
	// Dependencies leaves out Free. ByData needs an operation that writes.
	Dependencies []Dependency
}

// FeaturesOf returns the features of an architecture, which are none if it has
// no lowering. Baseline is as in a [Test].
func FeaturesOf(arch litmus.Arch, baseline bool) Features {
	const acquire, release = trace.Acquire, trace.Release
	either := []trace.Flags{acquire, release, acquire | release}
	switch {
	case arch == litmus.X86_64:
		return Features{
			Kinds: []Kind{Load, Store, Swap, Flush, Fence, Delay}, Fences: []trace.Orders{trace.Full}, // the others add nothing to TSO
			Dependencies: []Dependency{ByAddress, ByData},
		}
	case arch == litmus.RISCV:
		// An ordered load or store is lowered to a plain one and a fence.
		return Features{
			Kinds: []Kind{Load, Store, Swap, Exclusive, Fence, Delay}, Fences: riscvFences.orders(),
			Flags:        [Flush][]trace.Flags{Load: {acquire}, Store: {release}, Swap: either, Exclusive: either},
			Dependencies: []Dependency{ByAddress, ByData, ByControl},
		}
	case arch != litmus.AArch64:
		return Features{}
	}
	f := Features{
		Kinds: []Kind{Load, Store, Exclusive, Flush, Fence, Delay}, Fences: armFences.orders(),
		Flags:        [Flush][]trace.Flags{Load: {acquire}, Store: {release}, Exclusive: either},
		Dependencies: []Dependency{ByAddress, ByData, ByControl, ByISB},
	}
	if !baseline {
		f.Kinds, f.Flags[Load], f.Flags[Swap] = append(f.Kinds, Swap), append(f.Flags[Load], trace.AcquirePC), either
	}
	return f
}

// A fenceList holds the fences of an instruction set, the weaker first.
type fenceList []struct {
	orders trace.Orders
	text   string
}

func (l fenceList) orders() (list []trace.Orders) {
	for _, f := range l {
		list = append(list, f.orders)
	}
	return list
}
