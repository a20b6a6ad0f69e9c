package bare

import "github.com/concord-verify/concord/internal/port"

// The registers of a 16550, by number, and their bits.
const (
	nsData, nsInterrupts, nsFIFO, nsLine, nsStatus = 0, 1, 2, 3, 5

	nsEightBits, nsDivisorLatch = 0x03, 0x80
	nsCanTake, nsEmpty          = 0x20, 0x40
)

// The registers of a PL011, by offset, and their bits.
const (
	plFlags, plDivisor, plFraction, plLine, plControl = 0x18, 0x24, 0x28, 0x2c, 0x30

	plBusy, plFull       = 0x08, 0x20
	plEightBitsWithFIFO  = 0x70
	plEnabledForTransmit = 0x101
)

// register returns a register of the console.
func (h *host) register(n int) expr {
	base := k(h.Console.Base)
	switch h.Console.Kind {
	case NS16550:
		return base.Load(n*h.Console.Spacing, h.Console.Spacing, false)
	case Byte:
		return base.U8(n)
	}
	return base.U32(n)
}

// htif returns the address of tohost.
func (h *host) htif() expr {
	if h.Console.Size == 0 {
		return port.AddressOf(h.toHost)
	}
	return k(h.Console.Base)
}

func (h *host) openConsole() {
	set := func(pairs ...int) {
		for i := 0; i < len(pairs); i += 2 {
			h.Set(h.register(pairs[i]), k(pairs[i+1]))
			h.cpu.fenceDevices()
		}
	}
	switch kind, divisor := h.Console.Kind, h.Divisor; {
	case kind == NS16550 && divisor > 0:
		set(nsLine, nsDivisorLatch, nsData, divisor&0xff, nsInterrupts, divisor>>8, nsLine, nsEightBits, nsInterrupts, 0, nsFIFO, 1)
	case kind == PL011 && divisor > 0:
		set(plControl, 0, plDivisor, divisor, plFraction, 0, plLine, plEightBitsWithFIFO, plControl, plEnabledForTransmit)
	case kind == HTIF:
		for _, offset := range []int{4, 0, fromHost + 4, fromHost} {
			h.Set(h.htif().U32(offset), k(0))
		}
	case kind == Port:
		set(portArenaStart, int(uint32(h.Arena.Base)), portArenaEnd, int(uint32(h.Arena.Base+h.Arena.Size)))
	}
	if h.isText() {
		for i, c := range []byte(marker) {
			h.Set(h.at(textLine).U8(i), k(int(c)))
		}
		h.Set(h.at(textLine).U8(lineBytes-1), k(int(';')))
		h.Set(h.at(textLine).U8(lineBytes), k(int('\n')))
	}
}

// isText reports whether the image makes the lines of text itself.
func (h *host) isText() bool { return h.Console.Kind != Dump && h.Console.Kind != Port }

// closeConsole waits until all has gone out. HTIF then takes the status.
func (h *host) closeConsole(status expr) {
	h.cpu.fenceDevices()
	switch h.Console.Kind {
	case NS16550:
		h.While(h.register(nsStatus).And(k(nsEmpty)).Zero(), func() {})
	case PL011:
		h.While(h.register(plFlags).And(k(plBusy)).NonZero(), func() {})
	case HTIF:
		h.Set(h.htif().U32(0), status.Shl(1).Or(k(1)))
	}
}

// defineConsole adds print(bytes, n), for bytes that a zero follows, and
// put(words, bytes) for the stream of frames.
func (h *host) defineConsole() {
	h.Func(h.print, "print", func() {
		bytes, n := h.Arg(0), h.Arg(1)
		switch h.Console.Kind {
		case HTIF:
			h.callHTIF(bytes, n)
		case Semihosting:
			const writeString = 4
			h.cpu.semihost(k(writeString), bytes)
		default:
			h.Range(bytes, h.Var(bytes.Add(n)), k(1), func(at expr) { h.printByte(at.U8(0)) })
		}
	})
	h.Func(h.put, "put", func() {
		words, n := h.Arg(0), h.Arg(1)
		switch h.Console.Kind {
		case Port:
			h.cpu.clean(words, words.Add(n))
			h.cpu.fenceDevices()
			h.Set(h.register(portAddress), words)
			h.Set(h.register(portCount), n.Shr(2))
			h.cpu.fenceDevices()
		case Dump:
			to := h.Var(h.get(stateFilled).Add(k(h.Console.Base)))
			h.Inc(h.get(stateFilled), n)
			h.Range(k(0), n, k(4), func(i expr) { h.Set(to.Add(i).U32(0), words.Add(i).U32(0)) })
		default:
			h.Range(words, h.Var(words.Add(n)), k(4), func(at expr) { h.putInLine(at.U32(0)) })
		}
	})
}

func (h *host) printByte(value expr) {
	switch h.Console.Kind {
	case NS16550:
		h.While(h.register(nsStatus).And(k(nsCanTake)).Zero(), func() {})
	case PL011:
		h.While(h.register(plFlags).And(k(plFull)).NonZero(), func() {})
	}
	h.Set(h.register(0), value) // each kind has its data there
}

// callHTIF asks the simulator for a write to its standard output. The request
// is one store of 32 bits, so RV32 cannot be caught halfway through it.
func (h *host) callHTIF(bytes, n expr) {
	const write = 64
	call := h.Var(h.at(htifCall))
	for i, value := range []expr{k(write), k(1), bytes, n} {
		h.Set(call.U32(8*i+4), k(0))
		h.Set(call.At(field(i)), value)
	}
	toHost := h.Var(h.htif())
	h.cpu.fenceDevices()
	h.Set(toHost.At(0), call)
	h.While(toHost.U32(fromHost).Zero(), h.cpu.fenceDevices)
	h.Set(toHost.At(fromHost/8), k(0))
	h.cpu.fenceDevices()
}

// putInLine adds a word to the line of text, and prints the line if that fills it.
func (h *host) putInLine(value expr) {
	digits := text{h.Label(), "0123456789abcdef"}
	h.texts = append(h.texts, digits)
	state, word, table := h.Var(h.at(0)), h.Var(value), h.Var(port.AddressOf(digits.Label))
	at := h.Var(state.At(stateFilled).Add(state))
	for i := range 8 {
		h.Set(at.U8(textLine+len(marker)+i), word.Shr(28-4*i).And(k(15)).Add(table).U8(0))
	}
	h.Set(at, at.Sub(state).Plus(8).And(k(8*lineWords-1)))
	h.Set(state.At(stateFilled), at)
	h.If(at.Zero(), func() { h.Call(h.print, state.Plus(textLine), k(lineBytes+1)) })
}

// endFrame fills the last line of a frame with zeros.
func (h *host) endFrame() {
	if h.isText() {
		h.Set(h.at(frameTail).U32(0), k(0))
		h.While(h.get(stateFilled).NonZero(), func() { h.Call(h.put, h.at(frameTail), k(4)) })
	}
}
