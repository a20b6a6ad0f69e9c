package prog

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/concord-verify/concord/internal/isa"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/board"
)

// Peers is a set of kinds of core, other than the built-in one.
type Peers uint8

// The kinds.
const (
	OldQEMU Peers = 1 << iota // before version 10
	NewQEMU                   // from version 10 on
	Spike
	Stranger // any other core: all that is known of it is its profile

	QEMU    = OldQEMU | NewQEMU
	Outside = QEMU | Spike | Stranger
)

// A Target is the machine that programs are made for. Once it is in use it does
// not change, so goroutines may share it.
type Target struct {
	rv.Config
	Board *board.Map
	Peers Peers // the cores that will run the programs

	// Base is where programs start, and CodeSize the distance from there to their data.
	Base, CodeSize uint64
	// Traps is set if the core has the CSRs that a trap handler needs.
	Traps bool
	// TwoPeers is set if neither core is built in, so that few legal differences can be adopted.
	TwoPeers bool
	// Schemes holds the widths of the virtual addresses that programs can use.
	Schemes []int
	// Hole is the start of HoleSize bytes at which every access faults, or 0 if none is known.
	Hole uint64
	// Rows holds the instructions, and CSRs the registers, that programs use.
	Rows []Row
	CSRs map[riscv.CSR]CSR

	finisher uint64
}

// A CSR is what the profile says of a register.
type CSR struct {
	Reset    uint64
	Writable uint64 // the bits that some write changes
}

// HoleSize covers a superpage of Sv32.
const HoleSize = 4 << 20

// Limits on the room for code. The data takes as much again, or half that without paging.
const (
	mostCode = 64 << 10
	leastRAM = 64 << 10
)

// NewTarget describes a hart on a board.
func NewTarget(config rv.Config, m *board.Map, peers Peers) (*Target, error) {
	config.Fault, config.Interpret = rv.Fault{}, true
	t := &Target{Config: config, Board: m, Peers: peers, Base: m.RAM.Base, Traps: true}
	if m.RAM.Size < leastRAM {
		return nil, fmt.Errorf("the board %s has %d KiB of RAM, and a program needs %d", m.Name, m.RAM.Size>>10, leastRAM>>10)
	}
	t.CodeSize = min(mostCode, uint64(1)<<(bits.Len64(m.RAM.Size)-2))
	b, err := board.Empty(m, config)
	if err != nil {
		return nil, err
	}
	t.surveyCSRs(b.Hart)
	if t.Has(rv.Supervisor) && t.CodeSize == mostCode && t.Base%HoleSize == 0 {
		for _, width := range map[int][]int{32: {32}, 64: {39, 48, 57}}[t.ISA.XLEN] {
			if width <= t.Paging {
				t.Schemes = append(t.Schemes, width)
			}
		}
	}
	if finisher, ok := m.Find(board.Finisher); ok {
		t.finisher = finisher.Base
	}
	t.findHole()
	t.Rows = t.rows()
	if !t.HasCSR(riscv.Mtvec) || !t.HasCSR(riscv.Mepc) || !t.HasCSR(riscv.Mcause) || !t.HasCSR(riscv.Mstatus) {
		t.ForgoTraps()
	}
	return t, nil
}

// ForgoTraps suits programs to a core with no privileged architecture. They use
// no CSR, so no floating point, and no fence.i, which such cores seldom have.
func (t *Target) ForgoTraps() {
	t.Traps, t.Modes, t.CSRs, t.Schemes, t.Hole = false, "M", nil, nil, 0
	t.Rows = slices.DeleteFunc(t.Rows, func(row Row) bool {
		return row.Class >= CSRUse || row.Needs == riscv.F || row.Needs == riscv.D || row.Needs == riscv.Zifencei
	})
}

// SchemeBits returns the mode in satp for virtual addresses of a width.
func SchemeBits(width int) uint64 {
	if width == 32 {
		return 1 << 31
	}
	return uint64(8+(width-39)/9) << 60
}

func (t *Target) surveyCSRs(h *rv.Hart) {
	t.CSRs = map[riscv.CSR]CSR{}
	reset := h.State
	for c := range riscv.CSR(riscv.CSRs) {
		first, exists := h.CSR(c)
		if !exists {
			continue
		}
		csr := CSR{Reset: first}
		for bit := range t.ISA.XLEN {
			h.SetCSR(c, first^1<<bit)
			now, _ := h.CSR(c)
			csr.Writable |= (now ^ first) & (1 << bit)
		}
		t.CSRs[c] = csr
		h.Restore(&reset)
	}
}

// findHole picks an address at which QEMU's board and Spike's have nothing.
// A stranger may hang there, or wrap around.
func (t *Target) findHole() {
	hole := board.Range{Base: 0x0800_0000, Size: HoleSize}
	meets := func(r board.Range) bool { return r.Contains(hole.Base, 1) || hole.Contains(r.Base, 1) }
	if t.Peers&Stranger == 0 && !meets(t.Board.RAM) &&
		!slices.ContainsFunc(t.Board.Devices, func(p board.Placement) bool { return meets(p.Range) }) {
		t.Hole = hole.Base
	}
}

// HasCSR reports whether programs can use a CSR.
func (t *Target) HasCSR(c riscv.CSR) bool {
	_, has := t.CSRs[c]
	return has
}

// Device returns a device that programs can drive. What a stranger has is not known.
func (t *Target) Device(kind board.Kind) (board.Placement, bool) {
	p, found := t.Board.Find(kind)
	return p, found && t.Traps && t.Peers&Stranger == 0
}

// DataAt returns the address of the data.
func (t *Target) DataAt() uint64 { return t.Base + t.CodeSize }

// DataSize returns the bytes of the data.
func (t *Target) DataSize() uint64 {
	if len(t.Schemes) == 0 {
		return Tables
	}
	return Tables + TablePages*PageSize
}

// Signed returns XLEN bits as the operand of li.
func (t *Target) Signed(v uint64) int64 { return int64(v) << (64 - t.ISA.XLEN) >> (64 - t.ISA.XLEN) }

// Line returns an instruction, whose operands must fit.
func (t *Target) Line(mnemonic string, args ...isa.Operand) Line {
	var word [4]byte
	if _, err := t.ISA.Table().Must(mnemonic, args...).Append(word[:0]); err != nil {
		panic(fmt.Sprintf("fuzz: %s: %v", mnemonic, err))
	}
	return Line{Word: binary.LittleEndian.Uint32(word[:])}
}

// Jump returns a jump to a label.
func (t *Target) Jump(to Label) Line {
	line := t.Line("j", isa.Ahead(0))
	line.Label = to
	return line
}

// Volatile reports whether two correct cores may read different values from a
// CSR, whatever their profile. Programs make no use of such values.
func Volatile(c riscv.CSR) bool {
	return c.IsCounter() || c >= riscv.Mvendorid || c >= riscv.Tselect && c <= riscv.Tinfo ||
		slices.Contains([]riscv.CSR{riscv.Misa, riscv.Mip, riscv.Sip, riscv.Mtval, riscv.Stval}, c)
}

// Family returns the first of a numbered family of CSRs, or else the CSR itself.
func Family(c riscv.CSR) riscv.CSR {
	switch {
	case c.IsCounter() && c&31 >= 3:
		return c&^31 + 3
	case c >= riscv.Mhpmevent3 && c < riscv.Mscratch:
		return riscv.Mhpmevent3
	case c >= riscv.Pmpcfg0 && c < riscv.Pmpaddr0:
		return riscv.Pmpcfg0
	case c >= riscv.Pmpaddr0 && c < riscv.Pmpaddr0+64:
		return riscv.Pmpaddr0
	}
	return c
}

// ShapesAccesses reports whether a write to a CSR needs an sfence.vma to take effect.
func ShapesAccesses(c riscv.CSR) bool {
	return c == riscv.Satp || Family(c) == riscv.Pmpcfg0 || Family(c) == riscv.Pmpaddr0
}
