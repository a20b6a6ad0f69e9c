package reference

import (
	"fmt"

	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// Constants of Linux.
const (
	interrupted = -4
	wouldBlock  = -11
	notASocket  = -88
	closeOnExec = 0x80000
	noSignal    = 0x4000
	readWrite   = 3
)

// defineProcesses defines how the library starts concord and talks to it.
func (l *library) defineProcesses() {
	l.Func(l.ask, "ask the server", l.askServer)
	l.Func(l.start, "start a server", l.startServer)
	l.Func(l.spawn, "start concord", l.spawnProgram)
	l.Func(l.transfer, "write all", l.writeAll)
	l.Func(l.die, "die", func() {
		message := l.Arg(0)
		length := l.Var(l.CallC(l.Import("strlen"), message))
		l.Call(l.transfer, k(2), message, length)
		l.CallC(l.Import("exit"), k(2))
	})
}

// dieIf ends the host with a message.
func (l *library) dieIf(c port.Cond, message string) {
	l.If(c, func() { l.Call(l.die, l.text("libconcord: "+message+"\n")) })
}

// retry sets a variable to the result of a system call that no signal has interrupted.
func (l *library) retry(result expr, call int, args ...expr) {
	l.DoWhile(result.Eq(k(interrupted)), func() { l.Set(result, l.Syscall(call, args...)) })
}

// writeAll returns 0 once all is written. A socket that has closed raises no SIGPIPE.
func (l *library) writeAll() {
	file, bytes, left, n := l.Arg(0), l.Arg(1), l.Arg(2), l.Var(k(0))
	l.While(left.NonZero(), func() {
		l.retry(n, l.Send, file, bytes, left, k(noSignal), k(0), k(0))
		l.If(n.Eq(k(notASocket)), func() { l.retry(n, l.Write, file, bytes, left) })
		l.ReturnIf(n.Negative(), n)
		l.Inc(bytes, n)
		l.Set(left, left.Sub(n))
	})
	l.Return(k(0))
}

func (l *library) askServer() {
	const privateAnonymousUnreserved, hugePages = 0x4022, 14
	data := l.Var(l.Block())
	n := l.Var(l.Syscall(l.GetPID))
	l.If(n.Ne(data.At(fPID)), func() {
		l.Set(data.At(fPID), n)
		l.Call(l.start)
	})
	reply := l.Var(data.At(fShared))
	l.DoWhile(reply.At(verdictField).Ne(k(done)), func() {
		socket := l.Var(data.At(fSocket))
		l.Call(l.transfer, socket, data, k(headerSize))
		word := l.Var(l.Local(8))
		l.retry(n, l.Read, socket, word, k(1))
		l.dieIf(n.Ne(k(1)), "its server process has ended or could not start")
		l.Fence(port.Acquire)
		l.Set(n, reply.Plus(movesField.Offset()))
		l.While(n.At(2).NonZero(), func() {
			l.CallC(l.Import("memmove"), n.At(0), n.At(1), n.At(2))
			l.Inc(n, k(moveSize))
		})
		l.If(reply.At(verdictField).Eq(k(fail)), func() { l.CallC(l.Import("exit"), k(2)) })
		l.If(reply.At(verdictField).Eq(k(allocate)), func() {
			l.Set(n, reply.At(numberField))
			l.Set(n, l.Syscall(l.Mmap, k(0), n, k(readWrite), k(privateAnonymousUnreserved), k(-1), k(0)))
			l.dieIf(n.Negative(), "cannot map the machine's memory; see ulimit -v")
			l.Set(data.At(fMemory), n)
			l.Set(word, reply.At(numberField))
			l.Syscall(l.Advise, n, word, k(hugePages))
		})
	})
}

// startServer also lets go of the server of a parent.
func (l *library) startServer() {
	const shared = 1
	data := l.Var(l.Block())
	n := l.Var(data.At(fShared))
	l.If(n.NonZero(), func() {
		l.Syscall(l.Munmap, n, k(sharedSize))
		l.Set(n, data.At(fSocket))
		l.Syscall(l.Close, n)
	})
	file := l.Var(l.memoryFile())
	l.Syscall(l.Truncate, file, k(sharedSize))
	l.Set(n, l.Syscall(l.Mmap, k(0), k(sharedSize), k(readWrite), k(shared), file, k(0)))
	l.dieIf(n.Negative(), "cannot share memory with its server process")
	l.Set(data.At(fShared), n)
	l.Set(data.At(fData), data)
	l.Set(n, l.arguments(l.program.Server))
	l.Set(n, l.Call(l.spawn, n, file))
	l.Set(data.At(fSocket), n)
	l.Syscall(l.Close, file)
}

func (l *library) memoryFile() expr {
	const closeOnExec = 1
	return l.Syscall(l.MemoryFile, l.text("concord"), k(closeOnExec))
}

// arguments returns the address of an argv on the stack.
func (l *library) arguments(args []string, more ...expr) expr {
	var words []expr
	for _, arg := range args {
		words = append(words, l.text(arg))
	}
	words = append(append(words, more...), k(0))
	list := l.Local(8 * len(words))
	for i, word := range words {
		l.Set(list.At(port.Field(i)), word)
	}
	return list
}

// spawnProgram takes an argv and the shared file, and returns a socket to the
// new process. That is a grandchild in a session of its own, so that the host's
// calls of wait and its terminal's signals pass it by. It ends when the socket closes.
func (l *library) spawnProgram() {
	const unixDomain, stream, setMask, sigCHLD, allKinds = 1, 1, 2, 17, 0x40000000
	args, shared := l.Arg(0), l.Arg(1)
	program, local := l.Var(l.memoryFile()), l.Var(l.Local(24))
	sockets, all, mask := local, local.Plus(8), local.Plus(16)
	n := l.Var(l.Call(l.transfer, program, l.Payload(), k(len(l.program.Executable))))
	l.dieIf(n.NonZero(), "cannot write its server program to memory")
	l.Set(n, l.Syscall(l.SocketPair, k(unixDomain), k(stream|closeOnExec), k(0), sockets))
	l.dieIf(n.NonZero(), "cannot make a socket")

	// No handler of the host may run in the children. The first ends with no signal, where that is possible.
	l.Set(all.At(0), k(-1))
	l.Syscall(l.SignalMask, k(setMask), all, mask, k(8))
	fork := func(signal int) { l.Set(n, l.Syscall(l.Clone, k(signal), k(0), k(0), k(0), k(0))) }
	fork(0)
	l.If(n.Negative(), func() { fork(sigCHLD) })
	l.If(n.Zero(), func() {
		end := l.Label()
		fork(sigCHLD)
		l.GotoIf(n.NonZero(), end)
		l.Set(local, local.U32(4))
		l.become(args, end, local, shared, program)
	})
	l.If(n.Negative().Not(), func() { l.Syscall(l.Wait, n, k(0), k(allKinds), k(0)) })
	l.Syscall(l.SignalMask, k(setMask), mask, k(0), k(8))
	l.Syscall(l.Close, program)
	l.Set(n, sockets.U32(4))
	l.Syscall(l.Close, n)
	l.Return(sockets.U32(0))
}

// become runs the program with some files, from socketFile on. It marks a label at which the process exits.
func (l *library) become(args expr, end asm.Label, files ...expr) {
	const duplicate = 0
	for _, f := range files {
		l.Set(f, l.Syscall(l.Fcntl, f, k(duplicate), k(programFile+1)))
	}
	for i, f := range files {
		l.Syscall(l.Dup3, f, k(socketFile+i), k(0))
	}
	l.Syscall(l.CloseRange, k(programFile+1), k(1<<31-1), k(0))
	l.Syscall(l.SetSID)
	l.CallC(l.Import("execv"), l.text(fmt.Sprint("/proc/self/fd/", programFile)), args)
	l.Mark(end)
	l.Syscall(l.Exit, k(0))
}
