package bare

import "github.com/concord-verify/concord/internal/port"

// How long an image works between two signs of life.
const (
	beatCycles      = 1 << 17
	beatNanoseconds = 200e6
)

// probation is how many bytes a port must print rightly before the sums hold
// only a sample, since they are all that a long report costs there. Those bytes
// show a bench that misses what caches hold, and a sample shows text that is lost or added.
const probation = 32 << 10

func (h *host) defineOutput() {
	h.Func(h.frame, "frame", h.putFrame)
	h.Func(h.sum, "sum", h.addToSums)
	h.defineConsole()
	h.Func(h.hooks.Write, "write", func() {
		stream, bytes, n := h.Arg(0), h.Arg(1), h.Arg(2)
		h.LeaveIf(n.Zero())
		if h.Console.Kind == Port && h.hooks.Faulted != 0 {
			h.IfElse(h.get(stateSummed).Lt(k(max(probation-h.Proved, 0))),
				func() { h.Inc(h.get(stateSummed), n) },
				func() { h.Set(stream, k(sampledFrame)) })
		}
		h.locked(func() { h.Call(h.frame, stream, bytes, n) }) // the kinds are the streams
	})
	h.Func(h.hooks.Watch, "watch", h.watch)
}

// watch shows that runs still end. Nobody would hear that of a dump or an export.
func (h *host) watch() {
	if h.Console.Kind == Dump || h.hooks.Faulted == 0 {
		return
	}
	period := beatCycles
	if !h.Lean() {
		period = beatNanoseconds
	}
	now := h.Var(h.Call(h.hooks.Clock))
	// A clock that stands still gives a beat each time.
	h.LeaveIf(now.Sub(h.get(stateSent)).Plus(-1).Lt(k(period)))
	h.locked(func() { h.send(beatFrame) })
}

// send puts out a frame of the host's own.
func (h *host) send(kind frameKind, fields ...expr) {
	for i, value := range fields {
		h.Set(h.at(frameNumber).At(field(i)), value)
	}
	h.Call(h.frame, k(kind), h.at(frameNumber), k(8*len(fields)))
}

// locked runs body while no other hart has the console.
func (h *host) locked(body func()) {
	h.Scope(func() {
		hart := h.hart()
		h.lock(hart)
		h.Scope(body)
		h.cpu.fenceDevices()
		h.Set(hart.At(hartWants), k(0))
	})
}

// lock is Burns's algorithm, which needs no atomic and no stack: a hart gives
// way to the earlier harts, and waits for the later ones.
func (h *host) lock(hart expr) {
	retry := h.Here()
	giveWay := func() {
		h.Range(h.at(hartRecords), hart, k(hartSize), func(other expr) {
			h.If(other.At(hartWants).NonZero(), func() {
				h.Set(hart.At(hartWants), k(0))
				h.While(other.At(hartWants).NonZero(), h.cpu.relax)
				h.Goto(retry)
			})
		})
	}
	h.Set(hart.At(hartWants), k(1))
	h.Fence(port.Full)
	giveWay()
	h.Range(hart.Plus(hartSize), h.hartsEnd(), k(hartSize), func(other expr) {
		h.While(other.At(hartWants).NonZero(), h.cpu.relax)
	})
	h.Fence(port.Acquire)
}

// putFrame is frame(kind, bytes, n). The bytes are aligned to four.
func (h *host) putFrame() {
	kind, bytes, n := h.Arg(0), h.Arg(1), h.Arg(2)
	if h.Console.Kind == Dump {
		const reserve = 3 * 4 * (headWords + sumWords + 2) // for this frame, a fullFrame and an endFrame
		h.If(kind.Lt(k(fullFrame)), func() {
			h.If(h.get(stateFilled).Add(n).Plus(reserve).Gt(k(h.Console.Size)), func() {
				h.send(fullFrame)
				h.Call(h.hooks.Exit, k(unchecked))
			})
		})
	}
	state := h.Var(h.at(0))
	now := h.Var(h.Call(h.hooks.Clock))
	h.Set(state.At(stateSent), now)
	for i, word := range [headWords]expr{k(magic), k(h.id), state.At(stateSerial).Shl(8).Or(kind), now, n} {
		h.Set(state.U32(frameHead+4*i), word)
	}
	h.Inc(state.At(stateSerial), k(1))

	// The tail is any part of a word, and then the sums.
	whole, tail := h.Var(n.And(k(-4))), h.Var(state.Plus(frameTail+4))
	for offset := 0; offset < 12; offset += 4 {
		h.Set(state.U32(frameTail+offset), k(0))
	}
	h.Range(whole, n, k(1), func(i expr) {
		h.Set(tail, state.Plus(frameTail))
		h.Set(tail.Add(i.Sub(whole)).U8(0), bytes.Add(i).U8(0))
	})
	h.Call(h.sum, state.Plus(frameHead), k(4*headWords))
	h.IfElse(kind.Ne(k(sampledFrame)), func() { h.Call(h.sum, bytes, whole) }, func() {
		h.Range(k(0), whole, k(sampleStride), func(at expr) {
			h.Set(n, whole.Sub(at))
			h.AtMost(n, k(sampleBytes))
			h.Call(h.sum, bytes.Add(at), n)
		})
	})
	h.Call(h.sum, tail, state.Plus(frameTail+4).Sub(tail))

	h.Call(h.put, state.Plus(frameHead), k(4*headWords))
	h.If(whole.NonZero(), func() { h.Call(h.put, bytes, whole) })
	h.Call(h.put, tail, state.Plus(frameTail+12).Sub(tail))
	h.endFrame()
}

// addToSums is sum(words, bytes).
func (h *host) addToSums() {
	words, end := h.Arg(0), h.Arg(1)
	h.Inc(end, words)
	sums := h.Var(h.at(frameTail + 4))
	first, second := h.Var(sums.U32(0)), h.Var(sums.U32(4))
	add := func(n int) {
		var loaded []expr // loads in a row hide each other's delay
		for i := range n {
			loaded = append(loaded, h.Var(words.U32(4*i)))
		}
		for _, word := range loaded {
			h.Inc(first, word)
			h.Inc(second, first)
		}
		h.Inc(words, k(4*n))
	}
	last := h.Var(end.Sub(words).And(k(-16)).Add(words))
	h.While(words.Ne(last), func() { add(4) })
	h.While(words.Ne(end), func() { add(1) })
	h.Set(sums.U32(0), first)
	h.Set(sums.U32(4), second)
}

// defineEnd adds the two ways for an image to end: by exit and by a trap.
func (h *host) defineEnd() {
	report := h.Label()
	h.Leaf(h.trap, "trap", 0, func([]expr) {
		// Several harts may trap at once. The first to have the console reports.
		hart := h.hart()
		h.lock(hart)
		h.If(h.get(stateEnding).NonZero(), func() {
			h.Set(hart.At(hartWants), k(0))
			h.Goto(h.park)
		})
		h.Set(h.get(stateEnding), k(1))
		h.useStack(h.at(trapArea))
		h.Goto(report)
	})
	h.Func(report, "report a trap", func() {
		id, cause, pc, address, signal := h.Var(k(0)), h.Var(k(0)), h.Var(k(0)), h.Var(k(0)), h.Var(k(0))
		h.cpu.readID(id)
		h.cpu.readTrap(cause, pc, address, signal)
		h.send(trapFrame, id, cause, pc, address)
		if h.hooks.Faulted != 0 {
			entry := port.AddressOf(h.entry)
			h.If(pc.Sub(entry).Ge(port.AddressOf(h.modules).Sub(entry)), func() { // as Image.InModule
				h.SetSelf(k(h.heap.Base))
				h.Call(h.hooks.Faulted, h.at(faultBuffer), signal, pc)
			})
		}
		h.Call(h.hooks.Exit, k(unchecked))
	})
	h.Func(h.hooks.Exit, "exit", h.exit)
}

func (h *host) exit() {
	status := h.Arg(0)
	h.SetIf(h.get(stateFailed).NonZero(), status, k(failed))
	h.lock(h.hart())
	h.Set(h.get(stateEnding), k(1))
	h.send(endFrame, status)
	if h.hooks.Faulted == 0 && h.Console.Kind != Dump {
		for value, word := range [...]string{passed: h.success, failed: verdicts[failed], unchecked: verdicts[unchecked]} {
			h.If(status.Eq(k(value)), func() { h.printText("concord: " + word + "\n") })
		}
	}
	h.closeConsole(status)
	if h.Finish != 0 { // as SiFive's test device takes it
		word := h.Var(k(0x5555))
		h.SetIf(status.NonZero(), word, status.Shl(16).Or(k(0x3333)))
		h.Set(k(h.Finish).U32(0), word)
		h.cpu.fenceDevices()
	}
	h.cpu.powerOff()
	h.Goto(h.park)
}

func (h *host) printText(s string) {
	t := text{h.Label(), s + "\x00"}
	h.texts = append(h.texts, t)
	h.Call(h.print, port.AddressOf(t.Label), k(len(s)))
}
