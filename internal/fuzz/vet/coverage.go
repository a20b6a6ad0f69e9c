package vet

import (
	"fmt"
	"maps"
	"slices"

	"github.com/concord-verify/concord/internal/fuzz/prog"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Coverage counts what programs have done.
type Coverage struct {
	target  *prog.Target
	rows    []uint64
	causes  [256]uint64
	reasons [rv.AccessedClear + 1]uint64
	csrs    map[riscv.CSR]uint64
	modes   [rv.Machine + 1][64]uint64 // by the width of virtual addresses
}

// NewCoverage returns that of no program.
func NewCoverage(t *prog.Target) Coverage {
	return Coverage{target: t, rows: make([]uint64, len(t.Rows)), csrs: map[riscv.CSR]uint64{}}
}

// count takes a step. An instruction counts if it retires, or if it can only trap.
func (c *Coverage) count(s *Stage) {
	if s.Trapped {
		c.causes[s.Trap.Cause]++
		c.reasons[s.Trap.Why]++
		lacking := !s.Has(rv.Supervisor) && (s.asks(riscv.SupervisorReturn) || s.asks(riscv.FenceOnePage))
		if !lacking && !s.asks(riscv.EnvironmentCall) && !s.asks(riscv.Breakpoint) {
			return
		}
	}
	if s.word.row != nil {
		c.rows[s.word.index]++
	}
	if s.CSR.Reads || s.CSR.Writes {
		c.csrs[prog.Family(s.CSR.Number)]++
	}
	if s.Priv == rv.Machine {
		c.modes[s.Priv][0]++
	} else {
		c.modes[s.Priv][s.scheme()]++
	}
}

// SetInterrupts replaces the counts of interrupts by those that a core took, which has its own devices.
func (c *Coverage) SetInterrupts(byNumber []uint64) {
	clear(c.causes[rv.Interrupt:])
	copy(c.causes[rv.Interrupt:], byNumber)
}

// Add adds other programs of the same target.
func (c *Coverage) Add(other *Coverage) {
	add := func(to, from []uint64) {
		for i, n := range from {
			to[i] += n
		}
	}
	add(c.rows, other.rows)
	add(c.causes[:], other.causes[:])
	add(c.reasons[:], other.reasons[:])
	for mode := range c.modes {
		add(c.modes[mode][:], other.modes[mode][:])
	}
	for csr, n := range other.csrs {
		c.csrs[csr] += n
	}
}

// A Group is a set of things that programs could reach.
type Group struct {
	Name    string            `json:"name"`
	Reached int               `json:"reached"`
	Of      int               `json:"of"`
	Never   []string          `json:"never"`
	Counts  map[string]uint64 `json:"counts"`
}

func group(name string, counts map[string]uint64) Group {
	g := Group{Name: name, Of: len(counts), Never: []string{}, Counts: counts}
	for _, item := range slices.Sorted(maps.Keys(counts)) {
		if counts[item] == 0 {
			g.Never = append(g.Never, item)
		}
	}
	g.Reached = g.Of - len(g.Never)
	return g
}

// Plus returns the group with the counts of another of its name added.
func (g Group) Plus(other Group) Group {
	counts := maps.Clone(g.Counts)
	for item, n := range other.Counts {
		counts[item] += n
	}
	return group(g.Name, counts)
}

// Groups returns the counts by name. It leaves out what the target does not have.
func (c *Coverage) Groups() []Group {
	t := c.target
	rows, causes, reasons, csrs, modes := map[string]uint64{}, map[string]uint64{}, map[string]uint64{}, map[string]uint64{}, map[string]uint64{}
	for i, row := range t.Rows {
		if !row.Avoided {
			rows[row.Mnemonic] += c.rows[i]
		}
	}
	if !t.Traps {
		return []Group{group("instructions", rows)}
	}
	possibleCauses, possibleReasons := possibleTraps(t)
	for cause, possible := range possibleCauses {
		if possible || c.causes[cause] > 0 {
			causes[cause.String()] = c.causes[cause]
		}
	}
	for reason, possible := range possibleReasons {
		if possible || c.reasons[reason] > 0 {
			reasons[reason.String()] = c.reasons[reason]
		}
	}
	for csr := range t.CSRs {
		csrs[prog.Family(csr).String()] = c.csrs[prog.Family(csr)]
	}
	for _, mode := range []rv.Priv{rv.Machine, rv.Supervisor, rv.User} {
		if !t.Has(mode) {
			continue
		}
		if modes[mode.String()] = c.modes[mode][0]; mode != rv.Machine {
			for _, width := range t.Schemes {
				modes[fmt.Sprintf("%s with Sv%d", mode, width)] = c.modes[mode][width]
			}
		}
	}
	return []Group{group("instructions", rows), group("traps", causes), group("trap reasons", reasons), group("CSRs", csrs), group("modes", modes)}
}

// possibleTraps tells which traps the target's hart can take.
func possibleTraps(t *prog.Target) (map[rv.Cause]bool, map[rv.Reason]bool) {
	_, clint := t.Board.Find(board.CLINT)
	_, plic := t.Board.Find(board.PLIC)
	supervisor, pages, pmp, floats := t.Has(rv.Supervisor), t.Has(rv.Supervisor) && t.Paging != 0, t.PMPEntries > 0, t.ISA.Has(riscv.F)
	misaligned := t.MisalignedTraps || t.ISA.Has(riscv.A)
	return map[rv.Cause]bool{
			rv.MisalignedFetch: !t.ISA.Has(riscv.C), rv.MisalignedLoad: misaligned, rv.MisalignedStore: misaligned,
			rv.FetchFault: true, rv.LoadFault: true, rv.StoreFault: true, rv.IllegalInstruction: true, rv.Breakpoint: true,
			rv.UserCall: t.Has(rv.User), rv.SupervisorCall: supervisor, rv.MachineCall: true,
			rv.FetchPageFault: pages, rv.LoadPageFault: pages, rv.StorePageFault: pages,
			rv.SupervisorSoftware: supervisor, rv.SupervisorTimer: supervisor, rv.SupervisorExternal: supervisor,
			rv.MachineSoftware: clint, rv.MachineTimer: clint, rv.MachineExternal: plic,
		}, map[rv.Reason]bool{
			rv.NotInISA: true, rv.FloatOff: floats, rv.BadRounding: floats, rv.NoSuchCSR: true, rv.ReadOnlyCSR: true,
			rv.NeedsPrivilege: t.Has(rv.User), rv.NoPMPEntry: pmp && t.Has(rv.User), rv.PMPForbids: pmp, rv.NothingThere: true,
			rv.NotCanonical: pages && t.ISA.XLEN == 64, rv.InvalidPTE: pages, rv.PageForbids: pages, rv.AccessedClear: pages && t.AccessedTraps,
		}
}
