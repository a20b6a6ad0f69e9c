package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// Exit statuses of a standalone runtime.
const (
	exitConditionFails = 1
	exitUnchecked      = 2
)

// Standalone returns a runtime that needs no other program. Its modules must
// have been compiled with a Log. At the end it prints the trailer.
func Standalone(m *port.Machine, host Host, config Config, trailer func(Printer)) *asm.Unit {
	r := newRuntime(m, config)
	r.hooks.Isolate, r.hooks.Describe = r.Label(), r.Label()
	r.build(host, func() {
		root := r.Self
		r.Set(root.At(rootPutText), port.AddressOf(r.putText()))
		r.Set(root.At(rootPutNumber), port.AddressOf(r.putNumber()))
		r.readArguments()

		worst := r.Var(k(0))
		r.modules(func(module expr, _ asm.Label) {
			status := r.Var(r.Call(r.hooks.Isolate, port.AddressOf(r.runAndPrint()), module))
			r.If(status.Ge(k(Signalled)), func() {
				signal := r.Var(status.Plus(-Signalled))
				r.statusOfSignal(status, signal)
				r.complain(module, status)
				r.Set(status, k(exitUnchecked))
			})
			r.If(status.NonZero(), func() { r.SetIf(worst.Ne(k(exitConditionFails)), worst, status) })
			r.Inc(root.At(rootSeed), k(1))
		})
		r.Call(r.later("trailer", func(at asm.Label) {
			printFunction(r.Builder, at, &printer{describe: r.describe}, trailer)
		}))
		r.flushOutput(1)
		r.Call(r.hooks.Exit, worst)
	})
	return r.Unit
}

// runAndPrint returns the function that runs a module, prints its part of
// the log and returns an exit status.
func (r *runtime) runAndPrint() asm.Label {
	return r.function("run and print", func() {
		root, module := r.Self, r.Arg(0)
		r.perform(module)
		r.If(root.At(rootStatus).Ne(k(Done)), func() {
			r.complain(module, root.At(rootStatus))
			r.Return(k(exitUnchecked))
		})
		status := r.Var(r.CallAddress(within(module, modulePrint)))
		r.flushOutput(1)
		r.Return(status)
	})
}

// complain says on stream 2 why a test has no result.
func (r *runtime) complain(module, status expr) {
	r.Call(r.function("complain", func() {
		module, status := r.Arg(0), r.Arg(1)
		r.putString(within(module, moduleName))
		for s := Done + 1; s < statuses; s++ {
			r.If(status.Eq(k(s)), func() { r.putString(r.text(" has no result: " + s.String() + "\n")) })
		}
		r.flushOutput(2)
	}), module, status)
}

// describe prints the name of the machine.
func (r *runtime) describe() {
	buffer := r.Self.Plus(numberBuffer)
	r.Call(r.hooks.Describe, buffer)
	r.putString(buffer)
}
