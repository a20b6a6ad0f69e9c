package bare

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// A host is the harness.Host of one image.
type host struct {
	*port.Builder
	*Board
	Machine *port.Machine
	cpu     cpu
	hooks   *harness.Hooks
	id      uint32 // of the image, in each of its frames
	// success is what a standalone runtime prints if its status is 0.
	success string
	threads int // the most that it runs at once

	// Labels of data, and of the host's own functions.
	entry, modules, hartIDs, toHost                              asm.Label
	arrive, trap, park, schedule, moveTo, frame, put, print, sum asm.Label
	// texts holds the constant strings that it prints.
	texts []text
}

type text struct {
	asm.Label
	bytes string
}

// A cpu adds the code that the portable assembler has no words for.
type cpu interface {
	// boot adds the entry point. It readies each hart to run the harness and to
	// go to host.trap on a trap, and ends at host.arrive.
	boot()
	// probe notes the counters of the first hart.
	probe()
	// startHart asks for a hart to be started, and sets failed unless it will be.
	startHart(id, failed expr)
	readID(variable expr)
	// setHart and readHart keep a hart's record where no test can change it.
	setHart(record expr)
	readHart(variable expr)
	readCycles(variable expr)
	readNanoseconds(variable expr)
	// readTrap says what has happened. The signal is Linux's for such a trap.
	readTrap(cause, pc, address, signal expr)
	// fenceDevices orders all accesses to memory and devices.
	fenceDevices()
	// clean lets what is outside the caches see some memory.
	clean(start, end expr)
	// evict makes the next load from an address miss.
	evict(address expr)
	// semihost asks the debugger or simulator for a service.
	semihost(operation, argument expr)
	relax()
	sleep()
	powerOff()
}

// Define implements harness.Host.
func (h *host) Define(b *port.Builder, hooks *harness.Hooks) {
	h.Builder, h.Machine, h.hooks, h.cpu = b, b.Machine, hooks, riscvCPU{h}
	if b.Machine == port.AArch64 {
		h.cpu = armCPU{h}
	}
	for _, l := range []*asm.Label{&h.modules, &h.hartIDs, &h.toHost, &h.arrive, &h.trap, &h.park, &h.schedule, &h.moveTo, &h.frame, &h.put, &h.print, &h.sum} {
		*l = b.Label()
	}
	h.entry = b.Here()
	h.cpu.boot()
	h.defineStart()
	h.defineThreads()
	h.defineOutput()
	h.defineEnd()

	b.Func(hooks.Clock, "clock", h.clock)
	b.Func(hooks.Next, "next module", h.next)
	if hooks.Faulted != 0 {
		b.Func(hooks.Arena, "arena", func() { b.Return(k(h.Arena.Base)) })
	} else {
		b.Func(hooks.Isolate, "isolate", func() {
			function, argument := b.Arg(0), b.Arg(1)
			status := b.Var(b.CallAddress(function, argument))
			b.SetIf(status.Eq(k(failed)), h.get(stateFailed), status)
			b.Return(status)
		})
		b.Func(hooks.Describe, "describe", func() { b.Set(b.Arg(0).U8(0), k(0)) })
	}

	b.Align(8)
	b.Mark(h.hartIDs)
	for _, id := range h.Harts {
		b.Words(int(id))
	}
	for i := range h.Harts { // any spin table follows
		if table := h.Start.Table; len(table) == 1 {
			b.Words(int(table[0]) + 8*i)
		} else if table != nil {
			b.Words(int(table[i]))
		}
	}
	for _, t := range h.texts {
		b.Mark(t.Label)
		b.Data(t.bytes)
	}
}

// at returns an address in the host's state.
func (h *host) at(offset int) expr { return k(h.state.Base + uint64(offset)) }

// get returns a field of that state.
func (h *host) get(f field) expr { return h.at(0).At(f) }

// hart returns a new variable with this hart's record.
func (h *host) hart() expr {
	record := h.Var(k(0))
	h.cpu.readHart(record)
	return record
}

// hartsEnd returns the end of the records of the harts.
func (h *host) hartsEnd() expr { return h.at(hartRecords + hartSize*len(h.Harts)) }

// useStack gives this hart the stack of an area.
func (h *host) useStack(area expr) {
	h.Scope(func() { h.Set(port.Register(h.Machine.SP), h.Var(area.Plus(areaSize))) })
}

// defineStart adds what each hart does once its caches are on.
func (h *host) defineStart() {
	start := h.Label()
	h.Leaf(h.park, "park", 0, func([]expr) { h.Loop(func(asm.Label) { h.cpu.sleep() }) })
	h.Leaf(h.arrive, "arrive", 0, func([]expr) {
		record, id := h.Var(h.at(hartRecords)), h.Var(k(0))
		h.cpu.readID(id)
		h.Scope(func() {
			listed := h.Var(port.AddressOf(h.hartIDs))
			h.While(listed.At(0).Ne(id), func() {
				h.Inc(listed, k(8))
				h.Inc(record, k(hartSize))
				h.GotoIf(record.Eq(h.hartsEnd()), h.park)
			})
		})
		h.cpu.setHart(record)
		h.If(record.Eq(h.at(hartRecords)), func() {
			h.useStack(h.at(mainArea))
			h.Goto(start)
		})
		// RAM may hold anything, so each side trusts only a word that it has cleared itself.
		h.Set(record.At(hartGo), k(0))
		h.Fence(port.Full)
		h.poll(record.At(hartGo).NonZero(), record, func() { h.SetIf(record.At(hartHello).Ne(k(1)), record.At(hartHello), k(1)) })
		h.Fence(port.Full)
		h.Goto(h.schedule)
	})
	h.Func(start, "start", h.start)
}

// start clears the state, gathers the other harts and calls the harness.
func (h *host) start() {
	h.clear(h.at(0), h.at(cleared))
	h.clear(k(h.heap.Base), k(h.heap.Base+1<<10))
	h.Scope(func() {
		number := h.Var(k(0))
		h.Range(h.at(hartRecords), h.hartsEnd(), k(hartSize), func(record expr) {
			h.Inc(number, k(1))
			h.Set(record.At(hartNumber), number)
			h.Set(record.At(hartSlot), h.at(slotTable))
			h.Set(record.At(hartHello), k(0))
			h.Set(record.At(hartWants), k(0))
		})
	})
	h.clear(h.at(slotTable), h.slotsEnd())
	h.Set(h.at(slotTable).At(slotArea), h.at(mainArea))
	h.Set(h.get(harness.StartHeap), k(h.heap.Base))
	h.Set(h.get(harness.StartHeapSize), k(h.heap.Size))
	h.Fence(port.Full)
	h.cpu.probe()
	h.openConsole()
	h.send(beginFrame)

	listed := h.Var(port.AddressOf(h.hartIDs))
	h.Range(h.at(hartRecords+hartSize), h.hartsEnd(), k(hartSize), func(record expr) {
		h.Inc(listed, k(8))
		h.gather(record, listed.At(0))
	})
	h.send(beatFrame) // all are here; it also shows how fast the device is
	h.Call(h.hooks.Main, h.at(0))
}

// gather starts a hart and lets it in. If that takes long, it says whom it is waiting for.
func (h *host) gather(record, id expr) {
	const patience = 1 << 10
	failed := h.Var(k(0))
	h.cpu.startHart(id, failed)
	h.If(failed.NonZero(), func() {
		h.send(refusedFrame, id, failed)
		h.Call(h.hooks.Exit, k(unchecked))
	})
	turns := h.Var(k(0))
	h.poll(record.At(hartHello).NonZero(), record, func() {
		h.If(turns.Eq(k(patience)), func() { h.send(waitingFrame, id) })
		h.SetIf(k(patience).Ge(turns), turns, turns.Plus(1))
	})
	h.Fence(port.Full)
	h.Set(record.At(hartGo), k(1))
}

func (h *host) clear(start, end expr) {
	h.Scope(func() {
		end, zero := h.Var(end), h.Var(k(0))
		h.Range(start, end, k(h.Machine.WordSize), func(at expr) { h.Set(at.At(0), zero) })
	})
}

func (h *host) clock() {
	now := h.Var(k(0))
	if h.Lean() {
		h.cpu.readCycles(now)
	} else {
		h.cpu.readNanoseconds(now)
	}
	h.Return(now)
}

// toNanoseconds scales a count of the timer. A timer of over 1 GHz counts as one of 1 GHz.
func (h *host) toNanoseconds(ticks expr) {
	h.Set(ticks, ticks.Mul(k(max(1, (1e9+h.Hertz/2)/h.Hertz))))
}

// next walks the modules, which end with a size of 0. A bench hears of each step.
func (h *host) next() {
	module := h.Arg(0)
	if h.Console.Kind == Port {
		h.cpu.fenceDevices()
		h.Set(h.register(portMark), k(0))
		h.cpu.fenceDevices()
	}
	h.IfElse(module.Zero(), func() { h.Set(module, port.AddressOf(h.modules)) }, func() { h.Inc(module, module.At(0)) })
	h.ReturnIf(module.At(0).Zero(), k(0))
	h.Return(module)
}
