package bare

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// Threads share harts by yielding, and move by naming the hart that is to run
// them next. Only that hart takes a thread up, so no atomic is needed, and a
// core with broken atomics still runs the harness.

func (h *host) defineThreads() {
	begin := h.Label()
	h.Leaf(h.schedule, "schedule", 0, func([]expr) { h.runNextThread() })
	h.Leaf(begin, "begin a thread", 0, func([]expr) { h.beginThread() })
	h.Func(h.moveTo, "move to a hart", h.suspend)
	h.Func(h.hooks.Spawn, "spawn", func() { h.spawn(begin) })
	h.Func(h.hooks.Join, "join", h.join)
	h.Func(h.hooks.Yield, "yield", h.yield)
	h.Func(h.hooks.Pin, "pin", h.pin)
	if h.refetches() {
		h.hooks.Refetch = h.Label()
		h.Func(h.hooks.Refetch, "refetch", func() { h.cpu.evict(h.Arg(0)) })
	}
	h.Func(h.hooks.Cores, "cores", func() {
		list := h.Arg(0)
		h.Count(k(len(h.Harts)), func(i expr) { h.Set(list.Index(i), i) })
		h.Return(k(len(h.Harts)))
	})
}

func (h *host) slotsEnd() expr { return h.at(slotTable + h.threads*slotSize) }

// refetches reports whether polling guards against stale lines. That is for a
// design under test, and not for threads that must yield at once.
func (h *host) refetches() bool { return h.Lean() && h.threads == len(h.Harts) }

// poll runs turn until a condition on the word at an address holds. It needs no stack.
func (h *host) poll(until port.Cond, address expr, turn func()) {
	h.Scope(func() {
		left := h.Var(k(harness.RefetchTurns))
		h.Loop(func(done asm.Label) {
			h.Scope(turn)
			h.GotoIf(until, done)
			h.cpu.relax()
			if h.refetches() {
				h.Inc(left, k(-1))
				h.If(left.Zero(), func() {
					h.cpu.evict(address)
					h.Set(left, k(harness.RefetchTurns))
				})
			}
		})
	})
}

// runNextThread polls the slots, from the one after this hart's last. It needs no stack.
func (h *host) runNextThread() {
	hart := h.hart()
	number, slot := h.Var(hart.At(hartNumber)), hart
	h.Set(slot, hart.At(hartSlot))
	h.poll(slot.At(slotReady).Eq(number), slot, func() {
		h.Inc(slot, k(slotSize))
		h.SetIf(h.slotsEnd().Eq(slot), slot, h.at(slotTable))
	})
	h.Fence(port.Acquire)
	h.Set(slot.At(slotReady), k(0))
	h.Set(h.hart().At(hartSlot), slot)
	area := h.Var(slot.At(slotArea))
	h.Set(number, area.At(areaStack))
	h.Set(port.Register(h.Machine.SP), number)
	h.GotoAddress(area.At(areaResume))
}

// suspend is moveTo(number), which returns when that hart has taken the thread up.
func (h *host) suspend() {
	all, _ := h.Machine.Spare(nil)
	h.Lend(append(all, h.Machine.ReturnRegister()), all)
	number, resume := h.Arg(0), h.Label()
	slot := h.Var(h.hart().At(hartSlot))
	area := h.Var(slot.At(slotArea))
	h.Set(area.At(areaStack), h.Var(port.Register(h.Machine.SP)))
	h.Set(area.At(areaResume), port.AddressOf(resume))
	h.Fence(port.Full)
	h.Set(slot.At(slotReady), number)
	h.Goto(h.schedule)
	h.Mark(resume)
}

// spawn puts the thread of slot n on the nth hart after its own.
func (h *host) spawn(begin asm.Label) {
	function, argument, area := h.Arg(0), h.Arg(1), h.Arg(2)
	slot, number := h.Var(h.at(slotTable)), h.Var(h.hart().At(hartNumber))
	h.DoWhile(slot.At(slotArea).NonZero(), func() {
		h.Inc(slot, k(slotSize))
		h.ReturnIf(slot.Eq(h.slotsEnd()), k(1))
		h.SetIf(number.Eq(k(len(h.Harts))), number, k(0))
		h.Inc(number, k(1))
	})
	h.Set(area.At(areaStack), area.Plus(areaSize))
	h.Set(area.At(areaResume), port.AddressOf(begin))
	h.Set(area.At(areaFunction), function)
	h.Set(area.At(areaArgument), argument)
	h.Set(area.At(areaSlot), slot)
	h.Set(area.At(areaRunning), area)
	h.Set(slot.At(slotArea), area)
	h.Fence(port.Full)
	h.Set(slot.At(slotReady), number)
	h.Return(k(0))
}

// beginThread is all that a thread does. Once it has ended, its stack is not used.
func (h *host) beginThread() {
	area := h.Var(port.Register(h.Machine.SP).Plus(-areaSize))
	h.CallAddress(area.At(areaFunction), area.At(areaArgument))
	h.Fence(port.Full)
	h.Set(area.At(areaRunning), k(0))
	h.Goto(h.schedule)
}

func (h *host) join() {
	area := h.Arg(0)
	h.poll(area.At(areaRunning).Zero(), area, func() {
		if !h.refetches() { // the thread may be waiting for this hart
			h.Call(h.hooks.Yield)
		}
	})
	h.Fence(port.Acquire)
	h.Set(area.At(areaSlot).At(slotArea), k(0))
}

func (h *host) yield() {
	number, end := h.Var(h.hart().At(hartNumber)), h.Var(h.slotsEnd())
	h.Range(h.at(slotTable), end, k(slotSize), func(slot expr) {
		h.If(slot.At(slotReady).Eq(number), func() {
			h.Call(h.moveTo, number)
			h.Leave()
		})
	})
	h.cpu.relax()
}

func (h *host) pin() {
	number := h.Arg(0)
	h.ReturnIf(number.Ge(k(len(h.Harts))), k(1))
	h.Inc(number, k(1))
	h.If(h.hart().At(hartNumber).Ne(number), func() { h.Call(h.moveTo, number) })
	h.Return(k(0))
}
