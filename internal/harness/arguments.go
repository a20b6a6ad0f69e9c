package harness

import (
	"math"

	"github.com/concord-verify/concord/internal/asm"
)

const usage = `usage: [-s N] [-r N] [-a N] [-n N] [-st N] [-i N] [-p N,N...] [-until N]
  -s, -r  run each test s times r times; N may end in k or M
  -a      use N cores, with as many copies of a test as fit; 0 means all
  -n      run N copies of each test
  -st     put the variables of successive runs N apart
  -i      pin threads to every Nth CPU; 0 leaves them unpinned
  -p      use these CPUs
  -until  end a test once its condition has N hits
`

// numberOptions lists the options of a standalone runtime that take a number.
var numberOptions = []struct {
	name      string
	field     field
	low, high int
	bias      int
	isCount   bool // it overrides a time budget
}{
	{"-s", rootSize, 1, math.MaxInt32, 0, true},
	{"-r", rootRepeats, 1, math.MaxInt32, 0, true},
	{"-a", rootAvail, 0, MaxCores, 1, false},
	{"-n", rootInstances, 1, MaxCores, 0, false},
	{"-st", rootStride, 1, math.MaxUint16, 0, false},
	{"-i", rootAffinity, 0, MaxCores, 0, false},
	{"-until", rootUntil, 1, math.MaxInt32, 0, false},
}

// idleOptions lists options of litmus7's programs that have nothing to do here.
var idleOptions = []string{"-v", "-q", "+ra", "-ra", "+ca", "-ca", "+rm", "-rm"}

// readArguments applies the command line to the root, or exits with the usage.
func (r *runtime) readArguments() {
	r.Call(r.function("read arguments", func() {
		root, word := r.Self, r.Machine.WordSize
		next := r.Var(root.At(rootHost).At(StartArgv))
		end := r.Var(root.At(rootHost).At(StartArgc).Mul(k(word)).Add(next))
		bad := r.Label()
		r.Loop(func(asm.Label) {
			r.Inc(next, k(word))
			r.LeaveIf(next.Ge(end))
			name, again := r.Var(next.At(0)), r.Label()
			is := func(option string, then func()) {
				r.If(r.sameString(name, r.text(option)).NonZero(), func() {
					then()
					r.Goto(again)
				})
			}
			for _, option := range idleOptions {
				is(option, func() {})
			}

			r.Inc(next, k(word))
			r.GotoIf(next.Ge(end), bad)
			text, value := r.Var(next.At(0)), r.Var(k(0))
			for _, option := range numberOptions {
				is(option.name, func() {
					r.readNumber(text, value, bad)
					r.GotoIf(text.U8(0).NonZero(), bad)
					r.GotoIf(value.Lt(k(option.low)), bad)
					r.GotoIf(value.Gt(k(option.high)), bad)
					r.Set(root.At(option.field), value.Plus(option.bias))
					if option.isCount {
						r.Set(root.At(rootBudget), k(0))
					}
				})
			}
			is("-p", func() { r.readCPUs(text, value, bad) })
			r.Goto(bad)
			r.Mark(again)
		})
		r.Mark(bad)
		r.putString(r.text(usage))
		r.flushOutput(2)
		r.Call(r.hooks.Exit, k(exitUnchecked))
	}))
}

func (r *runtime) sameString(a, b expr) expr {
	return r.Call(r.function("same string", func() {
		a, b := r.Arg(0), r.Arg(1)
		r.While(a.U8(0).Eq(b.U8(0)), func() {
			r.ReturnIf(a.U8(0).Zero(), k(1))
			r.Inc(a, k(1))
			r.Inc(b, k(1))
		})
		r.Return(k(0))
	}), a, b)
}

// readNumber reads digits, and k or M, into value and moves text past them.
func (r *runtime) readNumber(text, value expr, bad asm.Label) {
	digit := text.U8(0).Plus(-'0')
	scale := func(by int) {
		r.GotoIf(value.Gt(k(math.MaxInt32/by)), bad)
		r.Set(value, value.Mul(k(by)))
	}
	r.GotoIf(digit.Ge(k(10)), bad)
	r.Set(value, k(0))
	r.While(digit.Lt(k(10)), func() {
		scale(10)
		r.Inc(value, digit)
		r.Inc(text, k(1))
	})
	for i, letter := range "km" {
		r.If(text.U8(0).Or(k(0x20)).Eq(k(int(letter))), func() {
			scale([]int{1e3, 1e6}[i])
			r.Inc(text, k(1))
		})
	}
}

func (r *runtime) readCPUs(text, value expr, bad asm.Label) {
	root := r.Self
	r.Set(root.At(rootCores), k(0))
	r.Set(root.At(rootListed), k(1))
	r.SetIf(root.At(rootAffinity).Plus(-1).Negative(), root.At(rootAffinity), k(1)) // unless -i has a step
	r.DoWhile(text.U8(-1).Eq(k(int(','))), func() {
		r.readNumber(text, value, bad)
		r.GotoIf(value.Or(root.At(rootCores)).Ge(k(MaxCores)), bad)
		r.Set(root.Plus(coreList).Index(root.At(rootCores)), value)
		r.Inc(root.At(rootCores), k(1))
		r.Inc(text, k(1))
	})
	r.GotoIf(text.U8(-1).NonZero(), bad)
}
