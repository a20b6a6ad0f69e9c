package device

import "encoding/binary"

// A Finisher is SiFive's test device, through which a guest ends the run.
type Finisher struct {
	Zero
	Exit  func(code uint64)
	Reset func()
}

// The commands of a Finisher. The code of a failure is in the 16 bits above.
const (
	FinisherFail  = 0x3333
	FinisherPass  = 0x5555
	FinisherReset = 0x7777
)

func (f Finisher) Store(offset uint64, _ int, value uint64) bool {
	if offset == 0 {
		switch uint16(value) {
		case FinisherPass:
			f.Exit(0)
		case FinisherFail:
			f.Exit(max(value>>16&0xffff, 1))
		case FinisherReset:
			f.Reset()
		}
	}
	return true
}

// HTIF is Spike's host interface: two words of RAM that the host polls.
type HTIF struct {
	ToHost, FromHost uint64 // addresses; FromHost is 0 if the guest has no such word
	Memory           Memory
	Terminal         Terminal
	Exit             func(code uint64)
	wantsByte        bool
}

// The requests, as a device and a command, and the system calls that are served.
const (
	htifSystem = 0x0000
	htifGet    = 0x0100
	htifPut    = 0x0101

	sysWrite = 64
	sysExit  = 93

	badAddress = ^uint64(14) + 1 // -EFAULT
	noSuchCall = ^uint64(38) + 1 // -ENOSYS

	maxWrite = 1 << 20 // a longer write is cut short
)

func (h *HTIF) State() any { return &h.wantsByte }

// Poll serves the request in tohost, if there is one.
func (h *HTIF) Poll() {
	if h.wantsByte && h.Terminal.Ready() && h.word(h.FromHost) == 0 {
		h.answer(htifGet<<48 | 0x100 | uint64(h.Terminal.Get()))
		h.wantsByte = false
	}
	request := h.word(h.ToHost)
	if request == 0 {
		return
	}
	switch command, payload := request>>48, request&(1<<48-1); {
	case command == htifSystem && payload&1 != 0:
		h.Exit(payload >> 1)
		return
	case command == htifSystem:
		h.setWord(payload, h.call(h.word(payload), h.word(payload+8), h.word(payload+16), h.word(payload+24)))
		h.answer(1)
	case command == htifGet:
		h.wantsByte = true
	case command == htifPut:
		h.Terminal.Put(byte(payload))
	}
	h.setWord(h.ToHost, 0)
}

// call serves a system call. The guest gets the console and no file of the host.
func (h *HTIF) call(number, a0, a1, a2 uint64) uint64 {
	switch {
	case number == sysExit:
		h.Exit(a0)
		return 0
	case number == sysWrite && (a0 == 1 || a0 == 2):
		text := make([]byte, min(a2, maxWrite))
		if !h.Memory.Read(a1, text) {
			return badAddress
		}
		for _, b := range text {
			h.Terminal.Put(b)
		}
		return uint64(len(text))
	}
	return noSuchCall
}

func (h *HTIF) answer(value uint64) {
	if h.FromHost != 0 {
		h.setWord(h.FromHost, value)
	}
}

func (h *HTIF) word(address uint64) uint64 {
	var data [8]byte
	h.Memory.Read(address, data[:])
	return binary.LittleEndian.Uint64(data[:])
}

func (h *HTIF) setWord(address, value uint64) {
	h.Memory.Write(address, binary.LittleEndian.AppendUint64(nil, value))
}
