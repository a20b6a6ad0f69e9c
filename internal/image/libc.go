package image

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/harness"
	"github.com/concord-verify/concord/internal/port"
)

// libc is the host of a source bundle. Its hooks call the C functions that
// bundle/driver.c.in puts after the Start record.
type libc struct{}

// Define implements harness.Host.
func (libc) Define(b *port.Builder, hooks *harness.Hooks) {
	b.Func(b.Label(), "concord_main, called from C", func() { b.Call(hooks.Main, b.CArg(0)) })

	// C calls back through this, with a function, its argument and a Self.
	callback := b.Label()
	b.Func(callback, "call back", func() {
		call := b.CArg(0)
		b.SetSelf(call.At(2))
		b.Return(b.CallAddress(call.At(0), call.At(1)))
	})
	describeCall := func(call, function, argument expr) {
		b.Set(call.At(0), function)
		b.Set(call.At(1), argument)
		b.Set(call.At(2), b.Self)
	}

	next := harness.StartFields
	define := func(at asm.Label, name string, arguments func() []expr) {
		function := harness.StartRecord(b).At(next)
		b.Func(at, name, func() { b.Return(b.CallC(function, arguments()...)) })
		next++
	}
	plain := func(at asm.Label, name string, count int) {
		define(at, name, func() (args []expr) {
			for i := range count {
				args = append(args, b.Arg(i))
			}
			return args
		})
	}
	plain(hooks.Write, "write", 3)
	plain(hooks.Exit, "exit", 1)
	plain(hooks.Clock, "clock", 0)
	plain(hooks.Yield, "yield", 0)
	plain(hooks.Cores, "cores", 1)
	plain(hooks.Pin, "pin", 1)
	plain(hooks.Join, "join", 1)
	plain(hooks.Watch, "watch", 1)
	plain(hooks.Next, "next module", 1)
	plain(hooks.Describe, "describe", 1)
	define(hooks.Spawn, "spawn", func() []expr {
		function, argument, area := b.Arg(0), b.Arg(1), b.Arg(2)
		describeCall(area, function, argument)
		return []expr{port.AddressOf(callback), area}
	})
	define(hooks.Isolate, "isolate", func() []expr {
		function, argument, call := b.Arg(0), b.Arg(1), b.Var(b.Local(24))
		describeCall(call, function, argument)
		return []expr{port.AddressOf(callback), call}
	})
}
