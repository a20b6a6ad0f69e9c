package reference

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/difftest"
	"github.com/concord-verify/concord/internal/image"
	"github.com/concord-verify/concord/internal/port"
)

type expr = port.Expr

func k(n int) expr { return port.K(n) }

// A Program is what a library carries and starts.
type Program struct {
	Executable []byte
	// With the arguments Server it must call [Serve]. With Checker and one more, it must call [Check].
	Server, Checker []string
}

// A library is being generated.
type library struct {
	*image.Dynamic
	difftest.Calls
	program Program
	texts   []text

	ask, start, spawn, run, transfer, die asm.Label
}

// Library returns the file of a shared library.
func Library(host difftest.Host, program Program) ([]byte, error) {
	l := &library{Dynamic: image.NewDynamic(host.Machine, dataSize), Calls: host.Calls, program: program}
	for _, label := range []*asm.Label{&l.ask, &l.start, &l.spawn, &l.run, &l.transfer, &l.die} {
		*label = l.Label()
	}
	l.defineExec()
	l.defineRegcpy()
	l.defineRequests()
	l.defineSettings()
	l.Func(l.Export("difftest_store_commit"), "compare a store", l.storeCommit)
	l.defineRVFI()
	l.defineProcesses()
	for _, t := range l.texts {
		l.Mark(t.at)
		l.Data(t.text + "\x00")
	}
	return l.Library(program.Executable)
}

type text struct {
	at   asm.Label
	text string
}

// text returns the address of a C string.
func (l *library) text(s string) expr {
	l.texts = append(l.texts, text{l.Label(), s})
	return port.AddressOf(l.texts[len(l.texts)-1].at)
}

// request asks the server.
func (l *library) request(r request, args ...expr) {
	l.Scope(func() {
		data := l.Var(l.Block())
		l.Set(data.At(fRequest), port.K(r))
		for i, arg := range args {
			l.Set(data.At(fArgument+port.Field(i)), arg)
		}
	})
	l.Call(l.ask)
}

func (l *library) nextRecord(data expr) expr {
	return l.Var(data.Add(data.At(fCursor)).Plus(recordsAt))
}

// apply carries out the next record. It has no branch, so each record is
// written to the queue of stores, and only a store then moves its end.
func (l *library) apply(data, record expr) {
	l.Scope(func() {
		head, value, at := l.Var(record.At(0)), l.Var(record.At(1)), l.Var(data.At(fNewest))
		l.Set(data.At(fNewest), head.And(k(storeTag)).Add(at))
		l.Set(at, at.And(k(queueSize-1)).Add(data))
		l.Set(at.Load(queueAt, 8, false), head)
		l.Set(at.Load(queueAt+8, 8, false), value)
		l.Set(head.Shr(addressShift).At(0), value)
	})
	l.Set(data.At(fPC).At(0), record.At(2))
	l.Inc(data.At(fCursor), k(recordSize))
}

func (l *library) defineExec() {
	slowly := l.Label()
	l.Leaf(l.Export("difftest_exec"), "take one plain step", 1, func(args []expr) {
		l.GotoIf(args[0].Ne(k(1)), slowly)
		data := l.Var(l.Block())
		record := l.nextRecord(data)
		l.GotoIf(record.U8(0).Lt(k(stepTag)), slowly)
		l.apply(data, record)
	})
	l.Func(slowly, "take steps", func() { l.Call(l.run, l.CArg(0)) })
	l.Func(l.run, "run", func() {
		left, data := l.Arg(0), l.Var(l.Block())
		l.While(left.NonZero(), func() {
			record := l.nextRecord(data)
			tag := l.Var(record.U8(0))
			l.IfElse(tag.And(k(partTag|stepTag)).Zero(), func() { l.request(execRequest) }, func() {
				l.apply(data, record)
				l.Set(left, left.Sub(tag.Shr(5)))
			})
		})
	})
}

// void makes the next step ask the server, which then takes the state as it is.
func (l *library) void(data expr) {
	l.Set(l.nextRecord(data).U8(0), k(endTag))
	l.Set(data.At(fChanged), k(1))
}

func (l *library) defineRegcpy() {
	slowly := l.Label()
	l.Leaf(l.Export("difftest_regcpy"), "show the registers", 2, func(args []expr) {
		l.GotoIf(args[1].And(k(1)).Ne(k(difftest.FromLibrary)), slowly)
		size, data := port.Register(l.Machine.CArgs[2]), port.Register(l.Machine.CArgs[3])
		l.Set(data, l.Block())
		l.Set(size, data.At(fBlockSize))
		l.GotoIf(size.Zero(), slowly)
		l.Set(args[1], data.Plus(blockAt))
		l.GotoAddress(l.Import("memmove"))
	})
	l.Func(slowly, "take the registers", func() {
		theirs, direction, data := l.CArg(0), l.CArg(1), l.Var(l.Block())
		l.If(data.At(fBlockSize).Zero(), func() { l.request(detectRequest, theirs, direction) })
		ours, size := l.Var(data.Plus(blockAt)), l.Var(data.At(fBlockSize))
		l.If(direction.And(k(1)).Eq(k(difftest.FromLibrary)), func() {
			l.CallC(l.Import("memmove"), theirs, ours, size)
			l.Leave()
		})
		leaveIfSame := func() {
			l.Set(direction, l.CallC(l.Import("memcmp"), ours, theirs, size))
			l.LeaveIf(direction.Shl(32).Zero())
		}
		leaveIfSame()
		l.Set(direction, data.Add(data.At(fCursor)).Plus(recordsAt))
		l.If(direction.U8(0).Eq(k(guessTag)), func() {
			l.apply(data, direction)
			l.Inc(data.At(fSteps), k(-1)) // a step that is skipped does not count
			leaveIfSame()
			l.Inc(data.At(fSteps), k(1))
			l.Inc(data.At(fCursor), k(-recordSize))
		})
		l.CallC(l.Import("memmove"), ours, theirs, size)
		l.void(data)
	})
}

// defineRequests defines the calls that the server answers.
func (l *library) defineRequests() {
	define := func(name string, r request, arguments int, then func()) {
		l.Func(l.Export("difftest_"+name), name, func() {
			var args []expr
			for i := range arguments {
				args = append(args, l.CArg(i))
			}
			if l.request(r, args...); then != nil {
				then()
			}
		})
	}
	step := func() { l.Call(l.run, k(1)) }
	define("init_v2", initRequest, 1, nil)
	define("memcpy", memoryRequest, 4, nil)
	define("load_flash_v2", flashRequest, 2, nil)
	define("csrcpy", csrsRequest, 2, nil)
	define("non_reg_interrupt_pending", pendingRequest, 1, step)
	define("raise_intr", interruptRequest, 1, step)
	define("guided_exec", guidedRequest, 1, step)
	l.Func(l.Export("difftest_init"), "init", func() { l.request(initRequest, k(0)) })
	l.Func(l.Export("difftest_display"), "display", func() {
		l.CallC(l.Import("fflush"), k(0))
		l.request(displayRequest)
	})
	for i, r := range refusals {
		l.Func(l.Export(r.name), "refuse", func() { l.request(refusedRequest, k(i)) })
	}
}

// defineSettings defines the calls that only change the header.
func (l *library) defineSettings() {
	define := func(name string, body func(data, arg expr)) {
		l.Leaf(l.Export(name), name, 1, func(args []expr) { body(l.Var(l.Block()), args[0]) })
	}
	define("difftest_set_ramsize", func(data, size expr) {
		l.Set(data.At(fRAMSize), size)
		l.Set(data.At(fHarness), k(1))
	})
	define("update_dynamic_config", func(data, config expr) {
		l.Set(data.At(fLenient), config.U8(0))
		l.Set(data.At(fHarness), k(1))
	})
	define("difftest_uarchstatus_sync", func(data, failed expr) {
		l.LeaveIf(failed.At(0).Zero())
		l.LeaveIf(data.At(fReserved).Zero())
		l.Set(data.At(fReserved), k(0))
		l.void(data)
	})
	l.Func(l.Export("difftest_memcpy_init"), "memcpy_init", func() {
		args := []expr{l.CArg(0), l.CArg(1), l.CArg(2), l.CArg(3)}
		l.Set(l.Block().At(fHarness), k(1))
		l.request(memoryRequest, args...)
	})
}

// storeCommit holds the host's oldest store against ours, and gives it ours if they differ.
func (l *library) storeCommit() {
	address, value, mask, data := l.CArg(0), l.CArg(1), l.CArg(2), l.Var(l.Block())
	entry := l.Var(data.At(fOldest))
	l.ReturnIf(data.At(fNewest).Sub(entry).Plus(-1).Ge(k(queueSize-queuedSize)), k(1)) // empty, or overrun
	l.Set(data.At(fOldest), entry.Plus(queuedSize))
	l.Set(entry, entry.And(k(queueSize-1)).Add(data).Plus(queueAt))
	l.Set(data, entry.At(0).Shr(addressShift).Sub(data.At(fMemory)))

	bits := l.Var(k(0))
	l.Count(k(8), func(i expr) {
		l.SetIf(i.Bit().And(entry.U8(1)).NonZero(), bits, i.Shl(3).Bit().Mul(k(0xff)).Or(bits))
	})
	wrong := l.Var(value.At(0).Xor(entry.At(1)).And(bits))
	l.Set(wrong, wrong.Or(address.At(0).Xor(data)))
	l.ReturnIf(mask.U8(0).Xor(entry.U8(1)).Or(wrong).Zero(), k(0))
	l.Set(address.At(0), data)
	l.Set(value.At(0), entry.At(1).And(bits))
	l.Set(mask.U8(0), entry.U8(1))
	l.Return(k(1))
}
