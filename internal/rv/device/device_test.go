package device

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
)

type terminal struct{ printed, typed string }

func (t *terminal) Put(b byte)  { t.printed += string(rune(b)) }
func (t *terminal) Ready() bool { return t.typed != "" }
func (t *terminal) Get() (b byte) {
	if t.Ready() {
		b, t.typed = t.typed[0], t.typed[1:]
	}
	return b
}

func expect(t *testing.T, d Device, offset uint64, size int, want uint64) {
	t.Helper()
	if got, ok := d.Load(offset, size); got != want || !ok {
		t.Errorf("the register at %#x is %#x, %v; want %#x", offset, got, ok, want)
	}
}

func TestUARTDivisorAndLoopbackDoNotPrint(t *testing.T) {
	var term terminal
	u := NewUART(&term, func(bool) {}, 2)
	for _, w := range [][2]uint64{{3, 0x80}, {0, 'd'}, {1, 'm'}, {3, 3}, {0, 'a'}, {4, 0x10}, {0, 'l'}, {4, 0}, {0, 'b'}} {
		u.Store(w[0]<<2, 4, w[1])
	}
	if term.printed != "ab" {
		t.Errorf("printed %q", term.printed)
	}
	expect(t, u, uartEnable<<2, 4, 0)
	expect(t, u, uartLineStatus<<2, 4, 0x61)
	expect(t, u, uartData, 4, 'l')
	expect(t, u, uartLineStatus<<2, 4, 0x60)
}

func TestUARTInterruptsThroughPLIC(t *testing.T) {
	const source, claim = 10, plicContext + plicContextStride + plicClaim
	term, p := terminal{typed: "xy"}, new(PLIC)
	u := NewUART(&term, p.Line(source), 0)
	u.Store(uartEnable, 1, enableReceive|enableTransmit)
	p.Store(plicEnable+plicEnableStride, 4, 1<<source)
	if p.Requests(SupervisorContext) {
		t.Error("a source of priority 0 interrupts")
	}
	p.Store(4*source, 4, 1)
	for _, want := range []uint64{'x', 'y'} {
		if !p.Requests(SupervisorContext) || p.Requests(MachineContext) {
			t.Fatal("only the supervisor should be interrupted")
		}
		expect(t, p, claim, 4, source)
		expect(t, u, uartIdentify, 1, receiveInterrupt)
		expect(t, u, uartData, 1, want)
		expect(t, p, claim, 4, 0) // not before the first is complete
		p.Store(claim, 4, source)
	}
	expect(t, u, uartIdentify, 1, transmitInterrupt)
	expect(t, u, uartIdentify, 1, noInterrupt)
	expect(t, p, plicPending, 4, 0)
}

func TestPLICPrefersPriorityThenNumber(t *testing.T) {
	p := new(PLIC)
	for source, priority := range map[int]uint64{3: 2, 40: 5, 41: 5, 7: 1} {
		p.Store(4*uint64(source), 4, priority)
		p.Line(source)(true)
	}
	p.Store(plicEnable, 4, 1<<32-1)
	p.Store(plicEnable+4, 4, 1<<32-1)
	p.Store(plicContext, 4, 1)
	for _, source := range []uint64{40, 41, 3, 0} {
		expect(t, p, plicContext+plicClaim, 4, source)
	}
}

func TestStorageClonesAreApart(t *testing.T) {
	read := func(s *Storage) string {
		data := make([]byte, 6)
		s.Read(PageSize-3, data)
		return string(data)
	}
	a := NewStorage(PageSize+3, strings.NewReader(strings.Repeat(".", PageSize+2)))
	a.Write(PageSize-1, []byte("ab"))
	b := a.Clone()
	a.Write(PageSize-2, []byte("1"))
	b.Write(PageSize, []byte("2"))
	if read(a) != ".1ab.\x00" || read(b) != "..a2.\x00" || a.Write(PageSize, make([]byte, 4)) {
		t.Errorf("got %q and %q", read(a), read(b))
	}
}

func TestHTIFWritesAndExits(t *testing.T) {
	var term terminal
	var code uint64
	ram := NewStorage(PageSize, nil)
	h := HTIF{ToHost: 8, FromHost: 16, Memory: ram, Terminal: &term, Exit: func(c uint64) { code = c }}
	put(ram, 64, []uint64{sysWrite, 1, 128, 2})
	put(ram, 128, []byte("ab"))
	for _, request := range []uint64{64, htifPut<<48 | 'c', 7} {
		put(ram, 8, request)
		h.Poll()
	}
	if term.printed != "abc" || code != 3 || h.word(64) != 2 || h.word(16) != 1 {
		t.Errorf("printed %q, exit code %d, result %d, fromhost %d", term.printed, code, h.word(64), h.word(16))
	}
}

func put(m Memory, address uint64, value any) {
	data, _ := binary.Append(nil, binary.LittleEndian, value)
	m.Write(address, data)
}

// newDisk returns a running disk with a queue of 8: descriptors at 0, and rings at 0x100 and 0x200.
func newDisk(ram Memory) *Virtio {
	v := &Virtio{Disk: NewStorage(4*SectorSize, nil), Memory: ram, Line: func(bool) {}}
	for offset, value := range map[uint64]uint64{virtioQueueSize: 8, virtioAvailable: 0x100, virtioUsed: 0x200, virtioQueueReady: 1} {
		v.Store(offset, 4, value)
	}
	return v
}

func TestVirtioWritesAndReadsBack(t *testing.T) {
	ram := NewStorage(2*PageSize, nil)
	v := newDisk(ram)
	sector := bytes.Repeat([]byte("sector.."), SectorSize/8)
	put(ram, 0x400, sector)
	for i, r := range []struct {
		kind, sector, buffer uint64
		flags                uint16
		want                 uint64
	}{{blockWrite, 3, 0x400, 0, blockOK}, {blockRead, 3, 0x800, descriptorWrite, blockOK}, {blockRead, 4, 0xc00, descriptorWrite, blockFailed}} {
		put(ram, 0, []descriptor{{0x300, 16, descriptorNext, 1}, {r.buffer, SectorSize, r.flags | descriptorNext, 2}, {0x310, 1, descriptorWrite, 0}})
		put(ram, 0x300, []uint64{r.kind, r.sector, 0xff})
		put(ram, 0x102, uint16(i+1))
		v.Store(virtioQueueNotify, 4, 0)
		var result, used uint16
		if v.fetch(0x310, &result); !v.fetch(0x202, &used) || uint64(result) != r.want || int(used) != i+1 {
			t.Errorf("request %d has result %d, with %d used", i, result, used)
		}
		expect(t, v, virtioInterruptStatus, 4, usedBuffer)
		v.Store(virtioInterruptAck, 4, usedBuffer)
	}
	got := make([]byte, SectorSize)
	if ram.Read(0x800, got); !bytes.Equal(got, sector) {
		t.Errorf("read back %q", got)
	}
	// A chain that never ends.
	put(ram, 0, descriptor{0x300, 16, descriptorNext, 0})
	put(ram, 0x102, uint16(4))
	v.Store(virtioQueueNotify, 4, 0)
	expect(t, v, virtioStatus, 4, needsReset)
}

func TestVirtioSurvivesRandomQueues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	served := 0
	for range 5000 {
		ram := NewStorage(PageSize, nil)
		for i := range uint64(8) {
			put(ram, 16*i, descriptor{rng.Uint64N(PageSize), rng.Uint32() >> (16 + rng.IntN(16)), uint16(rng.IntN(4)), uint16(rng.IntN(9))})
		}
		put(ram, 0x102, []uint16{uint16(rng.IntN(10)), uint16(rng.IntN(9))})
		v := newDisk(ram)
		v.Store(virtioQueueNotify, 4, 0)
		served += int(v.state.Served)
	}
	if served == 0 {
		t.Error("no random request was well formed")
	}
}
