package board

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/concord-verify/concord/internal/textfile"
)

//go:embed boards/*.board
var builtin embed.FS

// Limits of a map.
const (
	MaxRAM     = 64 << 30
	maxBank    = 1 << 30
	maxDevices = 256
)

// A Map describes a board. docs/boards.md has its format.
type Map struct {
	Name     string
	Text     string // what it was parsed from
	RAM      Range
	Reset    uint64 // the first pc; 0 for the entry of the image
	Timebase uint64 // ticks of mtime in a second
	Clock    uint64 // instructions in a second
	Halt     Halt
	Devices  []Placement
}

// A Range is a part of the physical address space.
type Range struct{ Base, Size uint64 }

// Contains reports whether size bytes at an address are all in the range.
func (r Range) Contains(address, size uint64) bool {
	return address-r.Base < r.Size && size <= r.Size-(address-r.Base)
}

func (r Range) overlaps(other Range) bool {
	return r.Contains(other.Base, 1) || other.Contains(r.Base, 1)
}

// Halt holds the instructions that end the run with the code in a0.
type Halt struct {
	Words  []uint32
	Ignore []uint64 // the values of a0 for which they do nothing
	Mute   []uint64 // those for which they only disable timer interrupts
}

// A Placement puts a device on the bus.
type Placement struct {
	Kind Kind
	Range
	IRQ   int  // its source at the PLIC; 0 for none
	Shift uint // a 16550's registers are 1<<Shift bytes apart
}

func (p Placement) isMemory() bool { return p.Kind == Memory || p.Kind == BootROM || p.Kind == Flash }

// Kind is the name of a type of device.
type Kind string

// The kinds of device.
const (
	BootROM   Kind = "bootrom"
	CLINT     Kind = "clint"
	Finisher  Kind = "finisher"
	Flash     Kind = "flash"
	Memory    Kind = "memory"
	PLIC      Kind = "plic"
	RTC       Kind = "rtc"
	Serial    Kind = "serial"
	UART16550 Kind = "uart16550"
	UARTLite  Kind = "uartlite"
	Uptime    Kind = "uptime"
	Virtio    Kind = "virtio"
	Zero      Kind = "zero"
)

// kinds holds the usual size of each kind, if it has one, and the settings that it takes beside size.
var kinds = map[Kind]struct {
	size     uint64
	settings string
	single   bool
}{
	BootROM:   {size: 0xf000, single: true},
	CLINT:     {size: 0x10000, single: true},
	Finisher:  {size: 0x1000, single: true},
	Flash:     {single: true},
	Memory:    {},
	PLIC:      {size: 0x600000, single: true},
	RTC:       {size: 0x1000, settings: "irq"},
	Serial:    {size: 8},
	UART16550: {size: 0x100, settings: "irq shift"},
	UARTLite:  {size: 0x10},
	Uptime:    {size: 8},
	Virtio:    {size: 0x1000, settings: "irq"},
	Zero:      {},
}

// Names lists the built-in maps.
func Names() []string {
	files, _ := builtin.ReadDir("boards")
	var names []string
	for _, f := range files {
		names = append(names, strings.TrimSuffix(f.Name(), ".board"))
	}
	return names
}

// ReadMap returns the built-in map of a name, or else the map in a file.
func ReadMap(name string) (*Map, error) {
	if text, err := builtin.ReadFile("boards/" + strings.ToLower(name) + ".board"); err == nil {
		return ParseMap(strings.ToLower(name), string(text))
	}
	text, err := textfile.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; the built-in boards are %s", err, strings.Join(Names(), ", "))
	} else if err != nil {
		return nil, err
	}
	return ParseMap(name, text)
}

// Find returns the first device of a kind.
func (m *Map) Find(kind Kind) (Placement, bool) {
	return m.first(func(p Placement) bool { return p.Kind == kind })
}

// At returns the device at an address.
func (m *Map) At(address uint64) (Placement, bool) {
	return m.first(func(p Placement) bool { return p.Contains(address, 1) })
}

func (m *Map) first(wanted func(Placement) bool) (Placement, bool) {
	if i := slices.IndexFunc(m.Devices, wanted); i >= 0 {
		return m.Devices[i], true
	}
	return Placement{}, false
}

// capacity returns the bytes of all its memories.
func (m *Map) capacity() uint64 {
	size := m.RAM.Size
	for _, p := range m.Devices {
		if p.isMemory() {
			size += p.Size
		}
	}
	return size
}
