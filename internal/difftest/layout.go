// Package difftest describes the register blocks of DiffTest, the C interface
// through which NEMU and XiangShan's harness drive a reference model.
//
// Package loader calls such a library, and package reference makes one.
package difftest

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
)

// The directions of a copy.
const (
	FromLibrary = 0
	ToLibrary   = 1
)

// MaxBlock is above the size of any layout.
const MaxBlock = 2048

// A Layout says where the block of difftest_regcpy holds each register. It
// starts with the integer registers, and then the FP ones.
type Layout struct {
	Name     string
	XLEN     int
	Integers int
	Floats   bool
	PC       int // offsets are in bytes
	Mode     int // 0 if there is none
	CSRs     []Slot
	Size     int
	// Board and Profile name the usual machine of a core with this block.
	Board, Profile string
	// Unknown names the extensions whose state fills the rest.
	Unknown string
}

// A Slot is the place of a CSR.
type Slot struct {
	CSR    riscv.CSR
	Offset int
}

// Layouts returns the named layouts, from the smallest up.
func Layouts() []*Layout {
	const hypervisorAndVectors, triggers = 8 * (17 + 64 + 7), 8 * 3
	full := xiangshan("xiangshan", true)
	full.Profile = "xiangshan"
	full.Size += hypervisorAndVectors
	full.add(riscv.Fcsr)
	full.Size, full.Unknown = full.Size+triggers, "H, V and Sdtrig"
	return []*Layout{
		nju("nju32e", 32, 16), nju("nju32", 32, 32), nju("nju64", 64, 32),
		xiangshan("nutshell", false), xiangshan("xs", true), xiangshan("xs+fcsr", true).add(riscv.Fcsr), full,
	}
}

func nju(name string, xlen, integers int) *Layout {
	pc := integers * xlen / 8
	return &Layout{Name: name, XLEN: xlen, Integers: integers, PC: pc, Size: pc + xlen/8, Board: "nju", Profile: "spike"}
}

func xiangshan(name string, floats bool) *Layout {
	l := &Layout{Name: name, XLEN: 64, Integers: 32, Floats: floats, Board: "xiangshan", Profile: "nutshell"}
	if floats {
		l.Profile = "nemu"
	}
	l.Mode = 8 * l.Registers()
	l.Size = l.Mode + 8
	l.add(riscv.Mstatus, riscv.Sstatus, riscv.Mepc, riscv.Sepc, riscv.Mtval, riscv.Stval, riscv.Mtvec, riscv.Stvec, riscv.Mcause,
		riscv.Scause, riscv.Satp, riscv.Mip, riscv.Mie, riscv.Mscratch, riscv.Sscratch, riscv.Mideleg, riscv.Medeleg)
	l.PC, l.Size = l.Size, l.Size+8
	return l
}

func (l *Layout) add(csrs ...riscv.CSR) *Layout {
	for _, c := range csrs {
		l.CSRs = append(l.CSRs, Slot{c, l.Size})
		l.Size += l.XLEN / 8
	}
	return l
}

// Names lists the named layouts with their sizes.
func Names() string {
	var names []string
	for _, l := range Layouts() {
		names = append(names, fmt.Sprintf("%s (%d bytes)", l.Name, l.Size))
	}
	return strings.Join(names, ", ")
}

// ParseLayout takes a name, and CSRs that follow that block: nju32+mstatus+mepc.
func ParseLayout(text string) (*Layout, error) {
	const mostCSRs = 64
	text = strings.ToLower(strings.TrimSpace(text))
	parts := strings.Split(text, "+")
	l := find(func(l *Layout) bool { return l.Name == parts[0] })
	if l == nil {
		return nil, fmt.Errorf("unknown layout %q; expected one of %s", parts[0], Names())
	} else if len(parts) > 1+mostCSRs {
		return nil, fmt.Errorf("a layout can add at most %d CSRs", mostCSRs)
	}
	for _, name := range parts[1:] {
		var c riscv.CSR
		if err := c.UnmarshalText([]byte(name)); err != nil {
			return nil, fmt.Errorf("layout %s: %w", text, err)
		} else if _, twice := l.Offset(c); twice {
			return nil, fmt.Errorf("layout %s holds %s twice", text, c)
		} else if c.IsCounter() {
			return nil, fmt.Errorf("layout %s: a counter in the block is unsupported", text)
		}
		l.add(c)
	}
	l.Name = text
	return l, nil
}

// OfSize returns the named layout of a size, or nil.
func OfSize(size int) *Layout { return find(func(l *Layout) bool { return l.Size == size }) }

func find(fits func(*Layout) bool) *Layout {
	all := Layouts()
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i]
	}
	return nil
}

// Offset returns the place of a CSR, if it has one.
func (l *Layout) Offset(c riscv.CSR) (int, bool) {
	if i := slices.IndexFunc(l.CSRs, func(s Slot) bool { return s.CSR == c }); i >= 0 {
		return l.CSRs[i].Offset, true
	}
	return 0, false
}

// Registers returns how many the block starts with, numbered as in riscv.RegisterNames.
func (l *Layout) Registers() int {
	if l.Floats {
		return 2 * l.Integers
	}
	return l.Integers
}

// Register returns the offset of one of the Registers.
func (l *Layout) Register(r int) int { return r * l.XLEN / 8 }

// Get returns the field at an offset.
func (l *Layout) Get(block []byte, offset int) uint64 {
	if l.XLEN == 32 {
		return uint64(binary.LittleEndian.Uint32(block[offset:]))
	}
	return binary.LittleEndian.Uint64(block[offset:])
}

// Put is the inverse of Get.
func (l *Layout) Put(block []byte, offset int, value uint64) {
	if l.XLEN == 32 {
		binary.LittleEndian.PutUint32(block[offset:], uint32(value))
	} else {
		binary.LittleEndian.PutUint64(block[offset:], value)
	}
}

// Encode puts a hart's state in a block, from one of the Registers on.
func (l *Layout) Encode(block []byte, h *rv.Hart, from int) {
	for n := from; n < l.Registers(); n++ {
		l.Put(block, l.Register(n), h.Regs[n])
	}
	if l.Put(block, l.PC, h.PC); l.Mode != 0 {
		l.Put(block, l.Mode, uint64(h.Priv))
	}
	for _, slot := range l.CSRs {
		if value, exists := h.CSR(slot.CSR); exists {
			l.Put(block, slot.Offset, value)
		}
	}
}

// ISA returns what a core with this block usually runs.
func (l *Layout) ISA() riscv.ISA {
	isa := riscv.Everything(l.XLEN).Without(riscv.Sstc)
	if !l.Floats {
		isa = isa.Without(riscv.F, riscv.D)
	}
	if l.Integers < 32 {
		isa = isa.With(riscv.E)
	}
	return isa
}
