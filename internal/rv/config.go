package rv

import (
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv/ir"
)

// A Config describes a hart.
type Config struct {
	ISA riscv.ISA
	Choices
	// Halts holds the instructions that end a run: ebreak, or illegal words.
	Halts []uint32
	// Fault is planted in the hart, which then runs one step at a time.
	Fault Fault
	// Interpret turns the JIT off.
	Interpret bool
	// Traced allows Trace. It needs Interpret, and slows Run.
	Traced bool
	// Eager translates code before it is hot, which suits tests of the engines.
	Eager bool
}

// Choices holds what the specifications leave to an implementation.
type Choices struct {
	// Modes is M, MU or MSU.
	Modes string `json:"modes"`
	// Paging is the widest scheme of RV64: 39, 48 or 57. With 0, neither it nor RV32 has paging.
	Paging int `json:"paging"`
	// MisalignedTraps makes every misaligned load and store raise an exception.
	MisalignedTraps bool `json:"misalignedTraps"`
	// AccessedTraps raises a page fault where the A or D bit would be set.
	AccessedTraps bool `json:"accessedTraps"`
	// IllegalGivesZero leaves 0 in mtval or stval, in place of an illegal instruction.
	IllegalGivesZero bool `json:"illegalGivesZero,omitempty"`
	// PMPEntries is from 0 to 64. With none, every access is allowed.
	PMPEntries int `json:"pmpEntries"`
	// PMPGrain is the smallest region in bytes: a power of two, from 4 up.
	PMPGrain uint64 `json:"pmpGrain"`
	// PMPOpen makes entry 0 allow everything at reset.
	PMPOpen bool `json:"pmpOpen"`
	// CSRs changes standard CSRs and adds custom ones.
	CSRs map[riscv.CSR]CSRChoice `json:"csrs,omitempty"`
}

// A CSRChoice is how a CSR differs from the default. A custom CSR starts at
// zero and keeps all that is written, unless the choice says otherwise.
type CSRChoice struct {
	Absent   bool
	Reset    *uint64
	Writable *uint64 // the bits that a write can change
}

// DefaultChoices returns choices that most software runs with.
func DefaultChoices() Choices {
	return Choices{Modes: "MSU", Paging: 57, PMPEntries: 16, PMPGrain: 4}
}

// Valid reports whether a hart can have the choices.
func (c *Choices) Valid() bool {
	return slices.Contains([]string{"M", "MU", "MSU"}, c.Modes) && slices.Contains([]int{0, 32, 39, 48, 57}, c.Paging) &&
		c.PMPEntries >= 0 && c.PMPEntries <= 64 && c.PMPGrain >= 4 && bits.OnesCount64(c.PMPGrain) == 1
}

// Has reports whether the hart has a mode.
func (c *Choices) Has(p Priv) bool {
	return p == Machine || p == User && len(c.Modes) >= len("MU") || p == Supervisor && len(c.Modes) == len("MSU")
}

// Reconfigure takes from a config what may change between steps: Halts, Fault,
// the choices of what traps, and any ISA. Run needs the first ISA and MisalignedTraps back.
func (h *Hart) Reconfigure(c Config) {
	if c.ISA.XLEN != 0 && c.ISA != h.config.ISA { // as by a write to misa
		if h.config.ISA, h.instrs, h.alignment = c.ISA, ir.NewCache(c.ISA), 3; c.ISA.Has(riscv.C) {
			h.alignment = 1
		}
	}
	h.config.Halts, h.config.Fault = c.Halts, c.Fault
	h.config.MisalignedTraps, h.config.AccessedTraps = c.MisalignedTraps, c.AccessedTraps
}

// A Bus is all that lies outside memory. A hart calls it with Steps and PC
// exact, and a device may call back Hart.SetLine and Hart.Yield.
type Bus interface {
	// Load and Store return false for an access fault.
	Load(address uint64, size int) (uint64, bool)
	Store(address uint64, size int, value uint64) bool
	// Time returns mtime.
	Time() uint64
}
