package board

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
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

// ParseMap parses the text of a map.
func ParseMap(name, text string) (*Map, error) {
	m := &Map{Name: name, Text: text, Timebase: 10_000_000}
	seen := map[string]bool{}
	for number, line := range textfile.Entries(text) {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		fields := strings.Fields(line)
		if kind, isDevice := kinds[Kind(fields[0])]; seen[fields[0]] && (kind.single || !isDevice && fields[0] != "halt") {
			return nil, textfile.Errorf(name, number, "a board can have only one %s", fields[0])
		}
		seen[fields[0]] = true
		if err := m.parseLine(fields[0], fields[1:]); err != nil {
			return nil, &textfile.Error{File: name, Line: number, Err: err}
		}
	}
	if m.RAM.Size == 0 {
		return nil, textfile.Errorf(name, 0, "the board has no ram line, such as `ram 0x80000000 size=128M`")
	}
	return m, nil
}

func (m *Map) parseLine(word string, fields []string) error {
	kind, isDevice := kinds[Kind(word)]
	allowed, known := map[string]string{"ram": "size", "reset": "", "timebase": "", "halt": "ignore mute"}[word]
	switch {
	case isDevice:
		allowed = "size " + kind.settings
	case !known:
		return fmt.Errorf("unknown word %q; expected ram, reset, timebase, halt or a device: %v", word, slices.Sorted(maps.Keys(kinds)))
	}
	if len(fields) == 0 {
		return fmt.Errorf("%s needs a number", word)
	}
	value, err := ParseNumber(fields[0])
	if err != nil {
		return err
	}
	p := Placement{Kind: Kind(word), Range: Range{value, kind.size}}
	for _, field := range fields[1:] {
		key, text, _ := strings.Cut(field, "=")
		if !slices.Contains(strings.Fields(allowed), key) {
			return fmt.Errorf("%s takes no setting %q", word, key)
		}
		for item := range strings.SplitSeq(text, ",") {
			if err := m.parseSetting(&p, key, item); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	switch word {
	case "ram":
		return m.setRAM(p.Range)
	case "reset":
		m.Reset = value
	case "timebase":
		if m.Timebase = value; value == 0 || value > instructionsPerSecond {
			return errors.New("the timebase must be from 1 Hz to 1 GHz")
		}
	case "halt":
		if m.Halt.Words = append(m.Halt.Words, uint32(value)); value>>32 != 0 || value&3 != 3 {
			return errors.New("halt needs a 32-bit instruction")
		}
	default:
		return m.place(p)
	}
	return nil
}

func (m *Map) parseSetting(p *Placement, key, text string) error {
	value, err := ParseNumber(text)
	switch {
	case err != nil:
		return err
	case key == "size":
		p.Size = value
	case key == "ignore":
		m.Halt.Ignore = append(m.Halt.Ignore, value)
	case key == "mute":
		m.Halt.Mute = append(m.Halt.Mute, value)
	case key == "irq" && value >= device.Sources:
		return fmt.Errorf("the last source is %d", device.Sources-1)
	case key == "irq":
		p.IRQ = int(value)
	case value > 3:
		return errors.New("expected 0 to 3")
	default:
		p.Shift = uint(value)
	}
	return nil
}

func (m *Map) setRAM(ram Range) error {
	if ram.Size == 0 || ram.Size > MaxRAM || (ram.Base|ram.Size)%rv.PageSize != 0 {
		return fmt.Errorf("the RAM must be whole pages of 4K, and its size at most %dG", MaxRAM>>30)
	}
	m.RAM = Range{}
	err := m.checkFree(ram)
	m.RAM = ram
	return err
}

func (m *Map) place(p Placement) error {
	switch {
	case p.Size == 0:
		return fmt.Errorf("%s needs a size, such as size=4K", p.Kind)
	case p.isMemory() && (p.Base|p.Size)%rv.PageSize != 0:
		return fmt.Errorf("%s must be whole pages of 4K", p.Kind)
	case p.Size > maxBank:
		return fmt.Errorf("a device can take at most %dG", maxBank>>30)
	case len(m.Devices) == maxDevices:
		return fmt.Errorf("a board can have at most %d devices", maxDevices)
	}
	err := m.checkFree(p.Range)
	m.Devices = append(m.Devices, p)
	return err
}

func (m *Map) checkFree(r Range) error {
	if r.Base+r.Size < r.Base {
		return errors.New("the range runs past the last address")
	}
	if m.RAM.Size != 0 && r.overlaps(m.RAM) {
		return fmt.Errorf("%#x to %#x overlaps the RAM", r.Base, r.Base+r.Size)
	}
	for _, p := range m.Devices {
		if r.overlaps(p.Range) {
			return fmt.Errorf("%#x to %#x overlaps the %s at %#x", r.Base, r.Base+r.Size, p.Kind, p.Base)
		}
	}
	return nil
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

// ParseNumber reads a decimal or 0x number. K, M or G at its end multiplies by a power of 1024.
func ParseNumber(text string) (uint64, error) {
	digits, base, shift := strings.ReplaceAll(strings.ToLower(text), "_", ""), 10, 0
	for i, unit := range []string{"k", "m", "g"} {
		if rest, ok := strings.CutSuffix(strings.TrimSuffix(digits, "ib"), unit); ok {
			digits, shift = rest, 10*(i+1)
			break
		}
	}
	if rest, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = rest, 16
	}
	n, err := strconv.ParseUint(digits, base, 64-shift)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number such as 4096, 0x1000 or 4K", text)
	}
	return n << shift, nil
}
