package harness

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// A runtime builds the part of the program that all tests share.
type runtime struct {
	*port.Builder
	hooks   Hooks
	config  Config
	sizes   sizes
	labels  map[string]asm.Label
	pending []func()
}

func newRuntime(m *port.Machine, config Config) *runtime {
	r := &runtime{Builder: port.NewBuilder(m), config: config, sizes: sizesFor(config.Lean), labels: map[string]asm.Label{}}
	h := &r.hooks
	for _, label := range []*asm.Label{&h.Main, &h.Write, &h.Exit, &h.Clock, &h.Yield, &h.Cores, &h.Pin, &h.Spawn, &h.Join, &h.Watch, &h.Next} {
		*label = r.Label()
	}
	return r
}

// function returns the label of a function, which build will define once.
func (r *runtime) function(name string, body func()) asm.Label {
	return r.later(name, func(at asm.Label) { r.Func(at, name, body) })
}

// later returns the label of something that build will define once.
func (r *runtime) later(name string, define func(at asm.Label)) asm.Label {
	at, known := r.labels[name]
	if !known {
		at = r.Label()
		r.labels[name] = at
		r.pending = append(r.pending, func() { define(at) })
	}
	return at
}

// data returns the address of constant data.
func (r *runtime) data(name string, define func()) expr {
	return port.AddressOf(r.later(name, func(at asm.Label) {
		r.Align(8)
		r.Mark(at)
		define()
	}))
}

// build defines the host's functions, Main, and all that they call.
func (r *runtime) build(host Host, main func()) {
	host.Define(r.Builder, &r.hooks)
	r.Func(r.hooks.Main, "main", func() {
		r.setUp()
		main()
	})
	for i := 0; i < len(r.pending); i++ {
		r.pending[i]()
	}
}

func (r *runtime) root() expr   { return r.Self.At(theRoot) }
func (r *runtime) module() expr { return r.root().At(rootModule) }

// within returns the address in a module that a field of its header gives.
func within(module expr, distance field) expr { return module.Add(module.At(distance)) }

// setUp makes the root from Main's argument, and makes it Self.
func (r *runtime) setUp() {
	r.Scope(func() {
		start := r.Arg(0)
		root := r.Self
		r.SetSelf(start.At(StartHeap))
		r.Set(root.At(theRoot), root)
		r.Set(root.At(rootHost), start)
		r.Set(root.At(rootHeapSize), start.At(StartHeapSize))
		r.Set(root.At(rootFind), port.AddressOf(r.find()))

		words, cpus := r.config.words(), r.config.CPUs
		r.copyBytes(root.Plus(rootSize.Offset()), r.data("config", func() { r.Words(words...) }), k(8*len(words)))
		if len(cpus) > 0 {
			r.copyBytes(root.Plus(coreList), r.data("CPUs", func() { r.Words(cpus...) }), k(8*len(cpus)))
		} else {
			r.Set(root.At(rootCores), r.Call(r.hooks.Cores, root.Plus(coreList)))
		}
	})
}

// modules runs body with each module that the host has.
func (r *runtime) modules(body func(module expr, done asm.Label)) {
	r.Scope(func() {
		module := r.Var(k(0))
		r.Loop(func(done asm.Label) {
			r.Set(module, r.Call(r.hooks.Next, module))
			r.GotoIf(module.Zero(), done)
			body(module, done)
		})
	})
}

// copyBytes copies a multiple of four bytes.
func (r *runtime) copyBytes(to, from, n expr) {
	r.Call(r.function("copy", func() {
		to, from, n := r.Arg(0), r.Arg(1), r.Arg(2)
		r.Range(k(0), n, k(4), func(i expr) { r.Set(to.Add(i).U32(0), from.Add(i).U32(0)) })
	}), to, from, n)
}

// clearBytes zeroes a multiple of eight bytes.
func (r *runtime) clearBytes(start, n expr) {
	r.Call(r.function("clear", func() {
		start, end, zero := r.Arg(0), r.Arg(1), r.Var(k(0))
		r.Inc(end, start)
		r.Range(start, end, k(r.Machine.WordSize), func(at expr) { r.Set(at.At(0), zero) })
	}), start, n)
}

// random sets a variable to a number below n, which is at most 65536. It
// needs a block as Self.
func (r *runtime) random(variable, n expr) {
	r.Scope(func() {
		state := r.Var(r.Self.At(blockRandom).Mul(k(1664525)).Plus(1013904223))
		r.Set(r.Self.At(blockRandom), state)
		r.Set(variable, state.Shr(16).And(k(0xffff)).Mul(n).Shr(16))
	})
}

// chance runs then once in n times.
func (r *runtime) chance(n int, then, otherwise func()) {
	r.Scope(func() {
		draw := r.Var(k(0))
		r.random(draw, k(n))
		r.IfElse(draw.Zero(), then, otherwise)
	})
}
