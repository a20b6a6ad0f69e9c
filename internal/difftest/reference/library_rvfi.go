package reference

import "github.com/concord-verify/concord/internal/rvfi"

// RVFI records wait in the place of DiffTest's.
const rvfiBatch = 256 * rvfi.Size

// defineRVFI defines the functions of concord.h that send RVFI records: to the
// file that the environment names, or else to a checker that they start.
func (l *library) defineRVFI() {
	const noWait = 0x40
	flush, hear := l.Label(), l.Label()
	l.Func(l.Export("concord_rvfi_open"), "open", l.openRVFI)
	l.Func(l.Export("concord_rvfi_retire"), "retire", func() {
		record, data := l.CArg(0), l.Var(l.Block())
		l.dieIf(data.At(fStream).Zero(), "concord_rvfi_retire comes before concord_rvfi_open")
		place := l.Var(data.Add(data.At(fFilled)).Plus(recordsAt))
		l.CallC(l.Import("memmove"), place, record, k(rvfi.Size))
		l.Inc(data.At(fFilled), k(rvfi.Size))
		l.If(data.At(fFilled).Div(k(rvfiBatch)).Or(record.U8(rvfi.HaltAt)).NonZero(), func() {
			l.Call(flush)
			l.Call(hear, k(noWait))
		})
		l.ReturnIf(data.At(fStatus).Zero(), k(0))
		l.Return(k(1))
	})
	l.Func(l.Export("concord_rvfi_close"), "close", func() {
		const forWriting = 1
		data := l.Var(l.Block())
		l.If(data.At(fStream).NonZero(), func() {
			l.Call(flush)
			stream := l.Var(data.At(fStream).Plus(-1))
			l.Syscall(l.Shutdown, stream, k(forWriting))
			l.Call(hear, k(0))
			l.Syscall(l.Close, stream)
			l.Set(data.At(fStream), k(0))
		})
		l.ReturnIf(data.At(fStatus).Zero(), k(0))
		l.Return(data.At(fStatus).Plus(-1))
	})

	// A checker that has ended takes no more records, and hear then tells how it ended.
	l.Func(flush, "send the records", func() {
		data := l.Var(l.Block())
		failure := l.Var(l.Call(l.transfer, data.At(fStream).Plus(-1), data.Plus(recordsAt), data.At(fFilled)))
		l.Set(data.At(fFilled), k(0))
		l.LeaveIf(failure.Zero())
		l.Call(hear, k(0))
		l.dieIf(data.At(fStatus).Zero(), "cannot write RVFI records")
	})
	l.Func(hear, "read the checker's status", func() {
		const unchecked = 2
		flags, data := l.Arg(0), l.Var(l.Block())
		l.LeaveIf(data.At(fStatus).NonZero())
		stream, status, n := l.Var(data.At(fStream).Plus(-1)), l.Var(l.Local(8)), l.Var(k(0))
		l.Set(status.U8(0), k(unchecked)) // if it ends without a word
		l.retry(n, l.Receive, stream, status, k(1), flags, k(0), k(0))
		l.LeaveIf(n.Eq(k(wouldBlock)))
		l.LeaveIf(n.Eq(k(notASocket)))
		l.Set(data.At(fStatus), status.U8(0).Plus(1))
	})
}

func (l *library) openRVFI() {
	const here, writeCreateTruncate = -100, 0x241
	arguments, data := l.CArg(0), l.Var(l.Block())
	l.dieIf(data.At(fStream).NonZero(), "a second stream of RVFI records is unsupported")
	file := l.Var(l.CallC(l.Import("getenv"), l.text(rvfi.Variable)))
	l.IfElse(file.NonZero(), func() {
		l.Set(file, l.Syscall(l.Open, k(here), file, k(writeCreateTruncate|closeOnExec), k(0o666)))
		l.dieIf(file.Negative(), "cannot open the file that "+rvfi.Variable+" names")
	}, func() {
		l.Set(file, l.arguments(l.program.Checker, arguments))
		l.Set(file, l.Call(l.spawn, file, k(2))) // it shares no memory
	})
	l.Set(data.At(fStream), file.Plus(1))
	l.Set(data.At(fStatus), k(0))
}
