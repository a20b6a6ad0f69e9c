package bare

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
	"github.com/concord-verify/concord/litmus"
)

// Defaults and limits of a board.
const (
	usualHarts = 4
	usualRAM   = 16 << 20
	// FullRAM lets the full harness do all that it does on Linux.
	FullRAM   = 512 << 20
	leastRAM  = 256 << 10
	leastDump = 1 << 10
	// mostImage is the part of RAM that an image may take.
	mostImage = 16 << 20
	pageSize  = 4 << 10
	// heapAlign is what the harness asks of its heap.
	heapAlign = 16 << 10
)

// A Board is a machine with all its addresses settled.
type Board struct {
	Options
	Machine *port.Machine
	// Image is the room for the image, and Arena that for tests with fixed addresses.
	Image, Arena Range
	// Proved is how many bytes of earlier images' reports have had the right sums.
	Proved int

	state, heap Range
}

// Lean reports whether cycles are dear, so that the board gets the lean harness.
func (o Options) Lean() bool { return o.Hertz == 0 }

// Cores returns the number of harts.
func (o Options) Cores() int { return cmp.Or(len(o.Harts), usualHarts) }

// Room returns the sizes of the arena and of the heap, which are the same for each machine.
func (o Options) Room() (arena, heap int) {
	var b Board
	b.Options = o
	b.divide()
	return int(b.Arena.Size), int(b.heap.Size)
}

// Board returns the board for the tests of an architecture.
func (o Options) Board(arch litmus.Arch) (*Board, error) {
	b := &Board{Options: o}
	virt := Options{RAM: Range{Base: 0x8000_0000}, Finish: 0x10_0000, Console: Console{NS16550, Range{Base: 0x1000_0000, Size: 32}, 1}}
	switch {
	case arch == litmus.AArch64:
		b.Machine, b.Start.Method = port.AArch64, cmp.Or(o.Start.Method, HVC)
		virt = Options{RAM: Range{Base: 0x4000_0000}, Console: Console{PL011, Range{Base: 0x900_0000, Size: 64}, 1}}
	case arch != litmus.RISCV:
		return nil, fmt.Errorf("bare-metal images are for RISCV and AArch64 tests, not %s", arch)
	case o.XLEN == 32:
		b.Machine = port.RV32
	default:
		b.Machine = port.RV64
	}
	if o.RAM.Size == 0 {
		b.RAM.Base = virt.RAM.Base
	}
	if o.Console.Kind == "" {
		b.Console, b.Finish = virt.Console, cmp.Or(o.Finish, virt.Finish)
	}
	if o.Harts == nil {
		b.Harts = Numbered(usualHarts)
	}
	b.divide()
	return b, b.check()
}

// divide gives a quarter of RAM to the image and one to the arena, and the
// rest to the heap. So no address depends on which tests share an image.
func (b *Board) divide() {
	if b.RAM.Size == 0 {
		if b.RAM.Size = usualRAM; !b.Lean() {
			b.RAM.Size = FullRAM
		}
	}
	free := b.RAM
	take := func(size uint64) Range {
		part := Range{Base: free.Base, Size: min(size, free.Size)}
		free = Range{Base: free.Base + part.Size, Size: free.Size - part.Size}
		return part
	}
	quarter := uint64(1) << bits.Len64(b.RAM.Size/8)
	if b.Image = b.ROM; b.ROM.Size == 0 {
		b.Image = take(min(quarter, mostImage))
	}
	if !b.Exported {
		b.Arena = take(min(quarter, harness.MaxSpan))
	}
	b.state = take(uint64(hartRecords+hartSize*b.Cores()+heapAlign-1) &^ (heapAlign - 1))
	b.heap = take(harness.HeapSize)
}

// devices returns what the image uses beside its memory.
func (b *Board) devices() (list []Range) {
	if b.Console.Size > 0 {
		list = append(list, b.Console.Range)
	}
	if b.Finish != 0 {
		list = append(list, Range{Base: b.Finish, Size: 4})
	}
	return list
}

func (b *Board) check() error {
	isArm, limit := b.Machine == port.AArch64, uint64(1)<<48
	if b.Machine == port.RV32 {
		limit = 1 << 32
	}
	switch table := len(b.Start.Table); {
	case b.RAM.Size < leastRAM || b.heap.Size < heapAlign:
		return fmt.Errorf("-ram needs at least %d KiB, and more for many harts", leastRAM>>10)
	case b.RAM.Base%heapAlign != 0 || b.RAM.Size%pageSize != 0 || (b.ROM.Base|b.ROM.Size)%pageSize != 0:
		return errors.New("-ram must start at a multiple of 16 KiB; its size, and -rom, must be in multiples of 4 KiB")
	case b.ROM.Size > 0 && overlap(b.RAM, b.ROM):
		return errors.New("-rom and -ram overlap; without -rom the image lies at the start of RAM")
	case isArm && b.Console.Kind == HTIF:
		return errors.New("only RISC-V has HTIF")
	case b.Console.Kind == HTIF && b.Console.Size == 0 && b.ROM.Size > 0:
		return errors.New("with -rom, HTIF needs an address, as in -console htif:0x80001000")
	case !isArm && b.Start.Method != "" && b.Start.Method != Reset:
		return errors.New("-start is for AArch64; all RISC-V harts must start at the entry point")
	case table > 1 && table != len(b.Harts):
		return fmt.Errorf("-start has %d addresses for %d harts", table, len(b.Harts))
	}
	for _, r := range append(b.devices(), b.RAM, b.ROM) {
		if r.Base >= limit || r.Size > limit-r.Base {
			return fmt.Errorf("the %d bytes at %#x are beyond the addresses of %s", r.Size, r.Base, b.Machine.Name)
		}
	}
	for _, device := range b.devices() {
		if overlap(device, b.RAM) || b.ROM.Size > 0 && overlap(device, b.ROM) {
			return fmt.Errorf("the image uses all of -ram and -rom, so its console and -finish cannot lie in them, as %#x does", device.Base)
		}
	}
	return nil
}

func overlap(a, b Range) bool { return a.Contains(b.Base, 1) || b.Contains(a.Base, 1) }

// Ends reports whether the image has a way to end its simulation.
func (b *Board) Ends() bool {
	return b.Finish != 0 || b.Console.Kind == HTIF || b.Start.Method == HVC || b.Start.Method == SMC
}
