// Package board makes a machine of a hart, memory and devices, as a [Map] describes.
//
// Time is a function of the instructions run, so a run repeats exactly, in
// whatever mix of [Board.Run] and [Board.Step].
package board

import (
	"github.com/concord-verify/concord/internal/rv"
	"github.com/concord-verify/concord/internal/rv/device"
)

// A Board is a machine. It is not for concurrent use.
type Board struct {
	Map     *Map
	Hart    *rv.Hart
	Console Console
	Symbols Symbols
	// Entry is the image's first instruction, to which a boot ROM leads.
	Entry uint64
	// Loaded is what was put in memory before the first step. It is empty after a snapshot.
	Loaded []Segment
	// Tree is the address of the device tree, or 0.
	Tree uint64
	// HTIF is nil unless the image has the symbol tohost.
	HTIF *device.HTIF
	// Bus gets the hart's accesses outside memory. It starts as the board
	// itself. To follow another core, put a bus here that answers as that core's
	// did, and set Hart.Follows. It may pass accesses on to the board, whose
	// console, disk and finisher then keep working.
	Bus rv.Bus
	// OnDMA, if not nil, is told of what a device has written to memory.
	OnDMA func(address uint64, data []byte)

	devices  []placed
	clint    *device.CLINT
	plic     device.PLIC
	uart     *device.UART
	disk     *device.Virtio
	stateful []device.Stateful
	due      uint64 // the step at which settle must next run
	state
}

// state is what a board holds beside its hart, memory and devices.
type state struct {
	Idle       uint64 // cycles skipped in wfi
	TickOffset uint64 // what writes to mtime have added

	HalfWritten uint8  // the halves of tohost that hold a new request
	RequestDue  uint64 // the step at which it is served, even if one half stays unwritten

	Stopped Stop // what to return next
	Code    uint64
}

type placed struct {
	Range
	device.Device
}

// assemble returns a board with empty memory.
func assemble(m *Map, config rv.Config, disk *device.Storage) (*Board, error) {
	regions := []rv.Region{{Base: m.RAM.Base, Size: m.RAM.Size}}
	for _, p := range m.Devices {
		if p.isMemory() {
			regions = append(regions, rv.Region{Base: p.Base, Size: p.Size, ReadOnly: p.Kind != Memory})
		}
	}
	memory, err := rv.NewMemory(regions...)
	if err != nil {
		return nil, err
	}
	b := &Board{Map: m}
	b.Bus, b.Console.typed, b.Console.reached = b, b.typed, func() { b.stop(Printed) }
	b.Hart = rv.New(config, memory, hartBus{b})
	b.stateful = []device.Stateful{&b.plic}
	for _, p := range m.Devices {
		if p.isMemory() {
			continue
		}
		d := b.newDevice(p, disk)
		b.devices = append(b.devices, placed{p.Range, d})
		if s, ok := d.(device.Stateful); ok && p.Kind != PLIC {
			b.stateful = append(b.stateful, s)
		}
	}
	return b, nil
}

func (b *Board) newDevice(p Placement, disk *device.Storage) device.Device {
	switch line := b.plic.Line(p.IRQ); p.Kind {
	case CLINT:
		b.clint = &device.CLINT{Clock: clock{b}}
		return b.clint
	case Finisher:
		return device.Finisher{Exit: b.exit, Reset: func() { b.stop(Rebooted) }}
	case PLIC:
		return &b.plic
	case RTC:
		return &device.RTC{Clock: clock{b}}
	case Serial:
		return device.Serial{Terminal: &b.Console}
	case UART16550:
		uart := device.NewUART(&b.Console, line, p.Shift)
		if b.uart == nil {
			b.uart = uart
		}
		return uart
	case UARTLite:
		return device.UARTLite{Terminal: &b.Console}
	case Uptime:
		return device.Uptime{Clock: clock{b}}
	case Virtio:
		slot := &device.Virtio{Memory: dma{b}, Line: line}
		if b.disk == nil && disk != nil {
			b.disk, slot.Disk = slot, disk
		}
		return slot
	}
	return device.Zero{}
}

// attachHTIF serves the requests that the guest stores in tohost.
func (b *Board) attachHTIF(toHost, fromHost uint64) {
	// RV32 stores a request in halves, and some programs store only the low one.
	const patience = 32
	b.HTIF = &device.HTIF{ToHost: toHost, FromHost: fromHost, Memory: dma{b}, Terminal: &b.Console, Exit: b.exit}
	b.stateful = append(b.stateful, b.HTIF)
	if fromHost != 0 {
		b.Hart.Memory().Watch(fromHost, 8, b.attend)
	}
	for half := range uint64(2) {
		b.Hart.Memory().Watch(toHost+4*half, 4, func() {
			if b.HalfWritten == 0 {
				b.RequestDue = b.Hart.Steps + patience
			}
			if b.HalfWritten |= 1 << half; b.HalfWritten == 3 {
				b.RequestDue = 0
			}
			b.attend()
		})
	}
}

// typed tells the devices of new input.
func (b *Board) typed() {
	if b.uart != nil {
		b.uart.Update()
	}
	b.attend()
}

// Load reads a device, whatever Bus is.
func (b *Board) Load(address uint64, size int) (uint64, bool) {
	d := b.deviceAt(address, size)
	if d == nil {
		return 0, false
	}
	value, ok := d.Load(address-d.Base, size)
	b.accessed(d, false)
	return value, ok
}

// Store writes a device, whatever Bus is.
func (b *Board) Store(address uint64, size int, value uint64) bool {
	d := b.deviceAt(address, size)
	if d == nil {
		return false
	}
	ok := d.Store(address-d.Base, size, value)
	b.accessed(d, true)
	return ok
}

func (b *Board) deviceAt(address uint64, size int) *placed {
	for i := range b.devices {
		if d := &b.devices[i]; d.Contains(address, uint64(size)) {
			return d
		}
	}
	return nil
}

// accessed passes on what an access may have changed.
func (b *Board) accessed(d *placed, stored bool) {
	const echoDelay = 1 << 10
	b.driveExternal()
	if !stored {
		return
	}
	b.due = min(b.due, b.Hart.Steps+echoDelay) // Step shows the output by then
	switch d.Device.(type) {
	case *device.CLINT, *device.Virtio: // the next event has moved, or much time has gone by
		b.attend()
	}
}

func (b *Board) driveExternal() {
	b.Hart.SetLine(rv.MachineExternal, b.plic.Requests(device.MachineContext))
	b.Hart.SetLine(rv.SupervisorExternal, b.plic.Requests(device.SupervisorContext))
}

// RaisesSoftwareInterrupt reports whether the guest has set msip in the CLINT.
func (b *Board) RaisesSoftwareInterrupt() bool { return b.clint != nil && b.clint.Software() }

// hartBus leads to whatever Bus is at the time.
type hartBus struct{ board *Board }

func (h hartBus) Load(address uint64, size int) (uint64, bool) {
	return h.board.Bus.Load(address, size)
}
func (h hartBus) Time() uint64 { return h.board.Bus.Time() }
func (h hartBus) Store(address uint64, size int, value uint64) bool {
	return h.board.Bus.Store(address, size, value)
}

// dma is memory as devices see it.
type dma struct{ board *Board }

func (d dma) Read(address uint64, data []byte) bool {
	bytes := d.board.Hart.Memory().Bytes(address, uint64(len(data)))
	copy(data, bytes)
	return bytes != nil
}

func (d dma) Write(address uint64, data []byte) bool {
	ok := d.board.Hart.Memory().Write(address, data)
	if ok && d.board.OnDMA != nil {
		d.board.OnDMA(address, data)
	}
	return ok
}
