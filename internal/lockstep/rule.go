package lockstep

import "math/bits"

// A Rule is a reason why two cores may differ.
type Rule uint8

// The rules.
const (
	DeviceLoad Rule = iota
	DeviceMemory
	OtherDevice
	Interrupt
	PendingBits
	Counter
	Identity
	FreeBits
	OtherCSR
	FailedSC
	KeptReservation
	Misaligned
	AccessedBits
	StaleTLB
	TrapValue
	DirtyFS
	KnownQuirk
	OwnChoice
	BeyondShadow
	Unshared
	rules
)

func (r Rule) String() string {
	return [rules]string{
		DeviceLoad: "device loads", DeviceMemory: "loads of what a device wrote", OtherDevice: "devices on one side only",
		Interrupt: "interrupts", PendingBits: "pending bits", Counter: "counters", Identity: "ids", FreeBits: "free CSR bits",
		OtherCSR: "optional CSRs", FailedSC: "SC failures", KeptReservation: "kept reservations",
		Misaligned: "misaligned accesses", AccessedBits: "A and D bits", StaleTLB: "stale translations",
		TrapValue: "trap values", DirtyFS: "FS bits", KnownQuirk: "known quirks",
		OwnChoice: "choices of the profiles", BeyondShadow: "steps beyond concord's own hart",
		Unshared: "steps with devices, counters or interrupts",
	}[r]
}

// Counts holds the number of steps at which each rule was used.
type Counts [rules]uint64

// A ruleSet has a bit for each rule.
type ruleSet uint32

func setOf(list ...Rule) (set ruleSet) {
	for _, r := range list {
		set.add(r)
	}
	return set
}

func (s *ruleSet) add(r Rule) { *s |= 1 << r }

func (c *Counts) add(set ruleSet) {
	for ; set != 0; set &= set - 1 {
		c[bits.TrailingZeros32(uint32(set))]++
	}
}
