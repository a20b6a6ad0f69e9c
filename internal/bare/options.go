// Package bare builds images that run the harness on cores with no operating
// system, and reads what they put out.
//
// An image starts every hart, gives the harness its threads, and sends the
// harness's output to a console in frames that carry a checksum.
package bare

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/concord-verify/concord/internal/rv/board"
)

// A Range is a part of the physical address space.
type Range = board.Range

// Options is what users say of a board. What they leave out is as on QEMU's virt machine.
type Options struct {
	// XLEN is 32 for RV32.
	XLEN int
	// Harts holds the mhartid or MPIDR of each hart. The first boots the others.
	Harts []uint64
	// The image lies in ROM or, if that is empty, at the start of RAM.
	RAM, ROM Range
	Console  Console
	// Divisor, unless it is 0, makes the image set up its UART.
	Divisor int
	// Finish, unless it is 0, is the address of a register that ends the simulation.
	Finish uint64
	Start  Start
	// Hertz, unless it is 0, is the rate of the timer of a device that runs at full speed.
	Hertz int
	// HexWidth is the bytes in each line of a hex file.
	HexWidth int
	// Patience is how long a running image may be silent.
	Patience time.Duration
	// Exported is set for an image that runs by itself, and so needs no arena.
	Exported bool
	// Given is set if any flag has set one of these.
	Given bool
}

// A Console is where an image's output goes.
type Console struct {
	Kind ConsoleKind
	// Range has the registers, or the memory of a dump. HTIF may leave it to the image.
	Range
	// Spacing is the bytes from one register of a 16550 to the next.
	Spacing int
}

// A ConsoleKind is a way to put out bytes.
type ConsoleKind string

// The kinds of console.
const (
	NS16550     ConsoleKind = "16550"
	PL011       ConsoleKind = "pl011"
	Byte        ConsoleKind = "byte" // a register that takes a byte at any time
	HTIF        ConsoleKind = "htif"
	Semihosting ConsoleKind = "semihosting"
	Dump        ConsoleKind = "dump" // memory that is read afterwards
	Port        ConsoleKind = "port" // a bench that prints memory by itself
)

// A Start says how the other cores of an Arm machine come to the entry point.
type Start struct {
	Method StartMethod
	// Table holds, for a spin table, the address that each core polls.
	Table []uint64
}

// A StartMethod is a way to start cores.
type StartMethod string

// The methods. HVC and SMC are the two ways to call PSCI.
const (
	HVC   StartMethod = "hvc"
	SMC   StartMethod = "smc"
	Spin  StartMethod = "spin"
	Reset StartMethod = "reset" // all come by themselves
)

// SetXLEN takes 32 or 64.
func (o *Options) SetXLEN(text string) error {
	if o.XLEN, _ = strconv.Atoi(text); o.XLEN != 32 && o.XLEN != 64 {
		return errors.New("expected 32 or 64")
	}
	return nil
}

// SetHarts takes a count, or a list of identifiers.
func (o *Options) SetHarts(text string) error {
	ids, err := numbers(strings.TrimSuffix(text, ","), ",")
	switch {
	case err != nil:
		return err
	case strings.Contains(text, ","):
	case ids[0] >= 1 && ids[0] <= mostThreads:
		ids = Numbered(int(ids[0]))
	default:
		ids = nil
	}
	if n := len(ids); n == 0 || n > mostThreads || len(slices.Compact(slices.Sorted(slices.Values(ids)))) < n {
		return fmt.Errorf("expected a count from 1 to %d, or as many different identifiers, as in 1,2,3,4", mostThreads)
	}
	o.Harts = ids
	return nil
}

// Numbered returns the identifiers of n harts that count from 0.
func Numbered(n int) (ids []uint64) {
	for id := range uint64(n) {
		ids = append(ids, id)
	}
	return ids
}

// SetRAM takes ADDRESS:SIZE.
func (o *Options) SetRAM(text string) error { return setRange(&o.RAM, text) }

// SetROM takes ADDRESS:SIZE.
func (o *Options) SetROM(text string) error { return setRange(&o.ROM, text) }

func setRange(r *Range, text string) error {
	n, err := numbers(text, ":")
	if err != nil || len(n) != 2 || n[1] == 0 || n[0]+n[1] < n[0] {
		return errors.New("expected ADDRESS:SIZE, as in 0x80000000:16M")
	}
	*r = Range{Base: n[0], Size: n[1]}
	return nil
}

// SetConsole takes a kind, and then its address and so on after colons.
func (o *Options) SetConsole(text string) error {
	kind, rest, _ := strings.Cut(strings.ToLower(text), ":")
	c := Console{Kind: ConsoleKind(kind), Spacing: 1}
	n, _ := numbers(rest, ":")
	size, isDevice := map[ConsoleKind]uint64{NS16550: 32, PL011: 64, Byte: 1, HTIF: fromHost + 8, Port: portSize}[c.Kind]
	switch {
	case (c.Kind == HTIF || c.Kind == Semihosting) && rest == "":
	case c.Kind == Dump && setRange(&c.Range, rest) == nil:
	case c.Kind == NS16550 && len(n) == 2 && (n[1] == 1 || n[1] == 2 || n[1] == 4):
		c.Range, c.Spacing = Range{Base: n[0], Size: size}, int(n[1])
	case isDevice && len(n) == 1:
		c.Range = Range{Base: n[0], Size: size}
	default:
		return errors.New("expected 16550:ADDRESS[:SPACING], pl011:ADDRESS, byte:ADDRESS, htif[:ADDRESS], semihosting, dump:ADDRESS:SIZE or port:ADDRESS")
	}
	if c.Kind != Byte && c.Base%4 != 0 {
		return errors.New("the address must be a multiple of 4")
	}
	if c.Kind == Dump && c.Size < leastDump {
		return fmt.Errorf("a dump needs at least %d bytes", leastDump)
	}
	o.Console = c
	return nil
}

// SetFinish takes an address.
func (o *Options) SetFinish(text string) (err error) {
	if o.Finish, err = board.ParseNumber(text); err == nil && (o.Finish == 0 || o.Finish%4 != 0) {
		return errors.New("the address must be a multiple of 4, and not 0")
	}
	return err
}

// SetStart takes a method, and for a spin table its addresses.
func (o *Options) SetStart(text string) error {
	method, rest, hasRest := strings.Cut(strings.ToLower(text), ":")
	table, err := numbers(rest, ",")
	switch o.Start = (Start{StartMethod(method), table}); {
	case slices.Contains([]StartMethod{HVC, SMC, Reset}, o.Start.Method) && !hasRest:
	case o.Start.Method != Spin || err != nil:
		return errors.New("expected hvc, smc, reset, or spin: with one address or one for each hart")
	case slices.ContainsFunc(table, func(address uint64) bool { return address%8 != 0 }):
		return errors.New("the addresses must be multiples of 8")
	}
	return nil
}

func numbers(text, separator string) (list []uint64, err error) {
	for word := range strings.SplitSeq(text, separator) {
		n, err := board.ParseNumber(strings.TrimSpace(word))
		if err != nil {
			return nil, err
		}
		list = append(list, n)
	}
	return list, nil
}
