package image

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// The memory of a gem5 image. It starts with the arena.
const (
	Gem5Address = 0x1000_0000
	Gem5Size    = gem5Heap + Gem5HeapSize - Gem5Address
	// Gem5HeapSize is the size of its heap, and Gem5ModuleSize that of its largest module.
	Gem5HeapSize, Gem5ModuleSize = 96 << 20, 8 << 20
	// Gem5Cores is the most that it can use.
	Gem5Cores = 256

	gem5Host   = Gem5Address + harness.MaxSpan // the Start record, and then the fields below
	gem5Bunks  = gem5Host + 4096
	gem5Module = gem5Host + 8<<20
	gem5Heap   = gem5Module + Gem5ModuleSize

	// A bunk is a thread's own memory: its orders, a word to sleep on, and a stack.
	bunkSize, bunkBell = 8<<10 + 128, 2048
	// The start of a module is cached ahead, or its first run would wait for memory at each line.
	cachedModule, cacheLine = 64 << 10, 64
	// untouched is never loaded or stored, so gem5 can always read it from memory.
	untouched = gem5Module - 4096
)

// The fields that follow the Start record, and those of a bunk.
const (
	gem5Cores   = harness.StartFields + iota
	gem5Spawned // the bunk of the last thread that has work
)

const (
	bunkFunction port.Field = iota // 0 once it has returned
	bunkArgument
)

func bunkOf(core expr) expr { return core.Mul(k(bunkSize)).Plus(gem5Bunks) }

// Gem5 is the host for gem5's emulation of Linux, where every cycle is dear and
// there are no signals. It starts a thread on each core once, and those with
// no work sleep. It also runs on Linux itself.
//
// It writes ? to stream 2 and waits for a number of four bytes: that of its
// cores once it has mapped its memory, and then the size of each module that follows.
// A zero on stream 2 shows progress.
type Gem5 struct{}

type gem5 struct {
	linux
	host expr
}

// ELF returns the executable of a runtime for this host. It has no zeroed
// data, which gem5 would fill a line at a time.
func (Gem5) ELF(m *port.Machine, runtime *asm.Unit) ([]byte, error) {
	return linuxELF(m, runtime, nil, 0)
}

// Define implements harness.Host.
func (Gem5) Define(b *port.Builder, hooks *harness.Hooks) {
	g := gem5{linux{b, abiOf(b.Machine), hooks}, k(gem5Host)}
	start, ask, serve := b.Label(), b.Label(), b.Label()
	b.Entry(start)
	b.Func(start, "start", func() { g.start(ask, serve) })
	b.Func(ask, "ask for input", g.ask)
	b.Func(serve, "serve", g.serve)
	b.Func(hooks.Exit, "exit", func() { b.Syscall(g.exitGroup, b.Arg(0)) })
	b.Func(hooks.Yield, "yield", func() { b.Syscall(g.yield) })
	b.Func(hooks.Write, "write", g.writeCached)
	b.Func(hooks.Clock, "clock", g.readCycles)
	b.Func(hooks.Cores, "cores", g.listCores)
	b.Func(hooks.Pin, "pin", func() { b.Return(k(0)) })
	b.Func(hooks.Spawn, "spawn", g.spawn)
	b.Func(hooks.Join, "join", g.join)
	b.Func(hooks.Watch, "watch", func() { b.If(b.Arg(0).NonZero(), func() { b.Syscall(g.write, k(2), k(untouched), k(1)) }) })
	b.Func(hooks.Arena, "arena", func() { b.Return(k(Gem5Address)) })
	b.Func(hooks.Next, "receive a module", func() { g.receive(ask) })
}

func (g gem5) start(ask, serve asm.Label) {
	const readWriteExecute = 7
	g.Syscall(g.mmap, k(Gem5Address), k(Gem5Size), k(readWriteExecute), k(privateFixedAnonymous), k(-1), k(0))
	cores := g.Var(g.Call(ask, k(0)))
	g.Set(g.host.At(harness.StartHeap), k(gem5Heap))
	g.Set(g.host.At(harness.StartHeapSize), k(Gem5HeapSize))
	g.Set(g.host.At(gem5Cores), cores)
	g.Set(g.host.At(gem5Spawned), k(gem5Bunks))
	g.Range(k(1), cores, k(1), func(core expr) {
		bunk := g.Var(bunkOf(core))
		id := g.Var(g.Syscall(g.clone, k(asThread), bunk.Plus(bunkSize), k(0), k(0), k(0)))
		g.If(id.Zero(), func() { g.Call(serve, bunk) })
		g.If(id.Negative(), func() { g.Syscall(g.exitGroup, k(2)) })
	})
	g.Range(k(gem5Module), k(gem5Module+cachedModule), k(cacheLine), g.Touch)
	g.Call(g.hooks.Main, g.host)
}

// ask returns the next number of the input, whose end only means that more is to come.
// The wait is free, so it takes back the lines of as many bunks as its argument says.
func (g gem5) ask() {
	cores, letter := g.Arg(0), g.Var(g.Local(8))
	g.Set(letter.At(0), k('?'))
	g.Syscall(g.write, k(2), letter, k(1))
	g.Count(cores, func(core expr) { g.Set(bunkOf(core).At(bunkFunction), k(0)) })
	g.Loop(func(got asm.Label) { g.GotoIf(g.Syscall(g.read, k(0), letter, k(4)).Eq(k(4)), got) })
	g.Return(letter.U32(0))
}

func (g gem5) receive(ask asm.Label) {
	// The input is a file, so one call reads all. gem5 takes its time over each byte that is asked for.
	size := g.Var(g.Call(ask, g.host.At(gem5Cores)))
	g.ReturnIf(g.Syscall(g.read, k(0), k(gem5Module), size).Ne(size), k(0))
	g.Return(k(gem5Module))
}

// writeCached loads what it is about to write. gem5 reads that behind Ruby's
// back, and may fail to find a line that is on its way between two caches.
func (g gem5) writeCached() {
	const piece = 4096
	stream, bytes, left, failed := g.Arg(0), g.Arg(1), g.Arg(2), g.Label()
	g.While(left.NonZero(), func() {
		n := g.Var(left)
		g.AtMost(n, k(piece))
		g.Set(left, left.Sub(n))
		g.Range(bytes.And(k(-cacheLine)), g.Var(bytes.Add(n)), k(cacheLine), g.Touch)
		g.transfer(g.write, stream, bytes, n, failed)
	})
	g.Leave()
	g.Mark(failed)
	g.Syscall(g.exitGroup, k(2))
}

// readCycles returns 0 on a machine where a program cannot count them.
func (g gem5) readCycles() {
	if g.Machine == port.X86_64 {
		g.Emit("rdtsc")
	} else {
		g.Return(k(0))
	}
}

func (g gem5) listCores() {
	list := g.Arg(0)
	g.Count(g.host.At(gem5Cores), func(core expr) { g.Set(list.Index(core), core) })
	g.Return(g.host.At(gem5Cores))
}

// The operations of a private futex.
const futexWait, futexWake = 128, 129

// serve is all that a thread other than the first does. Its bell is always 0, so it always sleeps.
func (g gem5) serve() {
	bunk := g.Arg(0)
	g.Loop(func(asm.Label) {
		g.If(g.Syscall(g.futex, bunk.Plus(bunkBell), k(futexWait), k(0), k(0)).Zero(), func() {
			g.Fence(port.Acquire)
			g.CallAddress(bunk.At(bunkFunction), bunk.At(bunkArgument))
			g.Fence(port.Full)
			g.Set(bunk.At(bunkFunction), k(0))
		})
	})
}

// spawn rings until a sleeper wakes, as the thread may still be on its way to bed.
func (g gem5) spawn() {
	function, argument := g.Arg(0), g.Arg(1)
	bunk := g.Var(g.host.At(gem5Spawned).Plus(bunkSize))
	g.ReturnIf(bunk.Ge(bunkOf(g.host.At(gem5Cores))), k(1))
	g.Set(g.host.At(gem5Spawned), bunk)
	g.Set(bunk.At(bunkArgument), argument)
	g.Set(bunk.At(bunkFunction), function)
	g.Fence(port.Full)
	g.Loop(func(woken asm.Label) {
		g.GotoIf(g.Syscall(g.futex, bunk.Plus(bunkBell), k(futexWake), k(1)).Eq(k(1)), woken)
	})
	g.Return(k(0))
}

// join waits for all threads, so that the misses overlap and later calls cost nothing.
func (g gem5) join() {
	busy := g.Var(k(0))
	g.DoWhile(busy.NonZero(), func() {
		g.Set(busy, k(0))
		g.Range(k(gem5Bunks), g.host.At(gem5Spawned), k(bunkSize), func(bunk expr) {
			g.Set(busy, busy.Or(bunk.Plus(bunkSize).At(bunkFunction)))
		})
	})
	g.Set(g.host.At(gem5Spawned), k(gem5Bunks))
	g.Fence(port.Acquire)
}
