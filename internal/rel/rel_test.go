package rel_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/concord-verify/concord/internal/rel"
)

// A sample is random sets and relations of a size that takes one word or several.
type sample struct {
	rel.Space
	a, b, s, t rel.Bits
}

func samples(yield func(sample) bool) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		s := rel.NewSpace([]int{1, 2, 7, 20, 63, 64, 65, 130}[rng.IntN(8)])
		random := func(rows int) rel.Bits {
			bits := make(rel.Bits, s.Size())
			for range rng.IntN(2 * s.Events) {
				s.Row(bits, rng.IntN(rows)).Add(rng.IntN(s.Events))
			}
			return s.Trim(bits)
		}
		if !yield(sample{s, random(1 + rng.IntN(s.Events)), random(s.Events), random(1), random(1)}) {
			return
		}
	}
}

func (x sample) has(r rel.Bits, from, to int) bool { return x.Row(r, from).Has(to) }

func (x sample) some(holds func(int) bool) bool {
	for e := range x.Events {
		if holds(e) {
			return true
		}
	}
	return false
}

// room is dirty, as it is when a checker uses it again.
func (x sample) room() rel.Bits { return slices.Repeat(rel.Bits{0x5555_aaaa_1234_8765}, x.Size()) }

func TestOperationsMatchTheirDefinitions(t *testing.T) {
	for x := range samples {
		check := func(name string, got rel.Bits, want func(from, to int) bool) {
			bits := make(rel.Bits, x.Size())
			for i := range x.Events * x.Events {
				if want(i/x.Events, i%x.Events) {
					x.Row(bits, i/x.Events).Add(i % x.Events)
				}
			}
			if !slices.Equal(got, x.Trim(bits)) {
				t.Fatalf("%s of %+v is\n%x, not\n%x", name, x, got, x.Trim(bits))
			}
		}
		a, b := x.a, x.b
		check("union", rel.Union(x.room(), a, b), func(i, j int) bool { return x.has(a, i, j) || x.has(b, i, j) })
		check("intersection", x.Intersection(x.room(), a, b), func(i, j int) bool { return x.has(a, i, j) && x.has(b, i, j) })
		check("difference", x.Difference(x.room(), b, a), func(i, j int) bool { return x.has(b, i, j) && !x.has(a, i, j) })
		check("inverse", x.Inverse(x.room(), a), func(i, j int) bool { return x.has(a, j, i) })
		check("identity", x.Identity(x.room(), x.s), func(i, j int) bool { return i == j && x.s.Has(i) })
		check("product", x.Product(x.room(), x.s, x.t), func(i, j int) bool { return x.s.Has(i) && x.t.Has(j) })
		check("from", x.From(x.room(), x.s, a), func(i, j int) bool { return x.s.Has(i) && x.has(a, i, j) })
		check("to", x.To(x.room(), a, x.s), func(i, j int) bool { return x.s.Has(j) && x.has(a, i, j) })
		check("all", x.All(x.room()), func(i, _ int) bool { return i == 0 })
		check("domain", x.Domain(x.room(), a), func(i, j int) bool { return i == 0 && x.some(func(k int) bool { return x.has(a, j, k) }) })
		check("range", x.Range(x.room(), a), func(i, j int) bool { return i == 0 && x.some(func(k int) bool { return x.has(a, k, j) }) })
		check("sequence", x.Sequence(x.room(), b, a), func(i, j int) bool {
			return slices.ContainsFunc(slices.Collect(x.Row(b, i).Members()), func(k int) bool { return x.has(a, k, j) })
		})
	}
}

func TestPathsAgreeWithOneAnother(t *testing.T) {
	cyclic := 0
	for x := range samples {
		want := x.b
		for range x.Events {
			want = rel.Union(x.room(), want, x.Sequence(x.room(), want, x.b))
		}
		if got := x.Closure(x.room(), x.b); !slices.Equal(got, want) {
			t.Fatalf("the closure of %x is %x, not %x", x.b, got, want)
		}
		loops, cycle := x.some(func(e int) bool { return x.has(want, e, e) }), x.ShortestCycle(x.b)
		if x.Cyclic(x.b) != loops || (cycle != nil) != loops {
			t.Fatalf("%x: Cyclic says %v and ShortestCycle %v, but its closure says %v", x.b, x.Cyclic(x.b), cycle, loops)
		}
		for i := 1; i < len(cycle); i++ {
			if !x.has(x.b, cycle[i-1], cycle[i]) || cycle[0] != cycle[len(cycle)-1] {
				t.Fatalf("%v is no cycle of %x", cycle, x.b)
			}
		}
		if loops {
			cyclic++
		}
	}
	if cyclic < 50 || cyclic > 350 {
		t.Errorf("%d of the samples are cyclic, which leaves one side untested", cyclic)
	}
}

func TestOrders(t *testing.T) {
	s := rel.NewSpace(5)
	for _, c := range []struct {
		within rel.Bits
		want   int
	}{{nil, 24}, {rel.Bits{0b10}, 12}, {rel.Bits{0b10, 0b100, 0b1000}, 1}, {rel.Bits{0b10, 0b1}, 0}, {rel.Bits{0b10000}, 24}} {
		orders := slices.SortedFunc(s.Orders(rel.Bits{0b1111}, c.within), slices.Compare)
		if got := len(slices.CompactFunc(orders, slices.Equal)); got != c.want {
			t.Errorf("%b has %d orders, not %d", c.within, got, c.want)
		}
	}
}
