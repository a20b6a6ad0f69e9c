package bare

import (
	"github.com/concord-verify/concord/internal/asm"
	"github.com/concord-verify/concord/internal/port"
)

// sharedBytes is the size from which the idle harts help with the sums. Behind
// a port, those are all that a long report costs.
const sharedBytes = 2 << 10

// defineSums adds measure(words, bytes), which adds to the sums of the frame.
func (h *host) defineSums() {
	sum, help := h.Label(), h.Label()
	helpers := min(len(h.Harts)-1, mostHelpers)
	h.Func(sum, "sum", h.sum)
	h.Func(h.measure, "measure", func() {
		words, n, sums := h.Arg(0), h.Arg(1), h.Var(h.at(frameTail+4))
		if h.Console.Kind == Port && h.hooks.Faulted != 0 && helpers > 0 {
			h.If(n.Ge(k(sharedBytes)), func() {
				h.shareSums(words, n, sums, helpers, sum, help)
				h.Leave()
			})
		}
		h.Call(sum, words, n, sums)
	})
	h.Func(help, "help with the sums", func() {
		area := h.Arg(0)
		sums := h.Var(area.Plus(areaSums.Offset()))
		h.Set(sums.U32(0), k(0))
		h.Set(sums.U32(4), k(0))
		h.Call(sum, area.At(areaWords), area.At(areaBytes), sums)
	})
}

// shareSums gives each helper a share of the last words, and joins their sums to its own.
// A runtime has no other thread while it writes a report, so there are slots for them.
func (h *host) shareSums(words, n, sums expr, helpers int, sum, help asm.Label) {
	share := h.Var(n.Div(k(helpers + 1)).And(k(-64)))
	eachHelper := func(body func(area expr)) {
		h.Range(h.at(helperAreas), h.at(helperAreas+helpers*areaSize), k(areaSize), body)
	}
	h.Set(n, n.Sub(share.Mul(k(helpers))))
	next := h.Var(words.Add(n))
	eachHelper(func(area expr) {
		h.Set(area.At(areaWords), next)
		h.Set(area.At(areaBytes), share)
		h.Inc(next, share)
		h.Call(h.hooks.Spawn, port.AddressOf(help), area, area)
	})
	h.Call(sum, words, n, sums)
	eachHelper(func(area expr) {
		h.Call(h.hooks.Join, area)
		h.Inc(sums.U32(4), share.Shr(2).Mul(sums.U32(0)).Add(area.U32(areaSums.Offset()+4)))
		h.Inc(sums.U32(0), area.U32(areaSums.Offset()))
	})
}

// sum is sum(words, bytes, sums).
func (h *host) sum() {
	const unrolled, together = 16, 4 // loads in a row hide each other's delay
	at, end, sums := h.Arg(0), h.Arg(1), h.Arg(2)
	h.Inc(end, at)
	first, second := h.Var(sums.U32(0)), h.Var(sums.U32(4))
	add := func(word expr) {
		h.Inc(first, word)
		h.Inc(second, first)
	}
	h.Scope(func() {
		last := h.Var(end.Sub(at).And(k(-4 * unrolled)).Add(at))
		h.While(at.Ne(last), func() {
			for i := 0; i < unrolled; i += together {
				h.Scope(func() {
					var words [together]expr
					for j := range words {
						words[j] = h.Var(at.U32(4 * (i + j)))
					}
					for _, word := range words {
						add(word)
					}
				})
			}
			h.Inc(at, k(4*unrolled))
		})
	})
	h.Range(at, end, k(4), func(word expr) { add(word.U32(0)) })
	h.Set(sums.U32(0), first)
	h.Set(sums.U32(4), second)
}
