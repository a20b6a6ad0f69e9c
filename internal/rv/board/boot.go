package board

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/concord-verify/concord/internal/arith"
	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
	"github.com/concord-verify/concord/internal/textfile"
)

// A Spec says what machine to build and what to load. Only Image is needed.
type Spec struct {
	Board   string // a built-in name or a file; virt if empty
	RAMSize uint64 // 0 for that of the board
	// Hart gets the board's halt instruction. With no ISA it has every extension,
	// at the width of the image. With no Choices.Modes it has the default choices.
	Hart rv.Config

	// These are paths.
	Image   string // firmware or a bare program
	Kernel  string // the next stage, after the image
	Initrd  string
	Tree    string // a device tree, in place of the one that describes the board
	Disk    string // never written
	Flash   string // the hart then starts there
	Symbols []string

	Append string // the kernel's command line
}

// New builds a machine, loads it and resets it.
func New(spec Spec) (*Board, error) {
	m, err := ReadMap(cmp.Or(spec.Board, "virt"))
	if err != nil {
		return nil, err
	}
	if err := m.setRAM(Range{m.RAM.Base, cmp.Or(spec.RAMSize, m.RAM.Size)}); err != nil {
		return nil, err
	}
	image, err := m.readImage(spec.Image, m.RAM.Base)
	if err != nil {
		return nil, err
	}
	config := spec.Hart
	if config.ISA.XLEN == 0 {
		config.ISA = riscv.Everything(cmp.Or(image.XLEN, 64))
	}
	if config.Modes == "" {
		config.Choices = rv.DefaultChoices()
	}
	config.Halts = slices.Concat(config.Halts, m.Halt.Words)
	disk, err := openDisk(spec.Disk, m)
	if err != nil {
		return nil, err
	}
	b, err := assemble(m, config, disk)
	if err != nil {
		return nil, err
	}
	if err := b.boot(&spec, image); err != nil {
		return nil, err
	}
	b.update()
	return b, nil
}

// openDisk returns nil for no path. The file is closed when the disk is garbage.
func openDisk(path string, m *Map) (*device.Storage, error) {
	if path == "" {
		return nil, nil
	}
	if _, ok := m.Find(Virtio); !ok {
		return nil, m.lacks(Virtio, "a disk")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	var mark [4]byte
	info, err := f.Stat()
	if _, _ = f.ReadAt(mark[:], 0); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || string(mark[:]) == "QFI\xfb" {
		return nil, errors.Join(textfile.Errorf(path, 0, "expected a raw disk image"), f.Close())
	}
	return device.NewStorage(arith.AlignUp(uint64(info.Size()), device.SectorSize), f), nil
}

func (m *Map) lacks(kind Kind, purpose string) error {
	return fmt.Errorf("the board %s has no %s, which %s needs", m.Name, kind, purpose)
}

func (b *Board) boot(spec *Spec, image *Image) error {
	if err := b.loadImage(image); err != nil {
		return err
	}
	b.Entry, b.Hart.PC = image.Entry, cmp.Or(b.Map.Reset, image.Entry)
	if err := b.addSymbols(spec.Symbols); err != nil {
		return err
	}
	if toHost, ok := b.Symbols.Lookup("tohost"); ok {
		fromHost, _ := b.Symbols.Lookup("fromhost")
		b.attachHTIF(toHost, fromHost)
	}
	var kernel Image
	if spec.Kernel != "" {
		// A kernel starts at the next superpage.
		next, err := b.Map.readImage(spec.Kernel, arith.AlignUp(image.end(), 128<<20/uint64(b.XLEN())))
		if err != nil {
			return err
		}
		if err := b.loadImage(next); err != nil {
			return err
		}
		kernel = *next
	}
	if spec.Flash != "" {
		flash, ok := b.Map.Find(Flash)
		if !ok {
			return b.Map.lacks(Flash, "a flash image")
		}
		if _, err := b.loadFile(spec.Flash, flash.Base); err != nil {
			return err
		}
		b.Hart.PC = flash.Base
	}
	if (b.Entry|b.Hart.PC)>>b.XLEN() != 0 {
		return fmt.Errorf("the board %s starts at an address that RV32 cannot reach", b.Map.Name)
	}
	if rom, ok := b.Map.Find(BootROM); ok {
		if err := b.loadTree(spec, cmp.Or(kernel.Entry, image.Entry)); err != nil {
			return err
		}
		return b.place("the boot ROM", rom.Base, b.bootROM(kernel.Entry))
	}
	if spec.Initrd+spec.Append+spec.Tree != "" {
		return b.Map.lacks(BootROM, "passing a device tree")
	}
	return nil
}

// XLEN returns the width of the hart.
func (b *Board) XLEN() int { return b.Hart.Config().ISA.XLEN }

// addSymbols takes the symbols of ELF files.
func (b *Board) addSymbols(paths []string) error {
	for _, path := range paths {
		symbols, err := readInput(path, maxImage, readSymbols)
		if err != nil {
			return err
		}
		b.Symbols = b.Symbols.with(symbols)
	}
	return nil
}

func (b *Board) loadImage(image *Image) error {
	if image.XLEN != 0 && image.XLEN != b.XLEN() {
		return textfile.Errorf(image.Path, 0, "the image is for RV%d, and the hart is %s", image.XLEN, b.Hart.Config().ISA)
	}
	b.Symbols = b.Symbols.with(image.Symbols)
	earlier := b.Loaded
	for _, s := range image.Segments {
		if err := b.load(image.Path, s, earlier); err != nil {
			return err
		}
	}
	return nil
}

func (b *Board) loadFile(path string, address uint64) (Range, error) {
	data, err := b.Map.readFile(path)
	if err != nil {
		return Range{}, err
	}
	return Range{address, uint64(len(data))}, b.place(path, address, data)
}

func (b *Board) place(name string, address uint64, data []byte) error {
	return b.load(name, Segment{Range{address, uint64(len(data))}, data}, b.Loaded)
}

// load puts a segment in memory, where it must not meet the earlier ones.
func (b *Board) load(name string, s Segment, earlier []Segment) error {
	switch ram := b.Map.RAM; {
	case s.Size == 0:
		return nil
	case b.Hart.Memory().Bytes(s.Base, s.Size) == nil:
		return textfile.Errorf(name, 0, "%#x to %#x is outside the memory of the board %s, whose RAM is %#x to %#x; see -m and -board",
			s.Base, s.Base+s.Size, b.Map.Name, ram.Base, ram.Base+ram.Size)
	case slices.ContainsFunc(earlier, func(other Segment) bool { return s.overlaps(other.Range) }):
		return textfile.Errorf(name, 0, "%#x to %#x overlaps another image; see -m", s.Base, s.Base+s.Size)
	}
	b.Hart.Memory().Write(s.Base, s.Data)
	b.Loaded = append(b.Loaded, s)
	return nil
}

// loadTree loads the initrd and the device tree where QEMU does.
func (b *Board) loadTree(spec *Spec, kernel uint64) (err error) {
	ram := b.Map.RAM
	var initrd Range
	if spec.Initrd != "" {
		if initrd, err = b.loadFile(spec.Initrd, kernel+min(ram.Size/2, 128<<20)); err != nil {
			return err
		}
	}
	blob := b.describe(spec.Append, initrd)
	if spec.Tree != "" {
		if blob, err = b.Map.readFile(spec.Tree); err != nil {
			return err
		}
		if len(blob) < 4 || binary.BigEndian.Uint32(blob) != treeMagic {
			return textfile.Errorf(spec.Tree, 0, "expected a device tree blob, as dtc makes")
		}
		if spec.Initrd+spec.Append != "" {
			return errors.New("a device tree of your own must name the initrd and the command line itself")
		}
	}
	top := ram.Base + ram.Size
	if ram.Base < 3<<30 {
		top = min(top, 3<<30)
	}
	for _, alignment := range []uint64{2 << 20, 8} {
		b.Tree = (top - uint64(len(blob))) &^ (alignment - 1)
		if err = b.place("the device tree", b.Tree, blob); err == nil {
			break
		}
	}
	return err
}

// bootROM returns QEMU's: it jumps to the image with the hart's id, the device
// tree, and the block that tells OpenSBI's fw_dynamic of the kernel.
func (b *Board) bootROM(kernel uint64) []byte {
	width := uint32(b.XLEN()/32+1) << 12 // lw or ld
	rom, _ := binary.Append(nil, binary.LittleEndian, []uint32{
		0x00000297,         // auipc t0, 0
		0x02828613,         // addi a2, t0, 40
		0xf1402573,         // csrr a0, mhartid
		0x02028583 | width, // l a1, 32(t0)
		0x01828283 | width, // l t0, 24(t0)
		0x00028067,         // jr t0
	})
	rom = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(rom, b.Entry), b.Tree)
	const magic, version, options, bootHart = 0x4942534f, 2, 0, 0
	for _, field := range []uint64{magic, version, kernel, uint64(rv.Supervisor), options, bootHart} {
		rom = append(rom, binary.LittleEndian.AppendUint64(nil, field)[:b.XLEN()/8]...)
	}
	return rom
}
