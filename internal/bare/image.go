package bare

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/image"
)

// An Image is a runtime with some modules.
type Image struct {
	image.Flat
	// Modules is how many it holds.
	Modules int
	start   int // of the first
	id      uint32
	board   *Board
}

// Check says why the board cannot run a module, if it cannot.
func (b *Board) Check(module harness.Parcel) error {
	switch {
	case module.Threads > mostThreads:
		return fmt.Errorf("the test has more threads than the limit of %d", mostThreads)
	case uint64(module.Heap) > b.heap.Size:
		return fmt.Errorf("the test needs a heap of %d KiB, and -ram leaves %d KiB", module.Heap>>10, b.heap.Size>>10)
	case uint64(module.Arena) > b.Arena.Size:
		return fmt.Errorf("the test's addresses span %d KiB, and -ram leaves %d KiB for them", module.Arena>>10, b.Arena.Size>>10)
	}
	return nil
}

// Build returns an image with as many of the modules as fit, which is at least one.
func (b *Board) Build(runtime func(harness.Host) *asm.Unit, modules []harness.Parcel) (*Image, error) {
	return b.build(&host{Board: b}, runtime, modules)
}

func (b *Board) build(h *host, runtime func(harness.Host) *asm.Unit, modules []harness.Parcel) (*Image, error) {
	if err := b.Check(modules[0]); err != nil {
		return nil, err
	}
	h.threads = len(b.Harts)
	for _, module := range modules {
		h.id = crc32.Update(h.id, crc32.IEEETable, module.Bytes)
		h.threads = min(max(h.threads, module.Threads), mostThreads)
	}
	// The size of the modules comes before them, and a size of 0 after them.
	unit := runtime(h)
	unit.Align(64)
	unit.Data(string(make([]byte, 64)))
	unit.Mark(h.modules)
	code, err := unit.Assemble()
	if err != nil {
		return nil, err
	}
	i := &Image{Flat: image.Flat{Machine: b.Machine, Address: b.Image.Base, Bytes: code.Bytes}, id: h.id, board: b}
	i.start = len(i.Bytes)
	for _, module := range modules {
		if size := uint64(len(i.Bytes) + len(module.Bytes) + 8); size > b.Image.Size && i.Modules == 0 {
			return nil, b.tooLarge(size)
		} else if size > b.Image.Size || b.Check(module) != nil {
			break
		}
		i.Bytes = append(i.Bytes, module.Bytes...)
		i.Modules++
	}
	i.Bytes = append(i.Bytes, make([]byte, 8)...)
	binary.LittleEndian.PutUint64(i.Bytes[i.start-8:], uint64(len(i.Bytes)-i.start))

	at := func(l asm.Label) uint64 { return i.Address + uint64(code.Offset(l)) }
	i.Symbols = []image.Symbol{{Name: "_start", Address: i.Address}, {Name: "concord_exit", Address: at(h.hooks.Exit)}}
	if b.Console.Kind == HTIF {
		toHost := b.Console.Base
		if b.Console.Size == 0 {
			toHost = at(h.toHost)
		}
		i.Symbols = append(i.Symbols, image.Symbol{Name: "tohost", Address: toHost}, image.Symbol{Name: "fromhost", Address: toHost + fromHost})
	}
	return i, nil
}

func (b *Board) tooLarge(size uint64) error {
	return fmt.Errorf("the image needs %d KiB and has room for %d: a quarter of -ram, up to %d MiB, or else all of -rom", size>>10+1, b.Image.Size>>10, mostImage>>20)
}

// InModule reports whether a trap at an address is the doing of a module, and not of the runtime.
func (i *Image) InModule(pc uint64) bool { return pc-i.Address >= uint64(i.start) }

// A Format is a kind of file for an image. It is also the file's extension.
type Format string

// The formats.
const (
	ELF Format = "elf"
	Raw Format = "bin"
	Hex Format = "hex"
)

func formatOf(path string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if format != ELF && format != Raw && format != Hex {
		return "", fmt.Errorf("%s: the name of a bare-metal image must end in .elf, .bin or .hex", path)
	}
	return format, nil
}

// File returns the image in a format.
func (i *Image) File(format Format) ([]byte, error) {
	switch format {
	case Raw:
		return i.Bytes, nil
	case Hex:
		return i.Hex(cmp.Or(i.board.HexWidth, 4)), nil
	}
	return i.ELF()
}
