package board

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/concord-verify/concord/internal/isa/riscv"
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
	"github.com/concord-verify/concord/internal/textfile"
)

// ParseMap parses the text of a map.
func ParseMap(name, text string) (*Map, error) {
	m := &Map{Name: name, Text: text, Timebase: 10_000_000, Clock: 100_000_000}
	seen := map[string]bool{}
	for number, line := range textfile.Entries(text) {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		fields := strings.Fields(strings.NewReplacer(" = ", "=", ", ", ",").Replace(strings.Join(strings.Fields(line), " ")))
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
	if m.Timebase > m.Clock {
		return nil, textfile.Errorf(name, 0, "the timebase is faster than the clock of %d Hz", m.Clock)
	}
	for _, p := range m.Devices {
		if p.IRQ != 0 && !seen[string(PLIC)] {
			return nil, textfile.Errorf(name, 0, "the %s at %#x has an irq, and the board has no plic", p.Kind, p.Base)
		}
	}
	return m, nil
}

func (m *Map) parseLine(word string, fields []string) error {
	kind, isDevice := kinds[Kind(word)]
	allowed, known := map[string]string{"ram": "size", "reset": "", "timebase": "", "clock": "", "halt": "ignore mute"}[word]
	switch {
	case isDevice:
		allowed = "size " + kind.settings
	case !known:
		return fmt.Errorf("unknown word %q; expected ram, reset, timebase, clock, halt or a device: %v", word, slices.Sorted(maps.Keys(kinds)))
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
	case "timebase", "clock":
		if value == 0 || value > 4e9 || strings.ContainsAny(fields[0], "kmg") {
			return fmt.Errorf("the %s must be from 1 Hz to 4 GHz, in plain digits", word)
		}
		if word == "clock" {
			m.Clock = value
		} else {
			m.Timebase = value
		}
	case "halt":
		return m.Halt.add(value)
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

func (h *Halt) add(value uint64) error {
	const ebreak, shortEbreak = 0x00100073, 0x9002
	word := uint32(value)
	if value != ebreak && value != shortEbreak {
		if _, legal := riscv.Everything(64).Decode(word); legal || value>>(8*riscv.Length(word)) != 0 {
			return errors.New("halt needs ebreak, or a word that is no instruction")
		}
	}
	h.Words = append(h.Words, word)
	if len(h.Ignore)+len(h.Mute) > 0 && slices.ContainsFunc(h.Words, func(w uint32) bool { return riscv.Length(w) == 2 }) {
		return errors.New("ignore and mute need halt instructions of 32 bits")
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
