// Package image turns the harness into files: a static Linux executable, or
// a bundle of sources for a machine with a C compiler.
package image

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

type expr = port.Expr

func k(n int) expr { return port.K(n) }

// The memory of a Linux image. It lies below 2 GiB, where X86 tests can reach it.
const (
	codeAddress   = 0x40_0000
	dataAddress   = 0x1000_0000 // the Start record, then the first thread's signal stack
	heapAddress   = dataAddress + 128<<10
	moduleAddress = heapAddress + harness.HeapSize + 16<<20
	arenaAddress  = 0x3000_0000

	signalStackSize = 64 << 10
	scratchSize     = 256 // at the start of a thread's area
)

// Arguments of system calls that are the same on every machine.
const (
	readWrite, readExecute = 3, 5
	privateFixedAnonymous  = 0x32
	setTHPDisable          = 41
	asThread               = 0x100 | 0x200 | 0x400 | 0x800 | 0x10000 | 0x40000 // VM, FS, FILES, SIGHAND, THREAD, SYSVSEM
)

// A linuxABI holds the facts about Linux that depend on the machine.
type linuxABI struct {
	read, write, exit, exitGroup, clone, waitID, mmap, mprotect, madvise, prctl, uname    int
	yield, getAffinity, setAffinity, clock, setTimer, sigAction, sigAltStack, futex, poll int
	// pcOffset is the place of the program counter in a ucontext.
	pcOffset int
}

func abiOf(m *port.Machine) linuxABI {
	if m == port.X86_64 {
		return linuxABI{
			read: 0, write: 1, exit: 60, exitGroup: 231, clone: 56, waitID: 247, mmap: 9, mprotect: 10, madvise: 28, prctl: 157, uname: 63,
			yield: 24, getAffinity: 204, setAffinity: 203, clock: 228, setTimer: 38, sigAction: 13, sigAltStack: 131,
			futex: 202, poll: 271, pcOffset: 168,
		}
	}
	abi := linuxABI{
		read: 63, write: 64, exit: 93, exitGroup: 94, clone: 220, waitID: 95, mmap: 222, mprotect: 226, madvise: 233, prctl: 167, uname: 160,
		yield: 124, getAffinity: 123, setAffinity: 122, clock: 113, setTimer: 103, sigAction: 134, sigAltStack: 132,
		futex: 98, poll: 73, pcOffset: 176,
	}
	switch m {
	case port.AArch64:
		abi.pcOffset = 440
	case port.RV32:
		abi.clock, abi.futex, abi.poll, abi.pcOffset = 403, 422, 414, 160
	}
	return abi
}

// Linux is the host that makes system calls by itself, with no C library.
type Linux struct {
	// Remote is for an image that no parent watches over. It then writes a zero
	// to stream 2 each second, and exits as soon as its input is closed.
	Remote bool
}

type linux struct {
	*port.Builder
	linuxABI
	hooks *harness.Hooks
}

// Define implements harness.Host.
func (h Linux) Define(b *port.Builder, hooks *harness.Hooks) {
	l := linux{b, abiOf(b.Machine), hooks}
	handler := b.Label()
	l.entry(handler, h.Remote)
	b.Func(hooks.Exit, "exit", func() { b.Syscall(l.exitGroup, b.Arg(0)) })
	b.Func(hooks.Yield, "yield", func() { b.Syscall(l.yield) })
	b.Func(hooks.Write, "write", l.writeAll)
	b.Func(hooks.Clock, "clock", l.readClock)
	b.Func(hooks.Cores, "cores", l.listCores)
	b.Func(hooks.Pin, "pin", l.pin)
	b.Func(hooks.Spawn, "spawn", l.spawn)
	b.Func(hooks.Join, "join", l.join)
	b.Func(hooks.Watch, "watch", l.watch)
	if hooks.Faulted != 0 {
		b.Func(hooks.Next, "receive a module", l.receive)
		b.Func(hooks.Arena, "arena", l.mapArena)
		b.Func(handler, "signal handler", l.handleFault)
	} else {
		b.Func(hooks.Next, "next module", l.nextInImage)
		b.Func(hooks.Isolate, "isolate", l.isolate)
		b.Func(hooks.Describe, "describe", l.describe)
	}
}

// setWords stores the fields of a C structure that has only words.
func (l linux) setWords(at expr, values ...expr) {
	for i, value := range values {
		l.Set(at.Load(i*l.Machine.WordSize, 0, false), value)
	}
}

// entry is where the kernel starts the program, with argc at the stack pointer.
func (l linux) entry(handler asm.Label, isRemote bool) {
	const onStack, sigInfo = 0x08000000, 4
	start := l.Label()
	l.Entry(start)
	l.Func(start, "start", func() {
		stack, record := l.Arg(0), l.Var(k(dataAddress))
		l.Set(record.At(harness.StartHeap), k(heapAddress))
		l.Set(record.At(harness.StartHeapSize), k(harness.HeapSize))
		l.Set(record.At(harness.StartArgc), stack.At(0))
		l.Set(record.At(harness.StartArgv), stack.Plus(l.Machine.WordSize))
		// Huge pages would multiply the little memory that is touched.
		l.Syscall(l.prctl, k(setTHPDisable), k(1), k(0), k(0), k(0))

		if l.hooks.Faulted != 0 {
			area := l.Var(record.Plus(4096))
			l.useSignalStack(area)
			// x86-64 wants a restorer, though the handler never returns.
			flags := onStack | sigInfo
			if l.Machine == port.X86_64 {
				flags |= 0x04000000
			}
			l.setWords(area, port.AddressOf(handler), k(flags), k(0), k(0), k(0))
			for _, signal := range harness.FaultSignals {
				l.Syscall(l.sigAction, k(signal), area, k(0), k(8))
			}
		}
		if isRemote {
			l.startMinder()
		}
		l.Call(l.hooks.Main, record)
	})
}

// startMinder starts the thread that keeps in touch with a remote concord.
func (l linux) startMinder() {
	const peerClosed = 0x2000 // poll reports the other ways to hang up unasked
	area := l.Var(k(heapAddress - 4096))
	l.If(l.Syscall(l.clone, k(asThread), area, k(0), k(0), k(0)).Zero(), func() {
		input, second, zero := area, area.Plus(16), area.Plus(32)
		l.Set(input.U32(4), k(peerClosed))
		l.Loop(func(closed asm.Label) {
			l.setWords(second, k(1), k(0), k(0), k(0))
			l.GotoIf(l.Syscall(l.poll, input, k(1), second, k(0), k(0)).Eq(k(1)), closed)
			l.Syscall(l.write, k(2), zero, k(1))
		})
		l.Syscall(l.exitGroup, k(0))
	})
}

// useSignalStack makes signals use a thread's area, as a test may take the stack pointer.
func (l linux) useSignalStack(area expr) {
	l.setWords(area.Plus(64), area.Plus(scratchSize), k(0), k(signalStackSize))
	l.Syscall(l.sigAltStack, area.Plus(64), k(0))
}

func (l linux) handleFault() {
	signal, info, context := l.CArg(0), l.CArg(1), l.CArg(2)
	l.SetSelf(k(heapAddress))
	l.Call(l.hooks.Faulted, info, signal, context.Load(l.pcOffset, 0, false))
}

// transfer reads or writes n bytes, and jumps to failed if it cannot.
func (l linux) transfer(call int, stream, bytes, n expr, failed asm.Label) {
	const interrupted = -4
	l.While(n.NonZero(), func() {
		done := l.Var(l.Syscall(call, stream, bytes, n))
		l.If(done.Ne(k(interrupted)), func() {
			l.GotoIf(done.Plus(-1).Negative(), failed)
			l.Inc(bytes, done)
			l.Set(n, n.Sub(done))
		})
	})
}

func (l linux) writeAll() {
	stream, bytes, n, failed := l.Arg(0), l.Arg(1), l.Arg(2), l.Label()
	l.transfer(l.write, stream, bytes, n, failed)
	l.Leave()
	l.Mark(failed)
	l.Syscall(l.exitGroup, k(2))
}

// receive reads a module from the input into fresh pages. Making them executable also
// brings the instruction caches up to date.
func (l linux) receive() {
	failed := l.Label()
	size, at, n := l.Var(k(0)), l.Var(l.Local(8)), l.Var(k(8))
	l.transfer(l.read, k(0), at, n, failed)
	l.Set(size, at.Load(-8, 0, false))
	l.Set(at, l.Syscall(l.mmap, k(moduleAddress), size, k(readWrite), k(privateFixedAnonymous), k(-1), k(0)))
	l.GotoIf(at.Ne(k(moduleAddress)), failed)
	l.Set(at.At(0), size)
	l.Inc(at, k(8))
	l.Set(n, size.Plus(-8))
	l.transfer(l.read, k(0), at, n, failed)
	l.GotoIf(l.Syscall(l.mprotect, k(moduleAddress), size, k(readExecute)).NonZero(), failed)
	l.Return(k(moduleAddress))
	l.Mark(failed)
	l.Return(k(0))
}

// mapArena asks for huge pages, so that addresses that share a set of a cache
// in the arena also do in physical memory. It gets them by touching each.
func (l linux) mapArena() {
	const wantHugePages, hugePage = 14, 2 << 20
	arena, size := k(arenaAddress), k(harness.MaxSpan)
	l.Syscall(l.mmap, arena, size, k(readWrite), k(privateFixedAnonymous), k(-1), k(0))
	l.Syscall(l.prctl, k(setTHPDisable), k(0), k(0), k(0), k(0))
	l.Syscall(l.madvise, arena, size, k(wantHugePages))
	l.Range(arena, arena.Add(size), k(hugePage), func(page expr) { l.Set(page.At(0), page) })
	l.Syscall(l.prctl, k(setTHPDisable), k(1), k(0), k(0), k(0))
	l.Return(arena)
}

// nextInImage walks the modules of the image, which end with a size of 0.
func (l linux) nextInImage() {
	module := l.Arg(0)
	l.IfElse(module.Zero(), func() { l.Set(module, k(moduleAddress)) }, func() { l.Inc(module, module.At(0)) })
	l.ReturnIf(module.At(0).Zero(), k(0))
	l.Return(module)
}

func (l linux) readClock() {
	const monotonic = 1
	time := l.Var(l.Local(16))
	l.Syscall(l.clock, k(monotonic), time)
	l.Return(time.At(0).Mul(k(1e9)).Add(time.At(1)))
}

const maskSize = harness.MaxCores / 8

func (l linux) listCores() {
	list, mask := l.Arg(0), l.Var(l.Local(maskSize))
	size, count := l.Var(l.Syscall(l.getAffinity, k(0), k(maskSize), mask)), l.Var(k(0))
	l.ReturnIf(size.Plus(-1).Negative(), k(1)) // then CPU 0 is the one that is known
	l.Count(size.Shl(3), func(cpu expr) {
		l.If(mask.Add(cpu.Shr(3)).U8(0).And(cpu.And(k(7)).Bit()).NonZero(), func() {
			l.Set(list.Index(count), cpu)
			l.Inc(count, k(1))
		})
	})
	l.Return(count)
}

func (l linux) pin() {
	cpu, mask := l.Arg(0), l.Var(l.Local(maskSize))
	l.Count(k(maskSize), func(i expr) { l.Set(mask.Add(i).U8(0), k(0)) })
	l.Set(mask.Add(cpu.Shr(3)).U8(0), cpu.And(k(7)).Bit())
	l.Return(l.Syscall(l.setAffinity, k(0), k(maskSize), mask))
}

// spawn keeps a flag at the start of the area, which is set while the thread needs it.
func (l linux) spawn() {
	function, argument, area := l.Arg(0), l.Arg(1), l.Arg(2)
	l.Set(area.At(0), k(1))
	l.Fence(port.Full)
	id := l.Var(l.Syscall(l.clone, k(asThread), area.Plus(harness.ThreadArea), k(0), k(0), k(0)))
	l.If(id.Zero(), func() {
		l.useSignalStack(area)
		l.CallAddress(function, argument)
		l.Fence(port.Full)
		l.Set(area.At(0), k(0))
		l.Syscall(l.exit, k(0))
	})
	l.Return(id.Sar(31))
}

func (l linux) join() {
	area := l.Arg(0)
	l.While(area.At(0).NonZero(), func() { l.Syscall(l.yield) })
	l.Fence(port.Acquire)
}

func (l linux) watch() {
	const cpuTime = 2
	milliseconds, timer := l.Arg(0), l.Var(l.Local(32))
	l.setWords(timer, k(0), k(0), milliseconds.Div(k(1000)), milliseconds.Mod(k(1000)).Mul(k(1000)))
	l.Syscall(l.setTimer, k(cpuTime), timer, k(0))
}

// isolate forks. The child dies with its parent.
func (l linux) isolate() {
	const sigCHLD, sigKILL, setDeathSignal, byPID, exited, normally = 17, 9, 1, 1, 4, 1
	function, argument, info := l.Arg(0), l.Arg(1), l.Var(l.Local(128))
	child := l.Var(l.Syscall(l.clone, k(sigCHLD), k(0), k(0), k(0), k(0)))
	l.ReturnIf(child.Negative(), k(harness.Signalled))
	l.If(child.Zero(), func() {
		l.Syscall(l.prctl, k(setDeathSignal), k(sigKILL), k(0), k(0), k(0))
		l.Set(argument, l.CallAddress(function, argument))
		l.Syscall(l.exitGroup, argument)
	})
	l.ReturnIf(l.Syscall(l.waitID, k(byPID), child, info, k(exited), k(0)).NonZero(), k(harness.Signalled))
	code, status := info.U32(8), info.U32(16+l.Machine.WordSize)
	l.ReturnIf(code.Eq(k(normally)), status)
	l.Return(status.Plus(harness.Signalled))
}

func (l linux) describe() {
	const nodeName, fieldSize = 65, 65
	buffer := l.Arg(0)
	l.Syscall(l.uname, buffer)
	l.Count(k(fieldSize), func(i expr) { l.Set(buffer.Add(i).U8(0), buffer.Add(i).U8(nodeName)) })
}
