package harness

import "github.com/concord-verify/concord/internal/asm"

// Output is buffered in the root, which is Self for all functions here.

func (r *runtime) flushOutput(stream int) {
	r.Call(r.hooks.Write, k(stream), r.Self.Plus(outputBuffer), r.Self.At(rootBuffered))
	r.Set(r.Self.At(rootBuffered), k(0))
}

// putText returns the function putText(bytes, n), which adds to the output.
func (r *runtime) putText() asm.Label {
	return r.function("put text", func() {
		root, bytes, n := r.Self, r.Arg(0), r.Arg(1)
		r.Range(bytes, r.Var(bytes.Add(n)), k(1), func(at expr) {
			r.If(root.At(rootBuffered).Eq(k(outputSize)), func() { r.flushOutput(1) })
			r.Set(root.Add(root.At(rootBuffered)).U8(outputBuffer), at.U8(0))
			r.Inc(root.At(rootBuffered), k(1))
		})
	})
}

func (r *runtime) put(bytes, n expr) { r.Call(r.putText(), bytes, n) }

// putString adds a C string to the output.
func (r *runtime) putString(text expr) {
	r.Call(r.function("put string", func() {
		text := r.Arg(0)
		end := r.Var(text)
		r.While(end.U8(0).NonZero(), func() { r.Inc(end, k(1)) })
		r.put(text, end.Sub(text))
	}), text)
}

// text returns the address of a C string.
func (r *runtime) text(s string) expr {
	return r.data("text "+s, func() { r.Data(s + "\x00") })
}

// A numberStyle says how putNumber prints.
type numberStyle uint8

const (
	unsigned numberStyle = iota
	signed
	hexadecimal
)

// putNumber returns the function putNumber(address, style), which prints the
// eight bytes at an address and returns the number of digits. It works on 16
// bits at a time, so as not to depend on the word size.
func (r *runtime) putNumber() asm.Label {
	return r.function("put number", func() {
		address, style := r.Arg(0), r.Arg(1)
		number, base := r.Var(r.Self.Plus(numberBuffer)), r.Var(k(10))
		r.copyBytes(number, address, k(8))
		r.SetIf(style.Eq(k(hexadecimal)), base, k(16))
		r.If(style.Eq(k(signed)), func() {
			r.If(number.S32(4).Negative(), func() {
				r.putString(r.text("-"))
				r.Set(number.U32(0), k(0).Sub(number.U32(0)))
				r.Set(number.U32(4), k(-1).Sub(number.U32(4)))
				r.If(number.U32(0).Zero(), func() { r.Inc(number.U32(4), k(1)) })
			})
		})

		end, first := address, style
		r.Set(end, number.Plus(32))
		r.Set(first, end)
		r.DoWhile(number.U32(0).Or(number.U32(4)).NonZero(), func() {
			rest := r.Var(k(0))
			for offset := 6; offset >= 0; offset -= 2 {
				r.Set(rest, rest.Shl(16).Or(number.U16(offset)))
				r.Set(number.U16(offset), rest.Div(base))
				r.Set(rest, rest.Sub(number.U16(offset).Mul(base)))
			}
			r.Inc(first, k(-1))
			r.Set(first.U8(0), r.text("0123456789abcdef").Add(rest).U8(0))
		})
		r.put(first, end.Sub(first))
		r.Return(end.Sub(first))
	})
}
